/* What successive readings say together: rates, the last minute, the boards' states and the recent latency.
 * Zeroed is empty. */
#pragma once

#include "common/base/histogram.h"
#include "trigger/books/latency.h"
#include "trigger/monitor/reading.h"

enum { TREND_POINTS = 60 * READINGS_A_SECOND + 1 };

/* The recent latency covers between one and two times this many readings, counting only those with frames. */
enum { LATENCY_HALF_READINGS = 10 * READINGS_A_SECOND };

/* A board's state rests on at least so many frames, or events at L1, so that one lost packet is no silence.
 */
enum { EVIDENCE_LEAST = 8 };

#define BOARD_STATE_NAMES "unknown|ok|gaps|unsound|silent"
enum board_state {
    BOARD_STATE_UNKNOWN,
    BOARD_STATE_OK,
    BOARD_STATE_GAPS,
    BOARD_STATE_UNSOUND,
    BOARD_STATE_SILENT
};

/* What happened between two readings. */
struct interval {
    struct books books;
    int64_t end_ns;
    double seconds; /* never 0 */
};

struct trend {
    /* The caller sets one of these: L0's boards, or L1's. */
    uint32_t board_mask;
    const struct mep_sources *sources;
    int64_t deadline_ns; /* L0's, stretched */

    struct reading latest;
    uint64_t readings, busy_readings;
    struct point {
        int64_t at_ns;
        struct books books;
    } point[TREND_POINTS];
    struct interval busy;            /* the last in which frames were answered, or at L1 events came */
    struct books evidence, gathered; /* the last stretch of EVIDENCE_LEAST or more, and what has come since */
    uint64_t readings_of_lines;      /* since the lines' names last changed */

    /* When each was last so; 0 for never. */
    int64_t fault_ns, link_down_ns, unrecorded_ns;
    int64_t hearing_ns; /* a packet was used, or there was no spill */
    int64_t judging_ns; /* events were judged, or there was no spill */

    uint64_t latency_sum_ns;
    struct histogram latency, recent_latency, newer_latency; /* each is the later part of the one before */
};

void trend_add(struct trend *trend, const struct reading *reading, const struct latency_counts *latency);

/* Between the readings `from_back` and `to_back` before the latest, or the oldest that is kept. */
struct interval trend_interval(const struct trend *trend, unsigned from_back, unsigned to_back);

static inline enum level trend_level(const struct trend *trend)
{
    return trend->sources ? LEVEL_L1 : LEVEL_L0;
}

/* Boards are numbered below MEP_SOURCES_MAX, as in the books' `lacking`. */
bool trend_has_board(const struct trend *trend, unsigned board);

/* Frames without that board, the wholly missing ones too; at L1, events. */
uint64_t trend_lacking(const struct books *books, unsigned board);

/* In the last spill, if none is under way. */
enum board_state trend_board_state(const struct trend *trend, unsigned board);

/* How many durations are `duration_ns` or longer, give or take a bin. */
uint64_t trend_count_from(const struct histogram *histogram, int64_t duration_ns);
