/* The trigger's counters, at either level. table.c names them, and docs/operation.md and docs/levels.md say
 * what each means. */
#pragma once

#include "formats/mep/event.h"
#include "formats/mep/sources.h"
#include "formats/wire/fate.h"

#define LEVEL_NAMES "l0|l1"
enum level { LEVEL_L0, LEVEL_L1 };

/* One thread writes a set, and any may read it. Zeroed is empty; the other level's counters stay 0. */
struct books {
    counter packets_in, packets[PACKET_FATE_COUNT];
    counter port_drops, port_errors; /* these never reached packets_in */
    counter events_in;
    counter bursts_cut; /* that lack their end or, at L1, their start */

    /* L0 */
    counter hits_in, rings, chokes, mtps_delayed, mtps_unsent;
    counter frames_answered, frames_incomplete, frames_missing, frames_skipped, frames_shed,
        frames_overflowed, frames_stale, frames_overdue;
    counter frames_unsound, frames_uncovered, frames_suspect;
    counter events_judged, events_rejected, events_with_unmapped_hits;
    counter events_incomplete, events_too_large, events_timed_out, events_unsound;
    counter unsound[BOARDS_MAX]; /* frames in which that board was */
    counter events_shed, events_overflowed, events_stale;

    /* L0, of raw hits */
    counter hits_outside, hits_untimed, hits_masked, hits_narrow, hits_dark, frames_overfull;
    counter slices_bad_block, slices_bad_word, slices_board_error, slices_wild, slices_unmapped;

    /* L1 */
    counter fragments_in; /* of the packets that were used */
    counter fragments_built, fragments_duplicate, fragments_late;
    counter fragments_flagged; /* built ones, in which the board reports an error */
    counter events[MEP_FATE_COUNT];
    counter events_absent;         /* numbers inside a burst of which nothing came */
    counter events_stored;         /* all that are neither rejected nor shed, if there is a file; */
    counter events_unstored;       /* or else these, once it has failed; */
    counter events_outside_run;    /* or these, while the run is stopped */
    counter fragments_conflicting; /* that came again with other content */
    counter hits_unmapped;         /* on channels that the geometry lacks; raw ones at L0 too */
    counter straw_hits_unmapped;   /* on channels that straw_map leaves unconnected */
    counter bursts_misfit;         /* whose hits cannot have come from the geometry */
    counter events_lost_earlier, faults_earlier; /* what a stored input lacks: events, and all else */

    counter lines[MENU_LINES]; /* events that each line of the menu admitted */
    counter
        lacking[MEP_SOURCES_MAX]; /* L0: frames without that board's data; L1: events without that sender's */
};

/* `sign` is 1, or -1 to subtract. */
static inline void books_add(struct books *books, const struct books *other, int sign)
{
    counters_add(books, other, sizeof(*books), sign);
}

void books_add_intake(struct books *books, const struct intake_counts *counts);

/* What has happened since `earlier`. */
struct books books_since(const struct books *books, const struct books *earlier);

/* With the ports' own drops and errors. */
uint64_t books_packets_offered(const struct books *books);

/* With a verdict of this level's own. */
uint64_t books_events_judged(const struct books *books);

/* Passed on as unjudged. */
uint64_t books_events_unjudged(const struct books *books);

/* Seen, but not passed on. */
uint64_t books_events_shed(const struct books *books);

/* Whether each packet, fragment and event has ended in one counter. True whenever nothing is under way. */
bool books_balance(const struct books *books);

bool books_show_loss(const struct books *books);
