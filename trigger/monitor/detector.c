#include "trigger/monitor/detector.h"

#include "common/base/error.h"

#include <stdlib.h>

int detector_open(struct detector **opened, struct frame_ring *const *frame_rings,
                  const struct settings *settings, const struct geometry *geometry)
{
    struct detector *detector = allocate(1, sizeof(*detector));
    geometry_copy(&detector->geometry, geometry);
    detector->neighbours = neighbours_of(geometry);
    detector->health = allocate(geometry->channel_count, sizeof(*detector->health));
    int status = sampler_open(&detector->sampler, frame_rings, settings, &detector->geometry);
    if (status) {
        detector_close(detector);
        return status;
    }
    detector_assess(detector);
    *opened = detector;
    return 0;
}

void detector_close(struct detector *detector)
{
    if (!detector)
        return;
    sampler_close(&detector->sampler);
    free(detector->health);
    free(detector->neighbours);
    geometry_release(&detector->geometry);
    free(detector);
}

void detector_assess(struct detector *detector)
{
    channel_health_find(detector->neighbours, detector->sampler.recent.hits, detector->health);
    timing_offsets(&detector->sampler.timing, detector->offsets_ns);
}

unsigned detector_channels(const struct detector *detector, unsigned board, enum channel_health health)
{
    unsigned count = 0, each = detector->geometry.board_channels;
    for (unsigned channel = board * each; channel < (board + 1) * each; channel++)
        count +=
            geometry_state(&detector->geometry, channel) == TUBE_LIVE && detector->health[channel] == health;
    return count;
}
