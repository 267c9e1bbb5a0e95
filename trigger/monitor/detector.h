/* The monitor's own copy of the geometry, with all that depends on it. A new geometry makes a new one. One
 * thread at a time. */
#pragma once

#include "common/geometry/channel_health.h"
#include "trigger/monitor/sampler.h"

struct detector {
    struct geometry geometry;
    struct neighbours *neighbours;
    struct sampler sampler;

    /* From the sample, as of detector_assess(). */
    uint8_t *health; /* enum channel_health, by channel */
    float offsets_ns[BOARDS_MAX];
};

/* The arguments are sampler_open()'s. */
int detector_open(struct detector **opened, struct frame_ring *const *frame_rings,
                  const struct settings *settings, const struct geometry *geometry);
void detector_close(struct detector *detector);

void detector_assess(struct detector *detector);

/* The live channels in that state of health, on that board. */
unsigned detector_channels(const struct detector *detector, unsigned board, enum channel_health health);
