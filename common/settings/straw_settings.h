/* The [straws] section of the settings: the readout, the tracker, and the model of the straws. */
#pragma once

#include "common/base/value.h"

struct straw_settings {
    double track_window_ns, track_min_gev;
    double straw_resolution_mm, chamber_radiation_lengths;
    double straw_efficiency, straw_early_share, straw_dead_ns, straw_noise_hz;
    uint64_t straw_timestamp_offset, straw_first_slot; /* clock periods after the trigger, and before it */
    double straw_t0_ns;
    char straw_map[VALUE_TEXT_BYTES];
    const struct straw_map *map; /* no key: what straw_map names, once loaded; NULL for the built-in one */
};

/* The same times as the boards count them, from the trigger's timestamp. */
struct straw_timing {
    uint32_t timestamp_offset; /* of a fragment, in clock periods */
    int32_t first_slot;        /* in clock periods; only the model needs it, as payloads state theirs */
    int32_t t0_fine;           /* added to the true time of every hit */
};

struct straw_timing straw_timing_of(const struct straw_settings *settings);

/* The true time at which the boards' window opens, after the trigger's timestamp. */
int32_t straw_window_start_fine(struct straw_timing timing);

/* -EINVAL, with a message, unless that window holds the hits of a particle at the trigger's time. */
int straw_timing_check(const struct straw_settings *settings);

extern const struct value_spec straw_settings_table[];
