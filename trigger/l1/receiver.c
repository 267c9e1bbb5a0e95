/* The receiver: from packets to batches of built events. */
#include "common/base/clock.h"
#include "common/base/prefetch.h"
#include "trigger/l1/farm_state.h"

#include <string.h>

enum { BATCH_WAIT_NS = 5000000 };

/* A file of accepted events lacks the rejected ones, so its bursts get a span in which none counts as
 * absent. */
static const struct mep_burst stored_span = {.saw_end = true};

static void begin_burst(struct farm_receiver *receiver)
{
    struct farm *farm = receiver->farm;
    pthread_mutex_lock(&farm->lock);
    bool is_first = !farm->receivers_in_burst++ || receiver->bursts_begun == farm->bursts_begun;
    if (is_first)
        farm->in_force = farm->newest;
    receiver->settings = farm->in_force;
    /* Set before farm->bursts_begun, or the collector could take the new burst for finished. */
    receiver->bursts_begun = farm->bursts_begun + is_first;
    farm->bursts_begun = receiver->bursts_begun;
    pthread_mutex_unlock(&farm->lock);
    receiver->in_burst = true;
}

static void make_room(const struct farm_receiver *receiver)
{
    const struct farm_config *config = &receiver->farm->config;
    if (config->make_room)
        config->make_room(config->context);
}

static uint64_t batches_under_way(const struct farm_receiver *receiver)
{
    /* Pairs with the release in farm_collect(). */
    return atomic_load_explicit(&receiver->filled, memory_order_relaxed) -
           atomic_load_explicit(&receiver->collected, memory_order_acquire);
}

static void close_batch(struct farm_receiver *receiver)
{
    if (!receiver->filling)
        return;
    receiver->filling = NULL;
    atomic_fetch_add_explicit(&receiver->filled, 1, memory_order_release); /* for claim() */
    make_room(receiver);
}

/* Where the event's MEPs go; or NULL, if it had to be shed. */
static uint8_t *add_event(struct farm_receiver *receiver, struct mep_event event, int64_t now_ns)
{
    const struct farm *farm = receiver->farm;
    if (!receiver->in_burst)
        begin_burst(receiver);
    struct farm_batch *batch = receiver->filling;
    if (batch && (batch->count == BATCH_EVENTS || batch->bytes + event.bytes > farm->batch_bytes))
        close_batch(receiver);
    if (event.bytes > farm->batch_bytes || batches_under_way(receiver) == farm->batch_count) {
        counter_add(&receiver->books.events[MEP_SHED], 1);
        return NULL;
    }
    if (!(batch = receiver->filling)) {
        batch = receiver->filling = &receiver->batches[receiver->filled % farm->batch_count];
        batch->burst = receiver->bursts_begun - 1;
        batch->settings = receiver->settings;
        batch->count = batch->bytes = 0;
        receiver->filling_since_ns = now_ns;
    }
    uint8_t *meps = batch->meps + batch->bytes;
    prefetch_ahead(meps, event.bytes, TO_WRITE);
    event.meps = meps;
    batch->events[batch->count++] = event;
    batch->bytes += event.bytes;
    return meps;
}

/* If the collector is far behind, a later report takes its place: the figures in it are running totals. */
static void send_report(struct farm_receiver *receiver)
{
    struct burst_report *report = receiver->report_waits ? queue_reserve(&receiver->reports) : NULL;
    if (!report)
        return;
    memcpy(report, &receiver->report, sizeof(*report));
    queue_push(&receiver->reports, sizeof(*report));
    receiver->report_waits = false;
    make_room(receiver);
}

static void end_burst(struct farm_receiver *receiver, struct mep_burst span)
{
    close_batch(receiver);
    receiver->report =
        (struct burst_report){receiver->bursts_begun - 1, receiver->settings, span, receiver->filled, {0}};
    books_add(&receiver->report.books, &receiver->books, 1);
    counter_add(&receiver->report.books.packets_in, -(uint64_t)span.packets_held);
    receiver->report_waits = true;
    receiver->in_burst = false;
    pthread_mutex_lock(&receiver->farm->lock);
    receiver->farm->receivers_in_burst--;
    if (span.saw_end)
        receiver->farm->bursts_marked = receiver->bursts_begun;
    pthread_mutex_unlock(&receiver->farm->lock);
    send_report(receiver);
}

static void take_news(struct farm_receiver *receiver, int64_t now_ns)
{
    struct mep_event event;
    uint8_t *meps;
    for (enum mep_news news; (news = mep_builder_take(receiver->builder, now_ns, &event));)
        if (news == MEP_END_OF_BURST)
            end_burst(receiver, mep_builder_burst(receiver->builder));
        else if ((meps = add_event(receiver, event, now_ns)))
            mep_builder_copy(receiver->builder, meps);
}

