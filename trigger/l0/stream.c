#include "trigger/l0/stream.h"

#include <math.h>

enum {
    /* A frame number below this is a spill's start. */
    START_FRAMES = 64,
    /* We owe an answer for every frame, but the L0TP is better served by none than by a longer, late run of
       them. */
    GAP_FRAMES_MAX = 4096,
    /* So many frames in a row bear out a position that does not follow on: a spill's start or end, and any
       other. */
    CONFIRMING_FRAMES = 8,
    OVERTURNING_FRAMES = 32,
    RESTART_SILENCE_FRAMES = 256,
};

/* An answer that leaves so many deadlines after its frame's true time has missed the L0TP: 800 us by default.
 */
static const double budget_deadlines = 1.6;

/* How a frame stands to the stream. */
enum standing {
    OURS,     /* owed now or later */
    STALE,    /* new, but answered already */
    STRANGER, /* of another spill, a repeat, or sooner than the clock allows: wild, or the first sign of a
                 change */
};

static int32_t frames_ahead(const struct stream *stream, const struct frame_record *record)
{
    return record->number - stream->log.end_frame;
}

static struct queue_front *front_of(struct stream *stream, const struct frame_record *record)
{
    return &stream->front[record->number & (stream->config.queues - 1)];
}

static bool is_too_early(const struct stream *stream, const struct frame_record *record)
{
    return beam_clock_late_ns(&stream->clock, frames_ahead(stream, record), record->first_arrival_ns) <
           -stream->config.deadline_ns / 2.0;
}

static enum standing standing_of(struct stream *stream, const struct frame_record *record)
{
    if (stream->state == STREAM_WAITING || record->spill != stream->log.spill)
        return STRANGER;
    const struct queue_front *front = front_of(stream, record);
    int32_t ahead = frames_ahead(stream, record);
    if (ahead < 0) {
        bool may_begin = stream->state == STREAM_BETWEEN && record->number < START_FRAMES;
        return (int32_t)(record->number - front->unseen) >= 0 && !may_begin ? STALE : STRANGER;
    }
    bool follows_on = record->number - front->next < stream->config.queues;
    /* A few boards that lead are no sign of a leap. */
    bool is_plausible = ahead < GAP_FRAMES_MAX &&
                        (!is_too_early(stream, record) || (record->outvoted && ahead < START_FRAMES));
    return stream_in_spill(stream) && (follows_on || is_plausible) ? OURS : STRANGER;
}

void stream_end_spill(struct stream *stream)
{
    if (!stream_in_spill(stream))
        return;
    counter_add(&stream->books->bursts_cut, !stream->log.saw_end && !stream->config.is_continuous);
    stream->state = STREAM_BETWEEN;
    stream->config.spill_ended(stream->config.context, &stream->log);
}

bool stream_cut(struct stream *stream, int64_t now_ns)
{
    struct spill_log *log = &stream->log;
    if (!stream->config.is_continuous || log->end_frame - log->first_frame < stream->config.spill_frames)
        return false;
    stream->config.spill_ended(stream->config.context, log);
    log->dead.count = log->suspect.count = 0;
    log->first_frame = log->end_frame;
    log->began_ns = log->ended_ns = now_ns;
    return true;
}

static void expect_from(struct stream *stream, uint32_t frame)
{
    for (unsigned queue = 0; queue < stream->config.queues; queue++)
        stream->front[queue] = (struct queue_front){frame, frame, .doubted_from = frame - 1};
}

static void list_suspects(struct stream *stream, uint32_t first, uint32_t last)
{
    counter_add(&stream->books->frames_suspect, frame_ranges_add(&stream->log.suspect, first, last));
}

/* Every frame of an unsound board carries the same doubt, in case one of them is lost. It counts once. */
static void take_doubt(struct stream *stream, const struct frame_record *record)
{
    const struct spill_log *log = &stream->log;
    uint32_t first = record->number - MIN(record->doubts_frames, record->number - stream->begun_frame);
    bool is_known = record->unsound_boards && first == front_of(stream, record)->doubted_from;
    if (!is_known && (int32_t)(log->end_frame - first) > 0)
        list_suspects(stream, first, log->end_frame - (record->number != log->end_frame));
    if (record->unsound_boards)
        front_of(stream, record)->doubted_from = first;
}

