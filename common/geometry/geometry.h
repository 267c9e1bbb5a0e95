/* Where each readout channel's tube sits in the focal plane. */
#pragma once

#include "common/base/base.h"

C_API_BEGIN

#define BOARD_CHANNELS 512
#define BOARDS_MAX 32
#define CHANNELS_MAX (BOARDS_MAX * BOARD_CHANNELS)

enum tube_state { TUBE_ABSENT, TUBE_LIVE, TUBE_MASKED };

enum { SOURCES_MAX = 1024 };

/* The fine counts of a TRB3's channel that stand for 0 and for 5 ns. Both 0 for the usual ones. */
struct fine_range {
    uint16_t first, last;
};

/* One sender of raw hits, or one TDC of it. Its channel `first_own` is the geometry's `first_channel`, and so
 * on. */
struct tdc_source {
    uint16_t id, first_own, first_channel, channel_count;
};

struct tube {
    float x_mm, y_mm;
    float t0_ns;                            /* how late this channel's hits are stamped */
    uint8_t disk;                           /* disks are overlaid: one ring may fall on several */
    uint8_t state;                          /* enum tube_state */
    struct fine_range fine, reference_fine; /* its own, and that of its TDC's reference channel */
};

struct geometry {
    struct tube tube[CHANNELS_MAX]; /* by channel: BOARD_CHANNELS * board + the channel on that board */

    unsigned source_count;                 /* 0 unless its file names channels by source */
    struct tdc_source source[SOURCES_MAX]; /* by rising ID */

    /* Derived by geometry_finish(). */
    unsigned channel_count;         /* highest channel with a tube, plus one */
    unsigned tube_count;            /* live ones */
    uint32_t board_mask;            /* boards with a live tube */
    float centre_x_mm, centre_y_mm; /* mean of all tubes */
    float reach_mm;                 /* from there to the farthest tube */
    float pitch_mm;                 /* median distance to the nearest tube of the same disk */
};

/* Takes any number. */
static inline enum tube_state geometry_state(const struct geometry *geometry, unsigned channel)
{
    return channel < CHANNELS_MAX ? (enum tube_state)geometry->tube[channel].state : TUBE_ABSENT;
}

/* Two hexagonal grids of 976 tubes at 18 mm, offset as NA62's two spots. */
void geometry_default(struct geometry *geometry);

/* Fills the derived fields from tube[], in which some disk has at least two tubes. */
void geometry_finish(struct geometry *geometry);

C_API_END
