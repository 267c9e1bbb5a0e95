#include "trigger/l0/answerer.h"

#include "trigger/l0/primitives.h"

/* We owe an answer for every frame, but the L0TP is better served by none than by a long, late run of them. A
 * spill whose first frame is later than the first of these was under way when we started, and a gap longer
 * than the second that the clock does not explain is a new start. */
enum { JOIN_FRAMES = 64, GAP_FRAMES_MAX = 4096 };

/* So many frames in a row that come after their answers are not the wake of a stall: the receiver is too
 * slow. */
enum { STALE_RUN_MAX = 256 };

/* How much slower than ours the boards' clock may run. */
static const double clock_tolerance = 1e-3;

void answerer_open(struct answerer *answerer, const struct answerer_config *config)
{
    *answerer = (struct answerer){.config = *config, .menu_since_ns = INT64_MIN};
    for (unsigned queue = 0; queue < config->queues; queue++)
        answerer->backlog[queue].frame_ring = config->frame_rings[queue];
}

bool answerer_is_drained(const struct answerer *answerer)
{
    for (unsigned queue = 0; queue < answerer->config.queues; queue++)
        if (backlog_oldest(&answerer->backlog[queue]))
            return false;
    return true;
}

void answerer_end_spill(struct answerer *answerer)
{
    if (answerer->in_spill)
        answerer->config.spill_ended(answerer->config.context, &answerer->log);
    answerer->in_spill = answerer->behind = false;
}

static void log_dead(struct spill_log *log, uint32_t first, uint32_t last)
{
    struct frame_range *next = &log->dead[log->dead_count];
    if (log->dead_count == DEAD_RANGES_MAX || (log->dead_count && next[-1].last + 1 == first))
        next[-1].last = last;
    else
        log->dead[log->dead_count++] = (struct frame_range){first, last};
}

static int32_t frames_ahead(const struct answerer *answerer, const struct frame_record *record)
{
    return record->number - answerer->log.end_frame;
}

static bool has_spill_number(const struct frame_record *record, uint32_t spill)
{
    return (uint16_t)record->spill == (uint16_t)spill;
}

/* Whether the record is of the present spill, and not of a later one under the same number, as a replay
 * makes. */
static bool is_of_this_spill(const struct answerer *answerer, const struct backlog *backlog,
                             const struct frame_record *record)
{
    if (!answerer->has_begun || !has_spill_number(record, answerer->log.spill))
        return false;
    if (backlog->has_frame)
        return (int32_t)(record->number - backlog->last_frame) > 0;
    return answerer->in_spill || record->number >= JOIN_FRAMES;
}

static void take_offered_menu(struct answerer *answerer, const struct frame_record *first)
{
    int64_t offered_ns = answerer->menu_offered_ns;
    if (offered_ns && first->first_arrival_ns > offered_ns &&
        atomic_compare_exchange_strong(&answerer->menu_offered_ns, &offered_ns, 0)) {
        answerer->log.menu_slot = !answerer->log.menu_slot;
        answerer->menu_since_ns = offered_ns;
    }
}

static void begin_spill(struct answerer *answerer, const struct backlog *backlog)
{
    const struct frame_record *record = backlog_oldest(backlog);
    struct spill_log *log = &answerer->log;
    bool resumes = is_of_this_spill(answerer, backlog, record);
    uint32_t owed_from = resumes ? log->end_frame : 0, first = owed_from;
    if (!resumes)
        take_offered_menu(answerer, record);
    log->dead_count = 0;
    if (record->number - owed_from >= (answerer->has_begun ? GAP_FRAMES_MAX : JOIN_FRAMES)) {
        first = record->number & -answerer->config.queues;
        log_dead(log, owed_from, first - 1);
        counter_add(&answerer->counts.frames_skipped, first - owed_from);
    }
    answerer->previous_spill = answerer->has_begun ? log->spill : record->spill;
    log->spill = record->spill;
    log->first_frame = log->end_frame = first;
    log->saw_end = false;
    for (unsigned queue = 0; queue < answerer->config.queues; queue++)
        answerer->backlog[queue].has_frame = false;

    answerer->has_begun = answerer->in_spill = true;
    answerer->leaders_owed = first ? 0 : answerer->config.delay_frames;
    answerer->epoch_ns = record->first_arrival_ns;
    answerer->due_ns = -(double)(record->number - first) * answerer->config.frame_ns;
    answerer->early_ns = 0;
}

