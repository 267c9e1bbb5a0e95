#include "trigger/l0/primitives.h"

#include <string.h>

static_assert(MENU_LINES == 8, "a byte holds the lines, and 64 bits their counts");

static void log_event(struct answerer *answerer, int64_t time_fine, enum event_flaw flaw,
                      const struct event_rings *rings)
{
    struct logged_event *entry = queue_reserve(answerer->config.event_log);
    uint64_t event = answerer->events_answered++;
    if (!entry) {
        counter_add(&answerer->events_unlogged, 1);
        return;
    }
    entry->event = event;
    entry->spill = answerer->spills_ended;
    entry->time_fine = time_fine;
    entry->flaw = flaw;
    entry->rings.count = flaw ? 0 : MIN(rings->count, EVENT_RINGS_MAX);
    memcpy(entry->rings.ring, rings->ring, entry->rings.count * sizeof(struct ring));
    queue_push(answerer->config.event_log, (char *)&entry->rings.ring[entry->rings.count] - (char *)entry);
}

/* Bit n becomes byte 7 - n, so that one sum counts all lines; a frame has at most 255 primitives. */
static uint64_t byte_a_line(uint8_t lines)
{
    return lines * 0x8040201008040201 >> 7 & 0x0101010101010101;
}

static uint16_t count_unjudged(struct books *counts, enum event_flaw flaw)
{
    counter_add(flaw == EVENT_INCOMPLETE  ? &counts->events_incomplete
                : flaw == EVENT_TOO_LARGE ? &counts->events_too_large
                : flaw == EVENT_UNSOUND   ? &counts->events_unsound
                                          : &counts->events_timed_out,
                1);
    return PRIMITIVE_UNJUDGED;
}

/* Writes the frame's primitives while there is `room`, and says how many. Returns the events left over. */
static unsigned judge_events(struct answerer *answerer, const struct backlog *backlog,
                             const struct frame_record *record, uint32_t *words, unsigned room,
                             struct frame_outcome *outcome)
{
    struct books *counts = &answerer->counts;
    const enum event_flaw frame_flaw = record->unsound_boards ? EVENT_UNSOUND : EVENT_WHOLE;
    const bool had_menu = record->first_arrival_ns > answerer->menu_since_ns;
    const unsigned slot_shift = answerer->stream.log.menu_slot * MENU_LINES;
    uint64_t cell = record->first_cell, judged = 0, rings = 0, unmapped = 0, by_line = 0;
    unsigned event = 0, written = 0;
    for (; event < record->event_count && written < room; event++) {
        struct event_note note = backlog->frame_ring->notes[cell % FRAME_RING_CELLS];
        note.flaw = note.flaw ? note.flaw : frame_flaw;
        uint32_t verdict;
        bool has_verdict = backlog_verdict(backlog, cell, &verdict) && had_menu;
        unsigned ring_count = verdict >> VERDICT_RINGS_SHIFT & VERDICT_RINGS_MASK;
        if (has_verdict && !note.flaw && ring_count <= EVENT_RINGS_MAX) {
            uint8_t lines = verdict >> slot_shift;
            judged++;
            rings += ring_count;
            unmapped += !!(verdict & VERDICT_UNMAPPED_HITS);
            by_line += byte_a_line(lines);
            words[written] = mtp_word(note.time_fine, primitive_id(ring_count, lines));
            written += !!lines;
        } else {
            note.flaw = note.flaw ? note.flaw : has_verdict ? EVENT_TOO_LARGE : EVENT_TIMED_OUT;
            words[written++] = mtp_word(note.time_fine, count_unjudged(counts, note.flaw));
        }
        if (answerer->config.event_log)
            log_event(answerer, (int64_t)record->number * FRAME_FINE + note.time_fine, note.flaw,
                      cell_rings(backlog->frame_ring, cell));
        cell += note.cells;
    }
    counter_add(&counts->events_judged, judged);
    counter_add(&counts->events_rejected, event - written);
    counter_add(&counts->rings, rings);
    counter_add(&counts->events_with_unmapped_hits, unmapped);
    for (counter *line = counts->lines; by_line; by_line <<= 8)
        counter_add(line++, by_line >> 56);
    outcome->count = written;
    outcome->unjudged = event - judged;
    return record->event_count - event;
}

static void count_boards(counter *by_board, uint32_t boards)
{
    for (; boards; boards &= boards - 1)
        counter_add(&by_board[__builtin_ctz(boards)], 1);
}

struct frame_outcome primitives_of(struct answerer *answerer, const struct backlog *backlog,
                                   const struct frame_record *record, uint32_t words[MTP_PRIMITIVES_MAX])
{
    struct books *counts = &answerer->counts;
    struct frame_outcome outcome = {1, 1, true};
    words[0] = mtp_word(0, PRIMITIVE_FRAME_UNJUDGED | PRIMITIVE_UNJUDGED);
    if (!record || record->shed) {
        counter_add(record ? &counts->frames_shed : &counts->frames_missing, 1);
        return outcome;
    }

    /* An event may lie wholly on a board that is missing or unsound, or within a long stretch of noise. */
    outcome.is_dead = record->missing_boards || record->unsound_boards || record->uncovered;
    if (outcome.is_dead) {
        counter_add(&counts->frames_incomplete, !!record->missing_boards);
        counter_add(&counts->frames_unsound, !!record->unsound_boards);
        counter_add(&counts->frames_uncovered, record->uncovered);
        count_boards(counts->lacking, record->missing_boards);
        count_boards(counts->unsound, record->unsound_boards);
    }
    bool holds_first = outcome.is_dead || record->event_count > MTP_PRIMITIVES_MAX; /* for the frame's own */
    unsigned left_out = judge_events(answerer, backlog, record, words + holds_first,
                                     MTP_PRIMITIVES_MAX - holds_first, &outcome);
    if (left_out) {
        counter_add(&counts->frames_overflowed, 1);
        counter_add(&counts->events_overflowed, left_out);
        answerer->events_answered += left_out;
        outcome.is_dead = true;
    }
    if (holds_first && !outcome.is_dead)
        memmove(words, words + 1, outcome.count * sizeof(*words));
    outcome.count += outcome.is_dead;
    outcome.unjudged += outcome.is_dead;
    return outcome;
}

void primitives_note_stages(struct frame_stages *table, const struct timed_frame *frame)
{
    const struct backlog *backlog = frame->backlog;
    const struct frame_record *record = &frame->record;
    struct frame_stages *stages = stages_entry(table, record->number);
    if (!stages || stages->whole || !record->cell_count ||
        backlog->cells_judged < record->first_cell + record->cell_count)
        return;

    struct cell_times latest = backlog->frame_ring->times[record->first_cell % FRAME_RING_CELLS];
    for (uint64_t cell = record->first_cell; cell < record->first_cell + record->cell_count; cell++) {
        struct cell_times times = backlog->frame_ring->times[cell % FRAME_RING_CELLS];
        latest.seen_ns += MAX((int32_t)(times.seen_ns - latest.seen_ns), 0);
        latest.judged_ns += MAX((int32_t)(times.judged_ns - latest.judged_ns), 0);
    }
    stages->arrived_ns = record->last_arrival_ns;
    stages->built_ns = record->built_ns;
    stages->collected_ns = frame->collected_ns;
    stages->seen_ns = latest.seen_ns;
    stages->judged_ns = latest.judged_ns;
    stages->whole = true;
}
