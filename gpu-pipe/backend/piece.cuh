/* A large batch goes to the GPU in pieces, so that one is copied while others are searched. */
#pragma once

#include "common/event/batch.h"

/* A block takes several events, as it is slow to start; but fewer towards the end, lest it finish alone. */
enum { BLOCKS_AHEAD = 1 << 14 };

struct piece_limits {
    size_t events, hits, block_events;
};

struct piece_size {
    unsigned events, block_events;
};

/* Of the piece that begins with event `done`. */
static inline piece_size next_piece_size(const event_batch *batch, size_t done, piece_limits most)
{
    const uint32_t *first_hit = batch->first_hit + done;
    size_t left = batch->count - done;
    unsigned events = MIN(left, most.events);
    while (first_hit[events] - first_hit[0] > most.hits)
        events /= 2;
    return {events, (unsigned)MIN(howmany(left, BLOCKS_AHEAD), most.block_events)};
}
