#include "analysis/calibration/calibration.h"
#include "common/base/error.h"

#include <stdlib.h>

void calibrate_channels(struct calibration *calibration)
{
    struct geometry *geometry = &calibration->geometry;
    const struct event_batch *events = calibration->events;
    uint32_t *hits = allocate(geometry->channel_count, sizeof(*hits));
    calibration->health = allocate(geometry->channel_count, sizeof(*calibration->health));
    for (uint32_t i = 0; i < events->first_hit[events->count]; i++)
        hits[events->hits[i].channel]++;
    struct neighbours *neighbours = neighbours_of(geometry);
    channel_health_find(neighbours, hits, calibration->health);
    free(neighbours);
    free(hits);
    for (unsigned channel = 0; channel < geometry->channel_count; channel++)
        if (calibration->health[channel] == CHANNEL_HOT || calibration->health[channel] == CHANNEL_DEAD)
            geometry->tube[channel].state = TUBE_MASKED;
    geometry_finish(geometry);
}
