#include "common/settings/straw_settings.h"

#include "common/base/error.h"
#include "common/straws/straws.h"

/* Of the window's 16 periods, the trigger's own and the drift take the last 8. */
enum { LEAD_PERIODS_MAX = 8 };

#define AT(field) offsetof(struct straw_settings, field)

const struct value_spec straw_settings_table[] = {
    {"track_window_ns", VALUE_NUMBER, AT(track_window_ns), "NS", "10",
     "tracks are sought this close to the trigger's time", 1, 15},
    {"track_min_gev", VALUE_NUMBER, AT(track_min_gev), "GEV", "3", "lowest momentum sought", 1, 100},
    {"straw_resolution_mm", VALUE_NUMBER, AT(straw_resolution_mm), "MM", "0.13",
     "rms error of a drift distance, far from the wire", 0, 0.3},
    {"chamber_radiation_lengths", VALUE_NUMBER, AT(chamber_radiation_lengths), "SHARE", "0.0045",
     "material that scatters a track in each chamber", 0, 0.05},
    {"straw_efficiency", VALUE_NUMBER, AT(straw_efficiency), "SHARE", "0.98",
     "model: chance that a crossed straw fires, away from its wall", 0, 1},
    {"straw_early_share", VALUE_NUMBER, AT(straw_early_share), "SHARE", "0.02",
     "model: hits that a delta ray makes early", 0, 1},
    {"straw_dead_ns", VALUE_NUMBER, AT(straw_dead_ns), "NS", "50",
     "model: a straw is blind until this long after its last electrons", 0, 70},
    {"straw_noise_hz", VALUE_RATE, AT(straw_noise_hz), "RATE", "2kHz", "model: noise hits of each straw", 0,
     1e5},
    {"straw_timestamp_offset", VALUE_COUNT, AT(straw_timestamp_offset), "N", "0x1f01",
     "clock periods from a trigger's timestamp to a straw fragment's", 0, UINT32_MAX},
    {"straw_first_slot", VALUE_COUNT, AT(straw_first_slot), "N", "261",
     "clock periods by which the first slot precedes the trigger", 0, 40000},
    {"straw_t0_ns", VALUE_NUMBER, AT(straw_t0_ns), "NS", "-6405", "how late the straws' hits are stamped",
     -1e6, 1e6},
    {"straw_map", VALUE_PATH, AT(straw_map), "CSV", NULL, "the straws' channel map (default: built in)", 0,
     0},
    {0},
};

struct straw_timing straw_timing_of(const struct straw_settings *settings)
{
    return (struct straw_timing){settings->straw_timestamp_offset, -(int32_t)settings->straw_first_slot,
                                 (int32_t)lround(settings->straw_t0_ns / FINE_NS)};
}

int32_t straw_window_start_fine(struct straw_timing timing)
{
    return timing.first_slot * PERIOD_FINE - timing.t0_fine;
}

int straw_timing_check(const struct straw_settings *settings)
{
    struct straw_timing timing = straw_timing_of(settings);
    int32_t start_fine = straw_window_start_fine(timing);
    if (start_fine <= 0 && start_fine >= -LEAD_PERIODS_MAX * PERIOD_FINE)
        return 0;
    return FAIL(
        EINVAL,
        "with straw_first_slot = %d, the straws' window holds a trigger's hits only if straw_t0_ns is "
        "from %.0f to %.0f, and it is %g",
        -timing.first_slot, ceil(timing.first_slot * PERIOD_NS),
        floor((timing.first_slot + LEAD_PERIODS_MAX) * PERIOD_NS), settings->straw_t0_ns);
}
