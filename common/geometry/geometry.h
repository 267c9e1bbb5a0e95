/* Where each readout channel's tube sits in the focal plane. */
#pragma once

#include "common/event/event.h"

C_API_BEGIN

#define BOARD_CHANNELS 512
#define BOARDS_MAX 32
#define BOARDS_CHANNELS_MAX (BOARDS_MAX * BOARD_CHANNELS) /* more take wide boards */
#define WIDE_BOARD_CHANNELS 4096 /* the widest of the board stream; only raw hits can name more */

enum tube_state { TUBE_ABSENT, TUBE_LIVE, TUBE_MASKED };

enum { SOURCES_MAX = 1024 };

/* The fine counts of a TRB3's channel that stand for 0 and for 5 ns. Both 0 for the usual ones. */
struct fine_range {
    uint16_t first, last;
};

/* One sender of raw hits, or one TDC of it. Its channel `first_own` is the geometry's `first_channel`, and so
 * on. */
struct tdc_source {
    uint16_t id, first_own;
    uint32_t first_channel, channel_count;
};

struct tube {
    float x_mm, y_mm;
    float t0_ns;                            /* how late this channel's hits are stamped */
    uint8_t disk;                           /* disks are overlaid: one ring may fall on several */
    uint8_t state;                          /* enum tube_state */
    struct fine_range fine, reference_fine; /* its own, and that of its TDC's reference channel */
};

/* It starts zeroed, may be filled again and again, and ends with geometry_release(). */
struct geometry {
    /* By channel, for all of BOARDS_MAX boards. A detector that is too large for boards of BOARD_CHANNELS has
     * wider ones. */
    struct tube *tube;
    unsigned board_channels; /* a power of two */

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
    return channel < geometry->channel_count ? (enum tube_state)geometry->tube[channel].state : TUBE_ABSENT;
}

static inline unsigned geometry_board(const struct geometry *geometry, unsigned channel)
{
    return channel >> __builtin_ctz(geometry->board_channels);
}

static inline bool geometry_has_wide_boards(const struct geometry *geometry)
{
    return geometry->board_channels > BOARD_CHANNELS;
}

/* Leaves it zeroed. */
void geometry_release(struct geometry *geometry);
void geometry_copy(struct geometry *to, const struct geometry *from);

/* Makes room for any channel below CHANNELS_MAX, which may move the tubes. */
struct tube *geometry_place(struct geometry *geometry, unsigned channel);

/* These fail for a detector that is too large for the board stream, and for triggered MEPs. */
int geometry_check_stream(const struct geometry *geometry);
int geometry_check_boards(const struct geometry *geometry);

/* Two hexagonal grids of 976 tubes at 18 mm, offset as NA62's two spots. */
void geometry_default(struct geometry *geometry);

/* Fills the derived fields from tube[], in which some disk has at least two tubes. */
void geometry_finish(struct geometry *geometry);

C_API_END
