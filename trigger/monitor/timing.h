/* How late each board's hits are against the other boards', from events that several of them share. Zeroed is
 * empty. */
#pragma once

#include "common/geometry/geometry.h"

struct timing {
    struct lag {
        float sum_ns, count;
    } lag[BOARDS_MAX][BOARDS_MAX]; /* of the first board behind the second */
};

void timing_add(struct timing *timing, const struct geometry *geometry, const struct hit *hits,
                unsigned count);

/* Behind the median board, with the geometry's t0_ns taken off. NaN for a board with too few shared events.
 */
void timing_offsets(const struct timing *timing, float offsets_ns[BOARDS_MAX]);
