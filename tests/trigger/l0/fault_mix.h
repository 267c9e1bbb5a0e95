/* A random mix of the stream's faults, laid over one clean spill. */
#pragma once

#include "tests/support/l0_rig.h"

enum { MIX_FRAMES = 900, MIX_FAULTS_MAX = 4, MIX_DELAY_FRAMES_MAX = 160 };
enum { MIX_START_TICK = 60 }; /* when frame 0 is due, so that a board can lead */

struct mix {
    char story[512];
    uint32_t calm_from_frame; /* no fault touches this frame or a later one */
    size_t count;
    struct delivery {
        uint32_t tick; /* when it arrives, in frames */
        uint32_t order;
        const struct packet *packet;
    } delivery[3 * RIG_BOARDS * MIX_FRAMES]; /* in the order of arrival */
    struct packet changed[3 * RIG_BOARDS * MIX_FRAMES];
};

/* `clean` has one packet for each board and frame. A mix of no faults is the clean spill. */
void mix_draw(struct mix *mix, const struct packet *clean, uint16_t spill, uint64_t seed,
              unsigned fault_count, unsigned queues);
