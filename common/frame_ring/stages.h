/* When a frame passed each stage, on the host's clock. The sender and the trigger fill in their own parts. */
#pragma once

#include "common/base/base.h"

#include <stdalign.h>

struct frame_stages {
    alignas(CACHE_LINE_BYTES) int64_t arrived_ns; /* its last packet is in the receiver's hands */
    int64_t built_ns;                             /* its last event is in the frame ring */
    int64_t collected_ns;                         /* the host has every verdict */
    uint32_t seen_ns, judged_ns;                  /* the latest of its cells' times, on the finder's clock */
    bool whole;                                   /* the trigger's part is filled in */
    alignas(CACHE_LINE_BYTES) int64_t due_ns, answered_ns;
};

/* Frame f of the first spill has entry f / STAGES_STRIDE if that leaves no remainder. The stride is odd so
 * that every queue is sampled. */
enum { STAGES_STRIDE = 7, STAGES_ENTRIES = 1 << 17 };

static inline struct frame_stages *stages_entry(struct frame_stages *table, uint32_t frame)
{
    bool sampled = table && frame % STAGES_STRIDE == 0 && frame / STAGES_STRIDE < STAGES_ENTRIES;
    return sampled ? &table[frame / STAGES_STRIDE] : NULL;
}
