/* One block's memory while it builds a frame, and the keys by which it sorts. */
#pragma once

#include "gpu-pipe/raw/block.h"
#include "gpu-pipe/raw/job.h"

enum { RAW_BINS = 4096, SLICE_WORDS = sizeof(struct raw_slice) / sizeof(uint32_t) };

/* A key is an edge's corrected time from the start of the lead margin, its channel, and 1 if it is trailing.
 */
enum { EDGE_TIME_SHIFT = CHANNEL_BITS + 1, KEY_BITS = EDGE_TIME_SHIFT + RAW_TIME_BITS };

/* Five bytes each, as eight would not fit. */
struct raw_keys {
    uint32_t low[RAW_EDGES_MAX];
    uint8_t high[RAW_EDGES_MAX];
};

static_assert(KEY_BITS <= 40 && sizeof(struct raw_keys) / sizeof(uint32_t) + RAW_BINS == RAW_STAGED_WORDS,
              "layout");

BLOCK_FN uint64_t key_of(int32_t time_fine, unsigned channel, bool is_trailing)
{
    return (uint64_t)time_fine << EDGE_TIME_SHIFT | channel << 1 | is_trailing;
}

BLOCK_FN uint64_t key_get(const struct raw_keys *keys, unsigned index)
{
    return (uint64_t)keys->high[index] << 32 | keys->low[index];
}

BLOCK_FN void key_put(struct raw_keys *keys, unsigned index, uint64_t key)
{
    keys->low[index] = (uint32_t)key;
    keys->high[index] = (uint8_t)(key >> 32);
}

BLOCK_FN int32_t edge_time(const struct raw_keys *keys, unsigned index)
{
    return (int32_t)(key_get(keys, index) >> EDGE_TIME_SHIFT);
}

BLOCK_FN unsigned edge_channel(const struct raw_keys *keys, unsigned index)
{
    return keys->low[index] / 2 % CHANNELS_MAX;
}

BLOCK_FN bool edge_is_trailing(const struct raw_keys *keys, unsigned index)
{
    return keys->low[index] & 1;
}

struct raw_event {
    uint16_t first, hit_count; /* of its keys; none for a flawed one */
    uint16_t cell : 13;        /* after the frame's first */
    uint16_t flaw : 3;
};

struct raw_scratch {
    alignas(16) struct raw_keys keys;
    union {
        struct raw_slice slice[RAW_SLICES_MAX]; /* their words follow them */
        uint32_t staged[RAW_STAGED_WORDS];
        struct {
            struct raw_keys spare;
            uint32_t bins[RAW_BINS];
        } sorting;
        struct {
            uint32_t marks[RAW_EDGES_MAX];
            struct raw_event events[RAW_EVENTS_MAX];
        } listing;
    };
    uint32_t sums[WARP_THREADS];
    struct raw_order order;
    uint64_t job; /* its number */
    struct raw_progress {
        struct raw_result result;
        uint32_t edge_count, carried_count;
    } made;
};
