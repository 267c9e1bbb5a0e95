#include "trigger/l0/answerer.h"

#include "trigger/l0/primitives.h"

/* So many unjudged primitives beyond the L0 budget raise choke. One lost packet does not, even at 40 MHz. */
enum { FLOOD_EVENTS = 512 };

void answerer_open(struct answerer *answerer, const struct answerer_config *config)
{
    *answerer = (struct answerer){.config = *config, .menu_since_ns = INT64_MIN};
    answerer->stream = (struct stream){
        config->stream, &answerer->counts,
        .clock = {.frame_ns = config->stream.frame_ns, .deadline_ns = config->stream.deadline_ns}};
    for (unsigned queue = 0; queue < config->stream.queues; queue++)
        answerer->stream.backlog[queue].frame_ring = config->frame_rings[queue];
}

bool answerer_is_drained(const struct answerer *answerer)
{
    for (unsigned queue = 0; queue < answerer->stream.config.queues; queue++)
        if (backlog_oldest(&answerer->stream.backlog[queue]))
            return false;
    return true;
}

/* `first` is NULL where the menu is to stay. */
static void begin_spill(struct answerer *answerer, const struct frame_record *first)
{
    struct spill_log *log = &answerer->stream.log;
    int64_t offered_ns = answerer->menu_offered_ns;
    if (offered_ns)
        answerer->menu_spill = answerer->spills_ended;
    if (first && offered_ns && first->first_arrival_ns > offered_ns &&
        atomic_compare_exchange_strong(&answerer->menu_offered_ns, &offered_ns, 0)) {
        log->menu_slot = !log->menu_slot;
        answerer->menu_since_ns = offered_ns;
    }
    answerer->spills_begun = answerer->spills_ended + 1;
}

/* Overload sheds whole frames, from when work has waited half the deadline until it is down to a quarter. A
 * flood of unjudged primitives raises choke too, but sheds nothing. */
static void steer_chokes(struct answerer *answerer, int64_t now_ns)
{
    struct stream *stream = &answerer->stream;
    if (!stream_in_spill(stream))
        answerer->flood_events = 0;
    bool any = answerer->is_flooding = answerer->flood_events > (answerer->is_flooding ? 0 : FLOOD_EVENTS);
    for (struct backlog *backlog = stream->backlog; backlog < stream->backlog + stream->config.queues;
         backlog++) {
        int64_t patience_ns = stream->config.deadline_ns / (backlog->choked ? 4 : 2);
        bool choked = backlog_advance(backlog, now_ns) > patience_ns || stream->state == STREAM_BEHIND;
        if (choked != backlog->choked)
            FRAME_RING_STORE(backlog->frame_ring->choked, backlog->choked = choked);
        any |= choked;
    }
    if (any != atomic_load_explicit(&answerer->choked, memory_order_relaxed)) {
        counter_add(&answerer->counts.chokes, any);
        atomic_store_explicit(&answerer->choked, any, memory_order_relaxed);
    }
}

static size_t answer(struct answerer *answerer, struct stream_turn turn, int64_t now_ns, uint8_t *payload)
{
    struct spill_log *log = &answerer->stream.log;
    struct mtp_header header = {.frame = log->end_frame, .source = answerer->config.source};
    uint32_t words[MTP_PRIMITIVES_MAX];
    struct frame_outcome outcome = primitives_of(answerer, turn.backlog, turn.record, words);
    header.count = outcome.count;
    if (outcome.is_dead)
        frame_ranges_add(&log->dead, header.frame, header.frame);
    double flood_events = answerer->flood_events + outcome.unjudged - L0_BUDGET_HZ * FRAME_NS / NS_PER_S;
    answerer->flood_events = MIN(MAX(flood_events, 0), FLOOD_EVENTS + 1);
    counter_add(&answerer->counts.frames_answered, 1);

    answerer->arrival_ns = turn.record ? turn.record->last_arrival_ns : 0;
    if (turn.record && answerer->config.stages)
        answerer->timed = (struct timed_frame){turn.backlog, *turn.record, now_ns};
    stream_answered(&answerer->stream, turn, now_ns);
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

size_t answerer_poll(struct answerer *answerer, int64_t now_ns, uint8_t payload[MTP_BYTES_MAX])
{
    if (answerer->timed.backlog)
        primitives_note_stages(answerer->config.stages, &answerer->timed);
    answerer->timed.backlog = NULL;
    steer_chokes(answerer, now_ns);
    if (answerer->leaders_owed)
        return lead_spill(answerer, payload);

    struct stream_turn turn = stream_next(&answerer->stream, now_ns);
    if (turn.kind == TURN_BEGIN)
        answerer->leaders_owed = answerer->stream.log.first_frame ? 0 : answerer->config.delay_frames;
    if (turn.kind == TURN_BEGIN || turn.kind == TURN_RESUME ||
        (turn.kind != TURN_WAIT && stream_cut(&answerer->stream, now_ns)))
        begin_spill(answerer, turn.kind == TURN_RESUME ? NULL : turn.record);
    if (turn.kind != TURN_FRAME)
        return turn.kind == TURN_MISSING ? answer(answerer, turn, now_ns, payload) : 0;

    bool overdue = stream_is_overdue(&answerer->stream, now_ns);
    if (!overdue && !backlog_is_judged(turn.backlog, turn.record)) {
        backlog_prefetch(turn.backlog, turn.record);
        return 0;
    }
    counter_add(&answerer->counts.frames_overdue, overdue);
    return answer(answerer, turn, now_ns, payload);
}
