#include "trigger/monitor/timing.h"

#include "common/base/clock.h"

#include <math.h>
#include <stdlib.h>

enum {
    HITS_LEAST = 3,     /* of a board in an event, so that a stray hit does not set its time */
    EVENTS_LEAST = 100, /* that two boards share, before their lag counts */
    EVENTS_KEPT = 2000, /* then the older ones fade, so that a drift shows */
    ROUNDS = 100,
};

struct board_time {
    unsigned board;
    float time_ns;
};

static int by_board_and_time(const void *left, const void *right)
{
    const struct board_time *a = left, *b = right;
    return a->board != b->board ? (int)a->board - (int)b->board
                                : (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static float median_ns(const struct board_time *sorted, unsigned count)
{
    return (sorted[(count - 1) / 2].time_ns + sorted[count / 2].time_ns) / 2;
}

static void add_lag(struct lag *lag, float lag_ns)
{
    if (lag->count >= EVENTS_KEPT)
        *lag = (struct lag){lag->sum_ns / 2, lag->count / 2};
    lag->sum_ns += lag_ns;
    lag->count++;
}

void timing_add(struct timing *timing, const struct geometry *geometry, const struct hit *hits,
                unsigned count)
{
    struct board_time times[EVENT_HITS_MAX], medians[BOARDS_MAX];
    unsigned live = 0, boards = 0;
    for (const struct hit *hit = hits; hit < hits + count; hit++)
        if (geometry_state(geometry, hit->channel) == TUBE_LIVE)
            times[live++] =
                (struct board_time){geometry_board(geometry, hit->channel),
                                    hit->time_fine * FINE_NS - geometry->tube[hit->channel].t0_ns};
    qsort(times, live, sizeof(*times), by_board_and_time);
    for (unsigned first = 0, end = 0; first < live; first = end) {
        while (end < live && times[end].board == times[first].board)
            end++;
        if (end - first >= HITS_LEAST)
            medians[boards++] =
                (struct board_time){times[first].board, median_ns(times + first, end - first)};
    }
    for (const struct board_time *a = medians; a < medians + boards; a++)
        for (const struct board_time *b = medians; b < medians + boards; b++)
            if (a != b)
                add_lag(&timing->lag[a->board][b->board], a->time_ns - b->time_ns);
}

/* What its lags make of one board's offset, given the others'. NaN if none counts. */
static float offset_by_others_ns(const struct lag lags[BOARDS_MAX], const float offsets_ns[BOARDS_MAX])
{
    float sum_ns = 0, count = 0;
    for (unsigned other = 0; other < BOARDS_MAX; other++)
        if (lags[other].count >= EVENTS_LEAST) {
            sum_ns += lags[other].sum_ns + lags[other].count * offsets_ns[other];
            count += lags[other].count;
        }
    return count ? sum_ns / count : NAN;
}

/* Least squares, by Gauss and Seidel. Lags are kept both ways, so no board leans on one that is NaN. */
void timing_offsets(const struct timing *timing, float offsets_ns[BOARDS_MAX])
{
    for (unsigned board = 0; board < BOARDS_MAX; board++)
        offsets_ns[board] = 0;
    for (unsigned round = 0; round < ROUNDS; round++)
        for (unsigned board = 0; board < BOARDS_MAX; board++)
            offsets_ns[board] = offset_by_others_ns(timing->lag[board], offsets_ns);

    struct board_time known[BOARDS_MAX];
    unsigned count = 0;
    for (unsigned board = 0; board < BOARDS_MAX; board++)
        if (!isnan(offsets_ns[board]))
            known[count++] = (struct board_time){.time_ns = offsets_ns[board]};
    qsort(known, count, sizeof(*known), by_board_and_time);
    for (unsigned board = 0; count && board < BOARDS_MAX; board++)
        offsets_ns[board] -= median_ns(known, count);
}
