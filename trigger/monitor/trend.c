#include "trigger/monitor/trend.h"

#include <string.h>

static void add_to_bin(struct histogram *histogram, size_t bin, uint64_t count)
{
    histogram->bin[bin] += count;
    histogram->count += count;
    histogram->max_ns = MAX(histogram->max_ns, histogram_bin_top_ns(bin));
}

static void add_latency(struct trend *trend, const struct latency_counts *latency)
{
    trend->latency_sum_ns = counter_read(&latency->sum_ns);
    for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++) {
        uint64_t count = counter_read(&latency->bin[bin]) - trend->latency.bin[bin];
        if (!count)
            continue;
        add_to_bin(&trend->latency, bin, count);
        add_to_bin(&trend->recent_latency, bin, count);
        add_to_bin(&trend->newer_latency, bin, count);
    }
}

void trend_add(struct trend *trend, const struct reading *reading, const struct latency_counts *latency)
{
    trend->latest = *reading;
    trend->point[trend->readings++ % TREND_POINTS] = (struct point){reading->at_ns, reading->books};
    struct interval last = trend_interval(trend, 1, 0);
    if (last.books.frames_answered) {
        trend->busy = last;
        if (++trend->busy_readings % LATENCY_HALF_READINGS == 0) {
            trend->recent_latency = trend->newer_latency;
            memset(&trend->newer_latency, 0, sizeof(trend->newer_latency));
        }
    }
    add_latency(trend, latency);
}

static const struct point *point_back(const struct trend *trend, unsigned back)
{
    assert(trend->readings);
    uint64_t oldest_back = MIN(trend->readings, TREND_POINTS) - 1;
    return &trend->point[(trend->readings - 1 - MIN(back, oldest_back)) % TREND_POINTS];
}

struct interval trend_interval(const struct trend *trend, unsigned from_back, unsigned to_back)
{
    const struct point *from = point_back(trend, from_back), *to = point_back(trend, to_back);
    return (struct interval){books_since(&to->books, &from->books), to->at_ns,
                             (double)MAX(to->at_ns - from->at_ns, 1) / NS_PER_S};
}

/* A frame that is missing lacks every board. */
static uint64_t frames_without(const struct books *books, unsigned board)
{
    return books->lacking[board] + books->frames_missing;
}

enum board_state trend_board_state(const struct trend *trend, unsigned board)
{
    const struct books *busy = &trend->busy.books;
    if (!busy->frames_answered)
        return BOARD_STATE_UNKNOWN;
    if (2 * frames_without(busy, board) > busy->frames_answered - busy->frames_shed)
        return BOARD_STATE_SILENT;
    struct interval minute = trend_interval(trend, TREND_POINTS, 0);
    return frames_without(&minute.books, board) ? BOARD_STATE_GAPS : BOARD_STATE_OK;
}

uint64_t trend_count_from(const struct histogram *histogram, int64_t duration_ns)
{
    uint64_t count = 0;
    for (size_t bin = histogram_bin(duration_ns); bin < HISTOGRAM_BINS; bin++)
        count += histogram->bin[bin];
    return count;
}
