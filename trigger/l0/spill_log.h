/* What is known of one spill's frames: which were answered, and which of those cannot be relied on. */
#pragma once

#include "common/base/base.h"

enum { FRAME_RANGES_MAX = 256 };

/* In order. Once they are full the last one grows, over sound frames too. */
struct frame_ranges {
    unsigned count;
    struct frame_range {
        uint32_t first, last;
    } range[FRAME_RANGES_MAX];
};

struct spill_log {
    uint16_t spill;
    uint32_t first_frame, end_frame; /* those answered */
    bool saw_end;                    /* the boards ended it, not their silence or the next spill */
    int64_t began_ns, ended_ns;      /* its first packet, and its last answer */
    unsigned menu_slot;
    struct frame_ranges dead;    /* may have events without a primitive */
    struct frame_ranges suspect; /* were judged, but the verdicts may be wrong or have come too late */
};

/* `last` must not be before any frame that is listed. Returns how many frames were not listed yet. */
static inline uint32_t frame_ranges_add(struct frame_ranges *ranges, uint32_t first, uint32_t last)
{
    uint32_t listed = 0;
    while (ranges->count == FRAME_RANGES_MAX ||
           (ranges->count && (int32_t)(first - ranges->range[ranges->count - 1].last) <= 1)) {
        struct frame_range joined = ranges->range[--ranges->count];
        listed += joined.last - joined.first + 1;
        first = (int32_t)(joined.first - first) < 0 ? joined.first : first;
    }
    ranges->range[ranges->count++] = (struct frame_range){first, last};
    return last - first + 1 - listed;
}