static bool is_stale(const struct answerer *answerer, const struct backlog *backlog,
                     const struct frame_record *record)
{
    /* A board that missed the end of burst does not prolong the spill. */
    if (is_of_this_spill(answerer, backlog, record))
        return frames_ahead(answerer, record) < 0 || (answerer->log.saw_end && record->missing_boards);
    return answerer->has_begun && has_spill_number(record, answerer->previous_spill) &&
           !has_spill_number(record, answerer->log.spill) &&
           record->first_arrival_ns - answerer->epoch_ns < answerer->config.deadline_ns;
}

/* The queue's oldest frame that can still be answered. */
static const struct frame_record *oldest_fresh(struct answerer *answerer, struct backlog *backlog)
{
    const struct frame_record *record;
    while ((record = backlog_oldest(backlog)) && is_stale(answerer, backlog, record)) {
        counter_add(&answerer->counts.frames_stale, 1);
        counter_add(&answerer->counts.events_stale, record->shed ? 0 : record->event_count);
        answerer->behind |= answerer->in_spill && ++answerer->stale_run >= STALE_RUN_MAX;
        bool is_ours = is_of_this_spill(answerer, backlog, record);
        if (is_ours && record->ends_burst) {
            answerer->log.saw_end = true;
            answerer_end_spill(answerer);
        }
        backlog_pop(backlog);
        backlog->has_frame = is_ours;
    }
    return record;
}

static bool follows_on(const struct answerer *answerer, const struct backlog *backlog,
                       const struct frame_record *record)
{
    return answerer->in_spill && is_of_this_spill(answerer, backlog, record) &&
           frames_ahead(answerer, record) < GAP_FRAMES_MAX;
}

/* Whether any queue holds a frame of this spill. If none does, *other is the one where another spill shows
 * first. */
static bool survey(struct answerer *answerer, const struct backlog **other)
{
    for (struct backlog *backlog = answerer->backlog; backlog < answerer->backlog + answerer->config.queues;
         backlog++) {
        const struct frame_record *record = oldest_fresh(answerer, backlog);
        if (record && follows_on(answerer, backlog, record))
            return true;
        if (record && (!*other || record->first_arrival_ns < backlog_oldest(*other)->first_arrival_ns))
            *other = backlog;
    }
    return false;
}

/* Overload sheds whole frames, from when work has waited half the deadline until it is down to a quarter. */
static void steer_chokes(struct answerer *answerer, int64_t now_ns)
{
    bool any = false;
    for (struct backlog *backlog = answerer->backlog; backlog < answerer->backlog + answerer->config.queues;
         backlog++) {
        int64_t patience_ns = answerer->config.deadline_ns / (backlog->choked ? 4 : 2);
        bool choked = backlog_advance(backlog, now_ns) > patience_ns || answerer->behind;
        if (choked != backlog->choked)
            FRAME_RING_STORE(backlog->frame_ring->choked, backlog->choked = choked);
        any |= choked;
    }
    if (any != atomic_load_explicit(&answerer->choked, memory_order_relaxed)) {
        counter_add(&answerer->counts.chokes, any);
        atomic_store_explicit(&answerer->choked, any, memory_order_relaxed);
    }
}

/* Follows two early frames at once, as one may be wild; and late ones only as fast as a clock can drift. */
static void advance_clock(struct answerer *answerer, const struct frame_record *record)
{
    if (record) {
        double early_ns = answerer->due_ns - (record->first_arrival_ns - answerer->epoch_ns);
        double agreed_ns = MAX(MIN(early_ns, answerer->early_ns), 0);
        answerer->early_ns = early_ns - agreed_ns;
        answerer->due_ns += answerer->config.frame_ns * clock_tolerance - agreed_ns;
    }
    answerer->due_ns += answerer->config.frame_ns;
}

