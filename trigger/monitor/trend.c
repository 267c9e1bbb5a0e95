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

/* The frames, or at L1 the events, that had each board's data or lacked it. */
static uint64_t assembled(const struct trend *trend, const struct books *books)
{
    if (!trend->sources)
        return books->frames_answered - MIN(books->frames_shed, books->frames_answered);
    uint64_t fragments = books->fragments_built;
    for (unsigned i = 0; i < trend->sources->count; i++)
        fragments += books->lacking[i];
    return fragments / MAX(trend->sources->count, 1);
}

static void note_changes(struct trend *trend, const struct reading *reading)
{
    const struct reading *before = &trend->latest;
    if (reading->fault[0])
        trend->fault_ns = reading->at_ns;
    if (link_states_first_down(&reading->links) ||
        link_states_outages(&reading->links) > link_states_outages(&before->links))
        trend->link_down_ns = reading->at_ns;
    if (reading->packets_unrecorded != before->packets_unrecorded)
        trend->unrecorded_ns = reading->at_ns;
    if (reading->state != STATE_SPILL || !trend->readings ||
        books_events_judged(&reading->books) != books_events_judged(&before->books))
        trend->judging_ns = reading->at_ns;
    if ((reading->state != STATE_SPILL && reading->state != STATE_CHOKED) || !trend->readings ||
        reading->books.packets[PACKET_USED] != before->books.packets[PACKET_USED])
        trend->hearing_ns = reading->at_ns;
    trend->readings_of_lines++;
    for (unsigned line = 0; line < MENU_LINES; line++)
        if (strcmp(reading->lines.name[line], before->lines.name[line]) != 0)
            trend->readings_of_lines = 0;
}

void trend_add(struct trend *trend, const struct reading *reading, const struct latency_counts *latency)
{
    note_changes(trend, reading);
    trend->latest = *reading;
    trend->point[trend->readings++ % TREND_POINTS] = (struct point){reading->at_ns, reading->books};
    struct interval last = trend_interval(trend, 1, 0);
    books_add(&trend->gathered, &last.books, 1);
    if (assembled(trend, &trend->gathered) >= EVIDENCE_LEAST) {
        trend->evidence = trend->gathered;
        memset(&trend->gathered, 0, sizeof(trend->gathered));
    }
    if (last.books.frames_answered || (trend->sources && last.books.events_in)) {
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

uint64_t trend_lacking(const struct books *books, unsigned board)
{
    return books->lacking[board] + books->frames_missing;
}

static uint64_t frames_unsound(const struct books *books, unsigned board)
{
    return board < BOARDS_MAX ? books->unsound[board] : 0;
}

bool trend_has_board(const struct trend *trend, unsigned board)
{
    return trend->sources ? board < trend->sources->count
                          : board < BOARDS_MAX && trend->board_mask >> board & 1;
}

enum board_state trend_board_state(const struct trend *trend, unsigned board)
{
    /* The missing frames are not counted while their answers cannot be sent either. */
    if (!trend->sources && trend->latest.at_ns - trend->hearing_ns > trend->deadline_ns + NS_PER_S)
        return BOARD_STATE_SILENT;
    const struct books *latest = assembled(trend, &trend->evidence) ? &trend->evidence : &trend->gathered;
    uint64_t count = assembled(trend, latest);
    if (!count)
        return BOARD_STATE_UNKNOWN;
    if (2 * trend_lacking(latest, board) > count)
        return BOARD_STATE_SILENT;
    if (2 * frames_unsound(latest, board) > count)
        return BOARD_STATE_UNSOUND;
    struct interval minute = trend_interval(trend, TREND_POINTS, 0);
    return trend_lacking(&minute.books, board) || frames_unsound(&minute.books, board) ? BOARD_STATE_GAPS
                                                                                       : BOARD_STATE_OK;
}

uint64_t trend_count_from(const struct histogram *histogram, int64_t duration_ns)
{
    uint64_t count = 0;
    for (size_t bin = histogram_bin(duration_ns); bin < HISTOGRAM_BINS; bin++)
        count += histogram->bin[bin];
    return count;
}
