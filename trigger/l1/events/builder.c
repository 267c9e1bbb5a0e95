/* A packet whose event number does not fit the burst may be the first of the next burst, or a fault of its
 * sender. It waits in `suspects` until most senders have numbers near it, or its own sender's numbers fit
 * again. */
#include "trigger/l1/events/builder.h"

#include "common/base/error.h"
#include "formats/mep/srb.h"
#include "trigger/l1/events/window.h"

#include <stdlib.h>
#include <string.h>

/* So many packets in a row from below the burst's first number are no mere disorder. */
enum { EARLY_PACKETS_MAX = 128 };

struct suspect {
    int64_t arrival_ns;
    uint8_t bytes[];
};

struct mep_builder {
    struct mep_builder_config config;
    struct books *books;
    struct window window;
    struct mep mep; /* the packet in hand, with its triggers' timestamps */

    /* LEAPING jumps ahead within the burst, RESTARTING begins the next burst, and ENDING ends this one. In
     * those three, every waiting event leaves first. */
    enum { RESTING, BUILDING, LEAPING, RESTARTING, ENDING } state;
    uint32_t next_event; /* the number at which LEAPING or RESTARTING goes on */
    int64_t last_arrival_ns, first_used_ns, last_used_ns;
    bool saw_end;
    struct mep_burst ended;

    struct queue suspects;
    unsigned suspect_count;
    bool settling; /* the suspects are being used, or counted as wild */
    unsigned heard_count, suspected_count;
    struct sender {
        bool heard, ended, suspected, votes;
        unsigned early_packets; /* since it was last acquitted */
        uint32_t suspect_event; /* the event number of its latest suspect */
    } sender[MEP_SOURCES_MAX];
};

struct mep_builder *mep_builder_open(const struct mep_builder_config *config, struct books *books)
{
    struct mep_builder *builder = allocate(1, sizeof(*builder));
    builder->config = *config;
    builder->books = books;
    window_open(&builder->window, config->sources, books, config->window_events, config->window_bytes);
    queue_open(&builder->suspects, config->window_bytes / 4, sizeof(struct suspect) + MEP_BYTES_MAX);
    return builder;
}

void mep_builder_close(struct mep_builder *builder)
{
    if (!builder)
        return;
    window_close(&builder->window);
    queue_close(&builder->suspects);
    free(builder);
}

static unsigned sender_of(const struct mep_builder *builder)
{
    return builder->config.sources->place[builder->mep.source][builder->mep.sub_id] - 1;
}

/* Another host's MEPs may be seen here too, from a mirror port or a capture of all. */
static enum packet_fate fate_by_deal(const struct mep_builder_config *config, const struct mep *mep)
{
    unsigned of_share = 0, of_queue = 0;
    for (const struct mep_fragment *fragment = mep->fragment; fragment < mep->fragment + mep->fragment_count;
         fragment++) {
        of_share += mep_is_of_share(config->deal, fragment->event);
        of_queue += mep_queue(config->deal, fragment->event) == config->queue;
    }
    return !of_share                                       ? PACKET_FOREIGN
           : MIN(of_share, of_queue) < mep->fragment_count ? PACKET_WRONG_QUEUE
                                                           : PACKET_USED;
}

static int take_in_hand(struct mep_builder *builder, const uint8_t *packet, size_t length)
{
    struct mep *mep = &builder->mep;
    int status = mep_decode(packet, length, mep);
    for (unsigned i = 0; !status && mep->source == MEP_SOURCE_STRAW && i < mep->fragment_count; i++)
        mep->fragment[i].timestamp = srb_trigger_timestamp(&mep->fragment[i], &builder->config.straw_timing);
    return status;
}

static enum packet_fate decode(struct mep_builder *builder, const uint8_t *packet, size_t length)
{
    struct mep *mep = &builder->mep;
    if (length < MEP_HEADER_BYTES || mep_length(packet) != length)
        return PACKET_BAD_LENGTH;
    if (take_in_hand(builder, packet, length) || !mep->fragment_count)
        return PACKET_BAD_HEADER;
    if (!builder->config.sources->place[mep->source][mep->sub_id])
        return mep->source == MEP_SOURCE_RICH && mep->sub_id < BOARDS_MAX &&
                       builder->config.masked_rich_boards >> mep->sub_id & 1
                   ? PACKET_FOREIGN
                   : PACKET_UNKNOWN_BOARD;
    return fate_by_deal(&builder->config, mep);
}

