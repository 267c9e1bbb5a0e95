/* One block's memory while it builds a frame, and the keys by which it sorts. */
#pragma once

#include "formats/raw/tel62_words.h"
#include "gpu-pipe/raw/block.h"
#include "gpu-pipe/raw/job.h"

enum { RAW_BINS = 4096, RAW_RUNS_MAX = 1024, SLICE_WORDS = sizeof(struct raw_slice) / sizeof(uint32_t) };

/* A key is an edge's corrected time from the start of the lead margin, its channel, and 1 if it is trailing.
 */
enum { EDGE_TIME_SHIFT = 32 - RAW_TIME_BITS };
static_assert(CHANNELS_MAX * 2 == 1 << EDGE_TIME_SHIFT && RAW_EDGES_MAX + RAW_BINS == RAW_STAGED_WORDS,
              "layout");

BLOCK_FN int32_t edge_time(uint32_t key)
{
    return (int32_t)(key >> EDGE_TIME_SHIFT);
}

BLOCK_FN unsigned edge_channel(uint32_t key)
{
    return key / 2 % CHANNELS_MAX;
}

struct raw_run {
    struct tel62_run words;
    uint16_t slice;
};

struct raw_event {
    uint16_t first, hit_count; /* of its keys; none for a flawed one */
    uint16_t cell : 13;        /* after the frame's first */
    uint16_t flaw : 3;
};

struct raw_scratch {
    alignas(16) uint32_t keys[RAW_EDGES_MAX];
    union {
        struct raw_slice slice[RAW_SLICES_MAX]; /* their words follow them */
        uint32_t staged[RAW_STAGED_WORDS];
        struct {
            uint32_t spare[RAW_EDGES_MAX], bins[RAW_BINS];
        } sorting;
    };
    union {
        struct raw_run runs[RAW_RUNS_MAX];
        struct raw_event events[RAW_EVENTS_MAX];
    };
    uint32_t sums[WARP_THREADS];
    struct raw_order order;
    struct raw_progress {
        struct raw_result result;
        uint32_t edge_count, run_count;
        uint32_t stray_headers[BOARDS_MAX]; /* TEL62: slot headers seen, less those stated */
    } made;
};