/* Learns from a frame of this spill. */
static void observe(struct stream *stream, const struct frame_record *record)
{
    struct queue_front *front = front_of(stream, record);
    if (record->doubts_frames && stream_in_spill(stream))
        take_doubt(stream, record);
    front->next = record->number + 1;
    if (record->outvoted)
        return;
    front->unseen = front->next;
    if (stream_in_spill(stream) &&
        beam_clock_observe(&stream->clock, record->number, frames_ahead(stream, record),
                           record->first_arrival_ns)) {
        stream->state = STREAM_RUNNING;
        stream->stale_run = 0;
    }
}

static void discard(struct stream *stream, struct backlog *backlog)
{
    const struct frame_record *record = backlog_oldest(backlog);
    counter_add(&stream->books->frames_stale, 1);
    counter_add(&stream->books->events_stale, record->shed ? 0 : record->event_count);
    backlog_pop(backlog);
}

static void take_stale(struct stream *stream, struct backlog *backlog)
{
    struct frame_record record = *backlog_oldest(backlog);
    discard(stream, backlog);
    if (stream_in_spill(stream) && ++stream->stale_run >= STALE_RUN_MAX)
        stream->state = STREAM_BEHIND;
    observe(stream, &record);
    if (record.ends_burst && stream_in_spill(stream) && !(record.outvoted && stream->clock.is_firm)) {
        stream->log.saw_end = true;
        stream_end_spill(stream);
    }
}

enum support { UNCONFIRMED, CONFIRMED, CONTRADICTED };

/* What the frames behind a stranger in its queue say of it. */
static enum support support_of(struct stream *stream, const struct backlog *backlog)
{
    const struct frame_record *first = backlog_oldest(backlog), *last = first, *record;
    unsigned count = 1;
    bool is_overtaken = false;
    for (unsigned i = 1; (record = backlog_after_oldest(backlog, i)); i++) {
        bool follows_on = record->spill == last->spill && record->number - last->number - 1 < START_FRAMES;
        enum standing standing = standing_of(stream, record);
        bool is_as_strong = record->outvoted <= first->outvoted;
        if (is_as_strong && (standing == OURS || (standing == STALE && !follows_on)))
            return CONTRADICTED;
        is_overtaken |= is_as_strong && !follows_on;
        if (follows_on && is_as_strong && !is_overtaken) {
            last = record;
            count++;
        }
    }
    bool is_expected = last->ends_burst || (!stream_in_spill(stream) && first->number < START_FRAMES);
    unsigned needed = is_expected ? CONFIRMING_FRAMES : OVERTURNING_FRAMES;
    return count > 1 && count * stream->config.queues >= needed ? CONFIRMED
           : is_overtaken                                       ? CONTRADICTED
                                                                : UNCONFIRMED;
}

/* Whether nothing speaks against following it at once: most boards begin a spill while none is running. Under
 * the number of the present spill, that takes a long silence. */
static bool opens_spill(const struct stream *stream, const struct frame_record *record)
{
    bool may_go_on = stream_in_spill(stream) && record->spill == stream->log.spill &&
                     (int32_t)(stream->log.end_frame - stream->front[0].unseen) < RESTART_SILENCE_FRAMES;
    bool is_first = record->number < stream->config.queues ||
                    (stream->config.is_continuous && stream->state == STREAM_WAITING);
    return !record->outvoted && is_first && stream->state != STREAM_RUNNING && !may_go_on;
}

/* The queue's oldest frame, once the stale and the wild ones have gone; or NULL. */
static const struct frame_record *oldest_fresh(struct stream *stream, struct backlog *backlog,
                                               enum standing *standing)
{
    const struct frame_record *record;
    while ((record = backlog_oldest(backlog)) && (*standing = standing_of(stream, record)) != OURS)
        if (*standing == STALE)
            take_stale(stream, backlog);
        else if (!opens_spill(stream, record) && support_of(stream, backlog) == CONTRADICTED)
            discard(stream, backlog);
        else
            break;
    return record;
}