/* By the flag, or by the trigger type that TEL62s and straw boards have in their second byte. */
static bool ends_burst(const struct mep_fragment *fragment)
{
    return fragment->ends_burst ||
           ((fragment->source == MEP_SOURCE_RICH || fragment->source == MEP_SOURCE_STRAW) &&
            fragment->length > 1 && fragment->payload[1] == board_trigger_type(L0TP_END_OF_BURST));
}

static void use(struct mep_builder *builder, const uint8_t *packet, size_t length, int64_t now_ns)
{
    struct sender *sender = &builder->sender[sender_of(builder)];
    window_add(&builder->window, packet, length, &builder->mep, sender_of(builder), now_ns);
    builder->first_used_ns = builder->heard_count ? builder->first_used_ns : now_ns;
    builder->last_used_ns = MAX(builder->last_used_ns, now_ns);
    builder->heard_count += !sender->heard;
    sender->heard = true;
    sender->ended |= ends_burst(&builder->mep.fragment[builder->mep.fragment_count - 1]);
    builder->saw_end |= sender->ended;
    counter_add(&builder->books->packets[PACKET_USED], 1);
}

static void begin_burst(struct mep_builder *builder, uint32_t event)
{
    window_begin(&builder->window, event);
    memset(builder->sender, 0, sizeof(builder->sender));
    builder->heard_count = builder->suspected_count = 0;
    builder->saw_end = false;
    builder->state = BUILDING;
}

static void acquit(struct mep_builder *builder, struct sender *sender)
{
    if (!sender->suspected)
        return;
    sender->suspected = sender->votes = false;
    sender->early_packets = 0;
    builder->settling |= !--builder->suspected_count;
}

/* Whether the packet in hand may belong to another burst. A burst that is sent again repeats even the
 * timestamps, so the only sign of it is a repeat of window->first after the burst has moved on or ended. */
static bool is_suspect(const struct mep_builder *builder, enum window_fit fit, const struct sender *sender)
{
    const struct window *window = &builder->window;
    if (fit != FIT_REPEAT)
        return fit == FIT_STRAY || fit == FIT_EARLY || (fit == FIT_MISTIMED && builder->suspected_count);
    int64_t number = window_number(window, builder->mep.fragment[0].event);
    return sender->suspected || (number == window->first &&
                                 (builder->saw_end || window->front > number + builder->mep.fragment_count));
}

static void take_vote(struct mep_builder *builder, uint32_t event)
{
    const struct window *window = &builder->window;
    unsigned votes = 0;
    for (const struct sender *sender = builder->sender;
         sender < builder->sender + builder->config.sources->count; sender++)
        votes += sender->votes &&
                 ((sender->suspect_event - event + window->reach) & MEP_EVENT_MASK) <= 2 * window->reach;
    if (2 * votes <= builder->heard_count)
        return;
    bool goes_on = !builder->saw_end && event > (window->front & MEP_EVENT_MASK) &&
                   window_number(window, event) > window->front;
    builder->state = goes_on ? LEAPING : RESTARTING;
    builder->next_event = event;
}

void mep_builder_add(struct mep_builder *builder, const uint8_t *packet, size_t length, int64_t now_ns)
{
    enum packet_fate fate = decode(builder, packet, length);
    if (fate != PACKET_USED) {
        counter_add(&builder->books->packets[fate], 1);
        return;
    }
    uint32_t event = builder->mep.fragment[0].event;
    if (builder->state == RESTING)
        begin_burst(builder, event);
    builder->last_arrival_ns = now_ns;

    struct sender *sender = &builder->sender[sender_of(builder)];
    enum window_fit fit = window_fit(&builder->window, &builder->mep, sender_of(builder));
    if (!is_suspect(builder, fit, sender)) {
        use(builder, packet, length, now_ns);
        acquit(builder, sender);
        return;
    }
    struct suspect *suspect = queue_reserve(&builder->suspects);
    suspect->arrival_ns = now_ns;
    memcpy(suspect->bytes, packet, length);
    queue_push(&builder->suspects, sizeof(*suspect) + length);
    builder->suspect_count++;
    builder->suspected_count += !sender->suspected;
    sender->suspected = true;
    /* An early packet may only have been overtaken, so it waits for what its sender does next. */
    sender->votes |=
        fit != FIT_EARLY || (sender->heard && (sender->ended || ++sender->early_packets > EARLY_PACKETS_MAX));
    sender->suspect_event = event;
    take_vote(builder, event);
}