static void count_lost_datagrams(struct farm_receiver *receiver, bool has_ended)
{
    uint64_t lost = reassembly_take_lost(&receiver->reassembly, has_ended);
    counter_add(&receiver->books.packets_in, lost);
    counter_add(&receiver->books.packets[PACKET_FRAGMENT], lost);
}

/* Timeouts go by `caught_up_ns`, so that no event is given up while its fragments wait in the port. */
static bool take_frame(void *state, const uint8_t *frame, size_t length, int64_t now_ns)
{
    struct farm_receiver *receiver = state;
    struct udp_datagram datagram;
    enum packet_fate fate =
        reassembly_unwrap(&receiver->reassembly, frame, length, receiver->front.ip, &datagram);
    if (fate == PACKET_FRAGMENT) {
        count_lost_datagrams(receiver, false);
        return true;
    }
    counter_add(&receiver->books.packets_in, 1);
    if (fate != PACKET_USED ||
        datagram.to.port - receiver->farm->config.settings->farm.mep_port >= QUEUES_MAX) {
        counter_add(&receiver->books.packets[fate == PACKET_USED ? PACKET_FOREIGN : fate], 1);
        return false;
    }
    mep_builder_add(receiver->builder, datagram.payload, datagram.length, now_ns);
    take_news(receiver, receiver->caught_up_ns);
    return true;
}

static void drain(struct farm_receiver *receiver)
{
    count_lost_datagrams(receiver, true);
    mep_builder_flush(receiver->builder);
    take_news(receiver, receiver->caught_up_ns);
    if (receiver->in_burst) /* of stored events */
        end_burst(receiver, stored_span);
    receiver->stopped = !receiver->report_waits;
}

bool farm_receiver_poll(void *state)
{
    struct farm_receiver *receiver = state;
    const struct farm *farm = receiver->farm;
    send_report(receiver);
    if (atomic_load_explicit(&farm->draining, memory_order_relaxed)) {
        drain(receiver);
        return false;
    }

    int64_t now_ns = clock_ns();
    bool received = front_poll(&receiver->front, PORT_PACKETS_MAX, take_frame, receiver);
    front_send_replies(&receiver->front, receiver->front.queue);
    if (received)
        return true;
    if (receiver->in_burst && farm->bursts_marked == receiver->bursts_begun)
        mep_builder_expect_end(receiver->builder);
    take_news(receiver, receiver->caught_up_ns = now_ns);
    /* Closes a batch that has waited, but not while many are under way: part-filled batches would then use up
     * the free ones, and events would be shed. */
    if (now_ns - receiver->filling_since_ns > BATCH_WAIT_NS &&
        batches_under_way(receiver) <= farm->batch_count / 4)
        close_batch(receiver);
    return false;
}

void farm_offer_frame(struct farm *farm, const uint8_t *frame, size_t length, int64_t now_ns)
{
    take_news(farm->receivers, farm->receivers->caught_up_ns = now_ns);
    take_frame(farm->receivers, frame, length, now_ns);
}

void farm_offer_mep(struct farm *farm, const uint8_t *mep, size_t length)
{
    counter_add(&farm->receivers->books.packets_in, 1);
    mep_builder_add(farm->receivers->builder, mep, length, 0);
    take_news(farm->receivers, 0);
}

void farm_end_stored_burst(struct farm *farm)
{
    if (farm->receivers->in_burst)
        end_burst(farm->receivers, stored_span);
}

/* A stored event may have been mistimed only by the settings of its run. */
static void time_anew(const struct farm *farm, struct mep_event *event)
{
    struct straw_timing timing = straw_timing_of(&farm->config.settings->straws);
    struct mep_fragment fragments[MEP_FRAGMENTS_MAX];
    mep_event_fragments(event, fragments);
    uint32_t timestamp = srb_trigger_timestamp(fragments, &timing);
    for (unsigned i = 1; i < event->fragment_count; i++)
        if (srb_trigger_timestamp(&fragments[i], &timing) != timestamp)
            return;
    event->timestamp = timestamp;
    event->fate = MEP_ACCEPTED;
}

void farm_offer_event(struct farm *farm, const struct mep_event *stored)
{
    struct farm_receiver *receiver = farm->receivers;
    struct mep_event event = *stored;
    event.lines = 0;
    if (event.fate == MEP_MISTIMED)
        time_anew(farm, &event);
    else if (event.fate != MEP_INCOMPLETE)
        event.fate = MEP_ACCEPTED;
    counter_add(&receiver->books.events_in, 1);
    uint8_t *meps = add_event(receiver, event, 0);
    if (meps)
        memcpy(meps, stored->meps, stored->bytes);
}
