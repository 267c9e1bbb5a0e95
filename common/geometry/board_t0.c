#include "common/geometry/board_t0.h"

#include "common/base/error.h"

#include <math.h>

double channels_t0_ns(const struct geometry *geometry, unsigned first, unsigned channel_count)
{
    double sum_ns = 0, count = 0;
    for (const struct tube *tube = geometry->tube + first; tube < geometry->tube + first + channel_count;
         tube++)
        if (tube->state == TUBE_LIVE) {
            sum_ns += tube->t0_ns;
            count++;
        }
    return sum_ns / fmax(count, 1);
}

double board_t0_ns(const struct geometry *geometry, unsigned board)
{
    return channels_t0_ns(geometry, board * geometry->board_channels, geometry->board_channels);
}

int board_t0_check(const struct geometry *geometry, double merge_window_ns)
{
    if (merge_window_ns > BOARD_MERGE_WINDOW_MAX_NS)
        return FAIL(ERANGE, "merge_window_ns is %g, but the board stream takes at most %d", merge_window_ns,
                    BOARD_MERGE_WINDOW_MAX_NS);
    /* A board stamps a cluster by its first hit, so its channels count by their mean. */
    double earliest_ns = INFINITY, latest_ns = -INFINITY;
    for (uint32_t boards = geometry->board_mask; boards; boards &= boards - 1) {
        double t0_ns = board_t0_ns(geometry, __builtin_ctz(boards));
        earliest_ns = fmin(earliest_ns, t0_ns);
        latest_ns = fmax(latest_ns, t0_ns);
    }
    if (latest_ns - earliest_ns < merge_window_ns - 1)
        return 0;
    return FAIL(ERANGE,
                "by the geometry's t0_ns the boards lie %.1f ns apart, but events are built before that is "
                "subtracted: "
                "set the boards' own delays to within %g ns (1 ns less than merge_window_ns)",
                latest_ns - earliest_ns, merge_window_ns - 1);
}

int board_stream_check(const struct geometry *geometry, double merge_window_ns)
{
    int status = geometry_check_stream(geometry);
    return status ? status : board_t0_check(geometry, merge_window_ns);
}
