#include "analysis/calibration/calibration.h"
#include "analysis/calibration/coincidence.h"
#include "common/base/clock.h"
#include "common/base/error.h"
#include "formats/raw/front_end.h"
#include "fpga-sim/settings/models.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 12, EVENT_HITS_MIN = 5, CHANNEL_HITS_MIN = 10, RESIDUAL_BINS = 256 };

/* Hits this near their event's median are its particle's, once the channels are roughly in time. */
static const double core_fine = 6;

/* Each hit's time after its event's, by channel. */
struct residuals {
    uint32_t count[RESIDUAL_BINS];
    float sum_fine[RESIDUAL_BINS];
};

/* When each source saw each event: the mean of its hits. Stops where time goes back, at the second spill: the
 * first is enough. */
static void gather_times(const struct calibration *calibration, struct times *times)
{
    const struct geometry *geometry = &calibration->geometry;
    const struct event_batch *events = calibration->events;
    uint16_t *source_of = allocate(BOARDS_MAX * geometry->board_channels, sizeof(*source_of));
    for (unsigned index = 0; index < calibration->source_count; index++)
        for (unsigned i = 0; i < calibration->source[index].channel_count; i++)
            source_of[calibration->source[index].first_channel + i] = index;
    unsigned count[SOURCES_MAX] = {0}, sum_fine[SOURCES_MAX] = {0};
    for (size_t event = 0;
         event < events->count && (!event || events->time_fine[event] >= events->time_fine[event - 1]);
         event++) {
        const struct hit *first = events->hits + events->first_hit[event],
                         *end = events->hits + events->first_hit[event + 1];
        for (const struct hit *hit = first; hit < end; hit++)
            if (geometry->tube[hit->channel].state == TUBE_LIVE) {
                count[source_of[hit->channel]]++;
                sum_fine[source_of[hit->channel]] += hit->time_fine;
            }
        for (const struct hit *hit = first; hit < end; hit++) {
            unsigned index = source_of[hit->channel];
            if (count[index])
                times_add(&times[index], events->time_fine[event] + sum_fine[index] / count[index]);
            count[index] = sum_fine[index] = 0;
        }
    }
    free(source_of);
}

static bool has_live_tube(const struct geometry *geometry, const struct tdc_source *source)
{
    for (unsigned i = 0; i < source->channel_count; i++)
        if (geometry_state(geometry, source->first_channel + i) == TUBE_LIVE)
            return true;
    return false;
}

/* The hits of a source that is far out of time are built into separate events. So this looks for a
 * coincidence peak between each one's times and the busiest one's, across events. */
static void time_sources(struct calibration *calibration)
{
    struct geometry *geometry = &calibration->geometry;
    enum input input = settings_input(calibration->settings);
    unsigned count = 0, busiest = 0;
    for (unsigned i = 0, all = front_end_sources(input, geometry, calibration->source); i < all; i++)
        if (has_live_tube(geometry, &calibration->source[i]))
            calibration->source[count++] = calibration->source[i];
    calibration->source_count = count;
    struct times times[SOURCES_MAX] = {0};
    gather_times(calibration, times);
    for (unsigned index = 0; index < count; index++)
        busiest = times[index].count > times[busiest].count ? index : busiest;

    int64_t reach_fine =
        (input == INPUT_BOARDS ? 2 * BOARD_OFFSET_MAX_NS : RAW_OFFSET_MAX_NS + 1000) / FINE_NS;
    for (unsigned index = 0; index < count; index++) {
        struct coincidence peak = {0};
        calibration->is_untimed[index] =
            index != busiest && !coincidence_find(&times[busiest], &times[index], reach_fine, &peak);
        for (unsigned i = 0; i < calibration->source[index].channel_count; i++)
            geometry->tube[calibration->source[index].first_channel + i].t0_ns = peak.late_fine * FINE_NS;
    }
    for (unsigned index = 0; index < count; index++)
        free(times[index].fine);
}

/* Counts the values below each one that may still be the median. Sorting takes longer, as its branches are
 * mispredicted. */