static struct stream_turn begin_spill(struct stream *stream, struct backlog *backlog, bool resumes)
{
    const struct frame_record *record = backlog_oldest(backlog);
    struct spill_log *log = &stream->log;
    stream_end_spill(stream);
    uint32_t owed_from = resumes                        ? log->end_frame
                         : stream->config.is_continuous ? record->number
                                                        : 0,
             first = owed_from;
    log->dead.count = log->suspect.count = 0;
    if (record->number - owed_from >= (stream->state == STREAM_WAITING ? START_FRAMES : GAP_FRAMES_MAX)) {
        first = record->number & -stream->config.queues;
        counter_add(&stream->books->frames_skipped, frame_ranges_add(&log->dead, owed_from, first - 1));
    }
    log->spill = record->spill;
    stream->begun_frame = log->first_frame = log->end_frame = first;
    log->began_ns = log->ended_ns = record->first_arrival_ns;
    log->saw_end = false;
    expect_from(stream, first);
    beam_clock_start(&stream->clock, frames_ahead(stream, record), record->first_arrival_ns,
                     !record->outvoted);
    stream->state = STREAM_RUNNING;
    stream->stale_run = 0;
    return (struct stream_turn){resumes ? TURN_RESUME : TURN_BEGIN, backlog, record};
}

/* Within a spill only a number near 0 begins another, so that the MTPs' numbers do not restart for less. */
static struct stream_turn follow(struct stream *stream, struct backlog *backlog)
{
    const struct frame_record *record = backlog_oldest(backlog);
    int32_t ahead = frames_ahead(stream, record);
    bool same_spill = stream->state != STREAM_WAITING && record->spill == stream->log.spill;
    double late_ns = beam_clock_late_ns(&stream->clock, ahead, record->first_arrival_ns);
    bool keeps_time = fabs(late_ns) < stream->config.deadline_ns / 2.0;
    bool restarts = record->number < (same_spill ? CONFIRMING_FRAMES : START_FRAMES) && !keeps_time;
    if (!stream_in_spill(stream) || restarts || !(same_spill || keeps_time) || ahead >= GAP_FRAMES_MAX)
        return begin_spill(stream, backlog, same_spill && ahead >= 0);

    stream->log.spill = record->spill;
    if (ahead < 0) /* the stream has gone back: its frames are stale until they reach the owed one */
        expect_from(stream, record->number & -stream->config.queues);
    else if (is_too_early(stream, record))
        beam_clock_step(&stream->clock, ahead, record->first_arrival_ns);
    return (struct stream_turn){TURN_WAIT, NULL, NULL};
}

/* A few boards can begin a spill, but can neither move one nor go on after its end. */
static bool may_lead(const struct stream *stream, const struct frame_record *record)
{
    bool same_spill = record->spill == stream->log.spill;
    if (!record->outvoted || stream->state == STREAM_WAITING)
        return true;
    if (stream_in_spill(stream))
        return record->number < START_FRAMES && (!same_spill || !stream->clock.is_firm);
    return record->number < START_FRAMES ||
           (same_spill && !stream->log.saw_end && frames_ahead(stream, record) >= 0);
}

/* In a spill, the stream as it was gets until the stranger's own deadline to come back. */
static struct stream_turn judge_stranger(struct stream *stream, struct backlog *backlog, int64_t now_ns)
{
    const struct frame_record *record = backlog_oldest(backlog);
    bool is_ripe =
        now_ns - record->first_arrival_ns >= stream->config.deadline_ns - 2 * stream->config.frame_ns;
    bool is_confirmed = support_of(stream, backlog) == CONFIRMED ||
                        (is_ripe && stream->state == STREAM_WAITING && !record->outvoted);
    if (opens_spill(stream, record))
        return begin_spill(stream, backlog, false);
    if (is_confirmed && may_lead(stream, record) && (is_ripe || !stream_in_spill(stream)))
        return follow(stream, backlog);
    /* The rest of a run that has just been published may still be on its way. */
    if (is_ripe && now_ns - record->built_ns > stream->config.deadline_ns / 8)
        discard(stream, backlog);
    return (struct stream_turn){TURN_WAIT, NULL, NULL};
}

