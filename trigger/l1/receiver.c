/* The receiver: from packets to batches of built events. */
#include "common/base/clock.h"
#include "common/base/prefetch.h"
#include "trigger/l1/farm_state.h"

#include <string.h>

enum { BATCH_WAIT_NS = 5000000 };

/* The events that a stored burst lacks are no loss. */
static const struct mep_burst stored_span = {.saw_end = true};

static void begin_burst(struct lane *lane)
{
    struct farm *farm = lane->farm;
    pthread_mutex_lock(&farm->lock);
    bool is_first = !farm->lanes_in_burst++ || lane->bursts_begun == farm->bursts_begun;
    if (is_first)
        farm->in_force = farm->newest;
    lane->settings = farm->in_force;
    lane->bursts_begun = farm->bursts_begun + is_first; /* first, or the collector would pass the burst by */
    farm->bursts_begun = lane->bursts_begun;
    pthread_mutex_unlock(&farm->lock);
    lane->in_burst = true;
}

static void make_room(const struct lane *lane)
{
    const struct farm_config *config = &lane->farm->config;
    if (config->make_room)
        config->make_room(config->context);
}

static uint64_t batches_under_way(const struct lane *lane)
{
    /* Pairs with the release in farm_collect(). */
    return atomic_load_explicit(&lane->filled, memory_order_relaxed) -
           atomic_load_explicit(&lane->collected, memory_order_acquire);
}

static void close_batch(struct lane *lane)
{
    if (!lane->filling)
        return;
    lane->filling = NULL;
    atomic_fetch_add_explicit(&lane->filled, 1, memory_order_release); /* for claim() */
    make_room(lane);
}

/* Where the event's MEPs go; or NULL, if it had to be shed. */
static uint8_t *add_event(struct lane *lane, struct mep_event event, int64_t now_ns)
{
    const struct farm *farm = lane->farm;
    if (!lane->in_burst)
        begin_burst(lane);
    struct farm_batch *batch = lane->filling;
    if (batch && (batch->count == BATCH_EVENTS || batch->bytes + event.bytes > farm->batch_bytes))
        close_batch(lane);
    if (event.bytes > farm->batch_bytes || batches_under_way(lane) == farm->batch_count) {
        counter_add(&lane->books.events[MEP_SHED], 1);
        return NULL;
    }
    if (!(batch = lane->filling)) {
        batch = lane->filling = &lane->batches[lane->filled % farm->batch_count];
        batch->burst = lane->bursts_begun - 1;
        batch->settings = lane->settings;
        batch->count = batch->bytes = 0;
        lane->filling_since_ns = now_ns;
    }
    uint8_t *meps = batch->meps + batch->bytes;
    prefetch_ahead(meps, event.bytes, TO_WRITE);
    event.burst = batch->burst;
    event.meps = meps;
    batch->events[batch->count++] = event;
    batch->bytes += event.bytes;
    return meps;
}

/* If the collector is far behind, a later report takes its place: the figures in it are running totals. */
static void send_report(struct lane *lane)
{
    struct burst_report *report = lane->report_waits ? queue_reserve(&lane->reports) : NULL;
    if (!report)
        return;
    memcpy(report, &lane->report, sizeof(*report));
    queue_push(&lane->reports, sizeof(*report));
    lane->report_waits = false;
    make_room(lane);
}

static void end_burst(struct lane *lane, struct mep_burst span)
{
    close_batch(lane);
    lane->report = (struct burst_report){lane->bursts_begun - 1, lane->settings, span, lane->filled, {0}};
    books_add(&lane->report.books, &lane->books, 1);
    counter_add(&lane->report.books.packets_in, -(uint64_t)span.packets_held);
    lane->report_waits = true;
    lane->in_burst = false;
    pthread_mutex_lock(&lane->farm->lock);
    lane->farm->lanes_in_burst--;
    if (span.saw_end)
        lane->farm->bursts_marked = lane->bursts_begun;
    pthread_mutex_unlock(&lane->farm->lock);
    send_report(lane);
}

static void take_news(struct lane *lane, int64_t now_ns)
{
    struct mep_event event;
    uint8_t *meps;
    for (enum mep_news news; (news = mep_builder_take(lane->builder, now_ns, &event));)
        if (news == MEP_END_OF_BURST)
            end_burst(lane, mep_builder_burst(lane->builder));
        else if ((meps = add_event(lane, event, now_ns)))
            mep_builder_copy(lane->builder, meps);
}

/* Timeouts go by `caught_up_ns`, so that no event is given up while its fragments wait in the port. */
static bool take_frame(void *state, const uint8_t *frame, size_t length, int64_t now_ns)
{
    struct lane *lane = state;
    struct udp_datagram datagram;
    enum packet_fate fate = packet_unwrap(frame, length, lane->front.ip, &datagram);
    counter_add(&lane->books.packets_in, 1);
    if (fate != PACKET_USED || datagram.to.port - lane->farm->config.settings->farm.mep_port >= QUEUES_MAX) {
        counter_add(&lane->books.packets[fate == PACKET_USED ? PACKET_FOREIGN : fate], 1);
        return false;
    }
    mep_builder_add(lane->builder, datagram.payload, datagram.length, now_ns);
    take_news(lane, lane->caught_up_ns);
    return true;
}

static void drain(struct lane *lane)
{
    mep_builder_flush(lane->builder);
    take_news(lane, lane->caught_up_ns);
    if (lane->in_burst) /* of stored events */
        end_burst(lane, stored_span);
    lane->stopped = !lane->report_waits;
}

bool farm_receiver_poll(void *state)
{
    struct lane *lane = state;
    const struct farm *farm = lane->farm;
    send_report(lane);
    if (atomic_load_explicit(&farm->draining, memory_order_relaxed)) {
        drain(lane);
        return false;
    }

    int64_t now_ns = clock_ns();
    bool received = front_poll(&lane->front, PORT_BURST_MAX, take_frame, lane);
    front_send_replies(&lane->front, lane->front.queue);
    if (received)
        return true;
    if (lane->in_burst && farm->bursts_marked == lane->bursts_begun)
        mep_builder_expect_end(lane->builder);
    take_news(lane, lane->caught_up_ns = now_ns);
    /* Under a backlog, half-empty batches would use up the ring. */
    if (now_ns - lane->filling_since_ns > BATCH_WAIT_NS && batches_under_way(lane) <= farm->batch_count / 4)
        close_batch(lane);
    return false;
}

void farm_offer_frame(struct farm *farm, const uint8_t *frame, size_t length, int64_t now_ns)
{
    take_news(farm->lanes, farm->lanes->caught_up_ns = now_ns);
    take_frame(farm->lanes, frame, length, now_ns);
}

void farm_offer_mep(struct farm *farm, const uint8_t *mep, size_t length)
{
    counter_add(&farm->lanes->books.packets_in, 1);
    mep_builder_add(farm->lanes->builder, mep, length, 0);
    take_news(farm->lanes, 0);
}

void farm_offer_event(struct farm *farm, const struct mep_event *stored)
{
    struct lane *lane = farm->lanes;
    if (lane->in_burst && stored->burst != lane->offered_burst)
        end_burst(lane, stored_span);
    lane->offered_burst = stored->burst;

    struct mep_event event = *stored;
    event.lines = 0;
    if (event.fate != MEP_INCOMPLETE && event.fate != MEP_MISTIMED)
        event.fate = MEP_ACCEPTED;
    counter_add(&lane->books.events_in, 1);
    uint8_t *meps = add_event(lane, event, 0);
    if (meps)
        memcpy(meps, stored->meps, stored->bytes);
}