static size_t answer(struct answerer *answerer, struct backlog *backlog, const struct frame_record *record,
                     int64_t now_ns, uint8_t *payload)
{
    struct spill_log *log = &answerer->log;
    struct mtp_header header = {.frame = log->end_frame++, .source = answerer->config.source};
    uint32_t words[MTP_PRIMITIVES_MAX];
    if (!primitives_of(answerer, backlog, record, words, &header.count))
        log_dead(log, header.frame, header.frame);
    counter_add(&answerer->counts.frames_answered, 1);

    advance_clock(answerer, record);
    answerer->arrival_ns = record ? record->last_arrival_ns : 0;
    if (record) {
        answerer->timed = (struct timed_frame){answerer->config.stages ? backlog : NULL, *record, now_ns};
        log->saw_end = record->ends_burst;
        backlog_pop(backlog);
    }
    if (log->saw_end)
        answerer_end_spill(answerer);
    header.frame += answerer->config.delay_frames;
    return mtp_encode(payload, &header, words, answerer->config.shift_fine);
}

static size_t lead_spill(struct answerer *answerer, uint8_t *payload)
{
    struct mtp_header header = {answerer->config.delay_frames - answerer->leaders_owed--,
                                .source = answerer->config.source};
    answerer->arrival_ns = 0;
    return mtp_encode(payload, &header, NULL, 0);
}

static double waited_ns(const struct answerer *answerer, int64_t now_ns)
{
    return now_ns - answerer->epoch_ns - answerer->due_ns;
}

static size_t answer_when_judged(struct answerer *answerer, struct backlog *backlog,
                                 const struct frame_record *record, int64_t now_ns, uint8_t *payload)
{
    answerer->stale_run = 0;
    answerer->behind &= waited_ns(answerer, now_ns) > answerer->config.deadline_ns / 2.0;
    bool overdue = waited_ns(answerer, now_ns) >= answerer->config.deadline_ns;
    if (!overdue && !backlog_is_judged(backlog, record)) {
        backlog_prefetch(backlog, record);
        return 0;
    }
    counter_add(&answerer->counts.frames_overdue, overdue);
    return answer(answerer, backlog, record, now_ns, payload);
}

/* The frame that is owed is not in its queue, where `seen` is the oldest record: waits, answers it as
 * missing, or moves on to another spill. */
static size_t answer_without_frame(struct answerer *answerer, struct backlog *backlog,
                                   const struct frame_record *seen, int64_t now_ns, uint8_t *payload)
{
    const struct backlog *other = NULL;
    bool holds_more = survey(answerer, &other);
    if (seen != backlog_oldest(backlog))
        return 0; /* it has just come */
    bool may_yet_come = answerer->in_spill && waited_ns(answerer, now_ns) < answerer->config.deadline_ns;
    if (!holds_more && other && (seen || !may_yet_come)) {
        answerer_end_spill(answerer);
        begin_spill(answerer, other);
        return 0;
    }
    if (may_yet_come || !answerer->in_spill)
        return 0;
    if (holds_more || answerer->log.end_frame < answerer->config.spill_frames)
        return answer(answerer, backlog, NULL, now_ns, payload);
    answerer_end_spill(answerer);
    return 0;
}

size_t answerer_poll(struct answerer *answerer, int64_t now_ns, uint8_t payload[MTP_BYTES_MAX])
{
    if (answerer->timed.backlog)
        primitives_note_stages(answerer->config.stages, &answerer->timed);
    answerer->timed.backlog = NULL;
    steer_chokes(answerer, now_ns);
    if (answerer->leaders_owed)
        return lead_spill(answerer, payload);

    struct backlog *backlog = &answerer->backlog[answerer->log.end_frame & (answerer->config.queues - 1)];
    const struct frame_record *record = oldest_fresh(answerer, backlog);
    if (!record || !follows_on(answerer, backlog, record))
        return answer_without_frame(answerer, backlog, record, now_ns, payload);
    if (frames_ahead(answerer, record) > 0)
        return answer(answerer, backlog, NULL, now_ns, payload);
    return answer_when_judged(answerer, backlog, record, now_ns, payload);
}