/* Uses the oldest suspect, or counts it as wild if it still does not fit. */
static void settle(struct mep_builder *builder)
{
    size_t length;
    const struct suspect *suspect = queue_peek(&builder->suspects, &length);
    length -= sizeof(*suspect);
    take_in_hand(builder, suspect->bytes, length);
    if (window_fit(&builder->window, &builder->mep, sender_of(builder)) == FIT_STRAY)
        counter_add(&builder->books->packets[PACKET_WILD], 1);
    else
        use(builder, suspect->bytes, length, suspect->arrival_ns);
    queue_pop(&builder->suspects);
    if (--builder->suspect_count)
        return;
    for (unsigned i = 0; i < builder->config.sources->count; i++)
        acquit(builder, &builder->sender[i]);
    builder->settling = false;
}

static bool has_waited(const struct mep_builder *builder, int64_t since_ns, int64_t now_ns, int64_t wait_ns)
{
    return builder->config.timeout_ns && now_ns - since_ns >= wait_ns;
}

static bool must_settle(struct mep_builder *builder, int64_t now_ns)
{
    if (!builder->suspect_count || builder->state == LEAPING || builder->state == RESTARTING)
        return false;
    const struct suspect *oldest = queue_peek(&builder->suspects, NULL);
    return builder->settling || builder->state == ENDING || !queue_reserve(&builder->suspects) ||
           has_waited(builder, oldest->arrival_ns, now_ns, builder->config.timeout_ns);
}

static bool must_release(const struct mep_builder *builder, int64_t now_ns)
{
    const struct slot *lowest = window_lowest(&builder->window);
    return lowest &&
           (builder->state != BUILDING ||
            (builder->config.timeout_ns && lowest->fragment_count == builder->config.sources->count) ||
            has_waited(builder, lowest->opened_ns, now_ns, builder->config.timeout_ns));
}

static void end_burst(struct mep_builder *builder)
{
    builder->ended =
        (struct mep_burst){builder->window.first, builder->window.front - 1, builder->first_used_ns,
                           builder->last_used_ns, builder->saw_end,          builder->suspect_count};
    builder->settling = builder->state == RESTARTING;
    if (builder->settling)
        begin_burst(builder, builder->next_event);
    else
        builder->state = RESTING;
}

enum mep_news mep_builder_take(struct mep_builder *builder, int64_t now_ns, struct mep_event *event)
{
    const struct mep_builder_config *config = &builder->config;
    struct window *window = &builder->window;
    if (builder->state == BUILDING &&
        has_waited(builder, builder->last_arrival_ns, now_ns,
                   builder->saw_end ? config->timeout_ns : config->burst_gap_ns))
        builder->state = ENDING;
    while (!window_is_full(window)) {
        if (must_settle(builder, now_ns)) {
            settle(builder);
        } else if (must_release(builder, now_ns)) {
            break;
        } else if (builder->state == LEAPING) {
            window->front = window_number(window, builder->next_event);
            builder->settling = true;
            builder->state = BUILDING;
        } else if (builder->state == RESTARTING || builder->state == ENDING) {
            end_burst(builder);
            return MEP_END_OF_BURST;
        } else {
            return MEP_NOTHING;
        }
    }
    *event = window_release(window);
    return MEP_EVENT;
}

void mep_builder_expect_end(struct mep_builder *builder)
{
    builder->saw_end = true;
}

void mep_builder_flush(struct mep_builder *builder)
{
    if (builder->state == BUILDING)
        builder->state = ENDING;
}

void mep_builder_copy(const struct mep_builder *builder, uint8_t *meps)
{
    window_copy(&builder->window, meps);
}

struct mep_burst mep_builder_burst(const struct mep_builder *builder)
{
    return builder->ended;
}
