/* A TRB3 channel's fine counts, from hits that are unrelated to its clock: those fall evenly over a tick. */
#include "analysis/calibration/calibration.h"
#include "analysis/hits/decoding.h"
#include "common/base/error.h"
#include "formats/raw/front_end.h"
#include "formats/raw/trb3_words.h"

#include <math.h>
#include <stdlib.h>

enum { HITS_MIN = 100, EDGES_MAX = 20000000, SPAN_MIN = 200 };

struct extremes {
    uint64_t count;
    uint16_t least, most;
};

struct gathering {
    uint64_t edges;
    struct tdc_source source[SOURCES_MAX];
    uint16_t index_of[UINT16_MAX + 1]; /* plus 1 */
    struct extremes reference[SOURCES_MAX], channel[];
};

static bool take_edge(void *context, const struct decoded_edge *edge)
{
    struct gathering *gathering = context;
    unsigned index = gathering->index_of[edge->source];
    const struct tdc_source *source = &gathering->source[index - !!index];
    uint32_t place = edge->channel - source->first_own;
    if (!index || edge->is_trailing || edge->fine_count == TRB3_FINE_FAILED ||
        (!edge->is_reference && place >= source->channel_count))
        return true;
    struct extremes *extremes = edge->is_reference ? &gathering->reference[index - 1]
                                                   : &gathering->channel[source->first_channel + place];
    extremes->least = extremes->count++ ? MIN(extremes->least, edge->fine_count) : edge->fine_count;
    extremes->most = MAX(extremes->most, edge->fine_count);
    return ++gathering->edges < EDGES_MAX;
}

/* Leaves `range` as it is for too few hits, or for hits that keep step with the clock. */
static bool measure(struct extremes extremes, struct fine_range *range)
{
    int span = extremes.most - extremes.least;
    if (extremes.count < HITS_MIN || span < SPAN_MIN)
        return false;
    double beyond = (double)span / (extremes.count - 1); /* the mean gap between hits */
    *range = (struct fine_range){lround(fmax(extremes.least - beyond, 0)),
                                 lround(fmin(extremes.most + beyond, TRB3_FINE_FAILED))};
    return true;
}

int calibrate_fine_times(struct calibration *calibration, struct paths paths)
{
    struct geometry *geometry = &calibration->geometry;
    struct gathering *gathering =
        allocate(1, sizeof(*gathering) + BOARDS_MAX * geometry->board_channels * sizeof(struct extremes));
    unsigned count = front_end_sources(INPUT_TRB3, geometry, gathering->source);
    for (unsigned i = 0; i < count; i++)
        gathering->index_of[gathering->source[i].id] = i + 1;
    int status =
        capture_decode(paths, calibration->settings, take_edge, gathering, &(struct decoded_counts){0});
    for (const struct tdc_source *source = gathering->source; !status && source < gathering->source + count;
         source++)
        for (unsigned channel = source->first_channel;
             channel < source->first_channel + source->channel_count; channel++) {
            calibration->channels_fine_timed +=
                measure(gathering->channel[channel], &geometry->tube[channel].fine);
            measure(gathering->reference[source - gathering->source],
                    &geometry->tube[channel].reference_fine);
        }
    free(gathering);
    return status;
}