/* The owed frame is not in its queue, `owed`. */
static struct stream_turn go_without(struct stream *stream, struct backlog *owed, int64_t now_ns)
{
    const struct stream_turn wait = {TURN_WAIT, NULL, NULL};
    struct backlog *stranger = NULL;
    bool holds_ours = false;
    for (struct backlog *backlog = stream->backlog; backlog < stream->backlog + stream->config.queues;
         backlog++) {
        enum standing standing;
        const struct frame_record *record = oldest_fresh(stream, backlog, &standing);
        if (record && standing == OURS && backlog == owed)
            return wait; /* it has just come */
        holds_ours |= record && standing == OURS;
        if (record && standing == STRANGER &&
            (!stranger || record->first_arrival_ns < backlog_oldest(stranger)->first_arrival_ns))
            stranger = backlog;
    }
    if (stranger && !holds_ours) {
        const struct frame_record *record = backlog_oldest(stranger);
        struct stream_turn turn = judge_stranger(stream, stranger, now_ns);
        if (turn.kind != TURN_WAIT ||
            (record == backlog_oldest(stranger) && standing_of(stream, record) != STRANGER))
            return turn;
    } else if (stranger &&
               now_ns - backlog_oldest(stranger)->first_arrival_ns > 2 * stream->config.deadline_ns) {
        discard(stream, stranger); /* the other queues outvote it */
    }
    if (!stream_in_spill(stream) || !stream_is_overdue(stream, now_ns))
        return wait;
    uint32_t frames = stream->log.end_frame - (stream->config.is_continuous ? stream->front[0].next : 0);
    if (!holds_ours && frames >= stream->config.spill_frames && !stranger) {
        stream_end_spill(stream);
        return wait;
    }
    if (!holds_ours && stream->state == STREAM_RUNNING)
        stream->state = STREAM_SILENT;
    return (struct stream_turn){TURN_MISSING, owed, NULL};
}

struct stream_turn stream_next(struct stream *stream, int64_t now_ns)
{
    struct backlog *backlog = &stream->backlog[stream->log.end_frame & (stream->config.queues - 1)];
    enum standing standing;
    const struct frame_record *record = oldest_fresh(stream, backlog, &standing);
    if (!record || standing != OURS)
        return go_without(stream, backlog, now_ns);
    if (frames_ahead(stream, record) > 0)
        return (struct stream_turn){TURN_MISSING, backlog, NULL};
    stream->stale_run = 0;
    if (stream->state != STREAM_BEHIND ||
        beam_clock_late_ns(&stream->clock, 0, now_ns) < stream->config.deadline_ns / 2.0)
        stream->state = STREAM_RUNNING;
    return (struct stream_turn){TURN_FRAME, backlog, record};
}

/* Whether the owed frame's answer is too late for the L0TP, or its frame numbers have leapt ahead of the
 * clock. */
static bool is_out_of_time(const struct beam_clock *clock, int64_t now_ns)
{
    double age_ns = beam_clock_late_ns(clock, 0, now_ns) + clock->slip_ns + 2 * clock->frame_ns;
    return age_ns > budget_deadlines * clock->deadline_ns || clock->slip_ns < -clock->deadline_ns / 4.0;
}

void stream_answered(struct stream *stream, struct stream_turn turn, int64_t now_ns)
{
    if (turn.record) {
        observe(stream, turn.record);
        if (is_out_of_time(&stream->clock, now_ns))
            list_suspects(stream, turn.record->number, turn.record->number);
        /* So soon, most boards may yet be about to begin. */
        stream->log.saw_end =
            turn.record->ends_burst && !(turn.record->outvoted && turn.record->number < START_FRAMES);
        backlog_pop(turn.backlog);
    }
    stream->log.end_frame++;
    stream->log.ended_ns = now_ns;
    stream->clock.due_ns += stream->config.frame_ns;
    if (stream->log.saw_end)
        stream_end_spill(stream);
}
