/* What every decoder of raw hits gives. Compiles as C and as CUDA. */
#pragma once

#include "common/base/clock.h"

/* A burst's first slice begins this long after its time 0, and the models' slices end as long after each
 * frame. So a frame, and the hits just past it, are whole as soon as its last slice has come. */
enum { SLICE_PHASE_FINE = 1024 };

struct raw_edge {
    int64_t time_fine; /* after its slice's start */
    uint32_t channel;  /* on its source */
    bool is_trailing;
};

/* What is wrong with a slice; a set of these. Any of them may hide hits. */
enum slice_damage {
    DAMAGE_BAD_BLOCK =
        1,               /* its counts do not fit its size, or it lacks a header, an epoch or its reference */
    DAMAGE_BAD_WORD = 2, /* of no known kind */
    DAMAGE_BOARD_ERROR = 4, /* the board reports one */
    DAMAGE_KINDS = 3,
};

/* A plugin's slice is decoded on the host, into these in time order: time, channel, and 1 for a trailing
 * edge. */
enum { LISTED_CHANNEL_BITS = 16, LISTED_TIME_SHIFT = LISTED_CHANNEL_BITS + 1, LISTED_WORDS = 2 };

SHARED_FN uint64_t edge_listed(struct raw_edge edge)
{
    return (uint64_t)edge.time_fine << LISTED_TIME_SHIFT | edge.channel << 1 | edge.is_trailing;
}

SHARED_FN struct raw_edge edge_of_listed(const uint32_t words[LISTED_WORDS])
{
    struct raw_edge edge = {(int64_t)(((uint64_t)words[1] << 32 | words[0]) >> LISTED_TIME_SHIFT),
                            words[0] >> 1 & 0xffff, (words[0] & 1) != 0};
    return edge;
}