static float median_of(const float *values, unsigned count)
{
    float too_low = -INFINITY, too_high = INFINITY;
    for (const float *value = values; value < values + count - 1; value++) {
        if (*value <= too_low || *value >= too_high)
            continue;
        unsigned below = 0, up_to = 0;
        for (unsigned i = 0; i < count; i++) {
            below += values[i] < *value;
            up_to += values[i] <= *value;
        }
        if (below <= count / 2 && count / 2 < up_to)
            return *value;
        *(below > count / 2 ? &too_high : &too_low) = *value;
    }
    return values[count - 1];
}

/* Compares each hit with the mean of the others that lie within `window_fine` of the median. */
static void add_event(const struct calibration *calibration, size_t event, double window_fine,
                      struct residuals *residuals)
{
    const struct event_batch *events = calibration->events;
    float times_fine[EVENT_HITS_MAX];
    uint32_t channels[EVENT_HITS_MAX];
    unsigned count = 0;
    for (uint32_t i = events->first_hit[event]; i < events->first_hit[event + 1]; i++) {
        const struct tube *tube = &calibration->geometry.tube[events->hits[i].channel];
        if (tube->state != TUBE_LIVE)
            continue;
        times_fine[count] = events->hits[i].time_fine - tube->t0_ns * (float)(1 / FINE_NS);
        channels[count++] = events->hits[i].channel;
    }
    if (count < EVENT_HITS_MIN)
        return;

    double median_fine = median_of(times_fine, count), sum_fine = 0, near = 0;
    for (unsigned i = 0; i < count; i++)
        if (fabs(times_fine[i] - median_fine) < window_fine) {
            sum_fine += times_fine[i];
            near++;
        }
    for (unsigned i = 0; i < count && near > 1; i++) {
        double time_fine = times_fine[i], own = fabs(time_fine - median_fine) < window_fine;
        double late_fine = time_fine - (sum_fine - own * time_fine) / (near - own),
               bin = late_fine + RESIDUAL_BINS / 2.0;
        if (bin >= 0 && bin < RESIDUAL_BINS) {
            residuals[channels[i]].count[(int)bin]++;
            residuals[channels[i]].sum_fine[(int)bin] += late_fine;
        }
    }
}

/* The mean around the median, which pile-up and noise do not pull. False for too few hits. */
static bool peak_of(const struct residuals *residuals, double window_fine, double *late_fine)
{
    uint32_t total = 0, below = 0;
    for (int bin = 0; bin < RESIDUAL_BINS; bin++)
        total += residuals->count[bin];
    if (total < CHANNEL_HITS_MIN)
        return false;
    int median = 0;
    while ((below += residuals->count[median]) <= total / 2)
        median++;
    double count = 0, sum_fine = 0;
    for (int bin = 0; bin < RESIDUAL_BINS; bin++)
        if (abs(bin - median) <= window_fine) {
            count += residuals->count[bin];
            sum_fine += residuals->sum_fine[bin];
        }
    *late_fine = sum_fine / count;
    return true;
}

static void time_channels(struct calibration *calibration, double window_fine, struct residuals *residuals)
{
    struct geometry *geometry = &calibration->geometry;
    memset(residuals, 0, geometry->channel_count * sizeof(*residuals));
    for (size_t event = 0; event < calibration->events->count; event++)
        add_event(calibration, event, window_fine, residuals);

    double mean_ns = 0, late_fine;
    calibration->channels_timed = 0;
    for (unsigned channel = 0; channel < geometry->channel_count; channel++) {
        struct tube *tube = &geometry->tube[channel];
        if (peak_of(&residuals[channel], window_fine, &late_fine)) {
            tube->t0_ns += late_fine * FINE_NS;
            calibration->channels_timed++;
        }
        mean_ns += tube->state == TUBE_LIVE ? tube->t0_ns / geometry->tube_count : 0;
    }
    for (unsigned channel = 0; channel < geometry->channel_count; channel++)
        geometry->tube[channel].t0_ns -= mean_ns;
}

void calibrate_times(struct calibration *calibration)
{
    const struct event_batch *events = calibration->events;
    bool has_times = false;
    for (uint32_t i = 0; i < events->first_hit[events->count]; i++)
        has_times |= events->hits[i].time_fine != 0;
    if (!has_times)
        return;

    time_sources(calibration);
    struct residuals *residuals = allocate(calibration->geometry.channel_count, sizeof(*residuals));
    for (int round = 0; round < ROUNDS; round++)
        time_channels(calibration, fmax(ldexp(RESIDUAL_BINS / 4.0, -round), core_fine), residuals);
    free(residuals);
}
