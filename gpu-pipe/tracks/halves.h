/* Loops for the tracker, whose sixteen views fill only half of a warp.
 *
 * FOR_VIEWS     the views, LANES at a time from `first`. Half of a warp skips it, so no work across lanes.
 * FOR_TWICE     as FOR_LANES, but a warp's halves have the same items. What must count once is done
 *               in_first_half(). The halves share the work by:
 * FOR_HALVES    0 and 1. A warp takes both at once, and the CPU one after the other.
 * FOR_ROWS      rows, likewise two at once. A warp takes one row past an odd count, which must be empty.
 * FOR_EACH      gives each item to one thread, for plain C. */
#pragma once

#include "common/straws/straws.h"
#include "gpu-pipe/lanes/lanes.h"

enum { HALVES = 2 };

/* NOLINTBEGIN(bugprone-macro-parentheses): the loops declare their first argument. */
#ifdef __CUDACC__

static_assert(LANES == HALVES * STRAW_VIEWS, "a half is a lane for each view");

#define FOR_VIEWS(first) if (constexpr int first = 0; in_first_half())
#define FOR_TWICE(first, count)                                                      \
    ROLLED for (int done = 0, first = -(lane_index() & STRAW_VIEWS); done < (count); \
                done += STRAW_VIEWS, first += STRAW_VIEWS)
#define FOR_HALVES(half) if (const int half = lane_index() / STRAW_VIEWS; true)
#define FOR_ROWS(row, count) \
    ROLLED for (int done = 0, row = lane_index() / STRAW_VIEWS; done < (count); done += HALVES, row += HALVES)
/* All lanes take the same turns of the loop; otherwise the compiler treats the code after it as divergent. */
#define FOR_EACH(index, count) \
    FOR_LANES (done, count)    \
        if (int index = done + lane_index(); index < (count))

#define in_first_half() (lane_index() < STRAW_VIEWS)

/* In FOR_HALVES, `sum = halves_add(sum, part)` takes a sum from 0 to that of both parts. */
template <typename T> LANE_FN T halves_add(T, T part)
{
    return part + __shfl_xor_sync(ALL_LANES, part, STRAW_VIEWS);
}

#else

#define FOR_VIEWS(first) FOR_LANES (first, STRAW_VIEWS)
#define FOR_TWICE FOR_LANES
#define FOR_HALVES(half) FOR_EACH (half, HALVES)
#define FOR_ROWS FOR_EACH
#define FOR_EACH(index, count) for (int index = 0; index < (count); index++)

#define in_first_half() true
#define halves_add(sum, part) ((sum) + (part))

#endif
/* NOLINTEND(bugprone-macro-parentheses) */
