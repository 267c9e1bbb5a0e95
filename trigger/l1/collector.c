/* The collector takes every queue's batches of one burst before any of the next. */
#include "trigger/l1/farm_state.h"

#include <string.h>

/* The oldest that has been filled, or NULL. */
static struct farm_batch *oldest_batch(const struct farm *farm, const struct farm_receiver *receiver)
{
    return receiver->collected < receiver->filled
               ? &receiver->batches[receiver->collected % farm->batch_count]
               : NULL;
}

static void take_back(struct farm *farm)
{
    if (!farm->lent)
        return;
    oldest_batch(farm, farm->lent)->judged = false;
    atomic_fetch_add_explicit(&farm->lent->collected, 1, memory_order_release); /* for batches_under_way() */
    farm->lent = NULL;
}

static void count_events(struct farm *farm, const struct farm_batch *batch)
{
    struct books *books = &farm->books;
    geometry_fit_add(&farm->fit, &batch->fit);
    counter_add(&books->hits_unmapped, batch->fit.unmapped_hits);
    counter_add(&books->straw_hits_unmapped, batch->unmapped_straw_hits);
    counter_add(&books->fragments_flagged, batch->flagged_fragments);
    for (const struct mep_event *event = batch->events; event < batch->events + batch->count; event++) {
        counter_add(&books->events[event->fate], 1);
        for (unsigned lines = event->lines; lines; lines &= lines - 1)
            counter_add(&books->lines[__builtin_ctz(lines)], 1);
    }
}

const struct farm_batch *farm_collect(struct farm *farm)
{
    take_back(farm);
    for (unsigned i = 0; i < farm->queues; i++) {
        struct farm_receiver *receiver = &farm->receivers[farm->next_receiver++ % farm->queues];
        const struct farm_batch *batch = oldest_batch(farm, receiver);
        if (batch && batch->burst <= farm->burst &&
            atomic_load_explicit(&batch->judged, memory_order_acquire)) {
            count_events(farm, batch);
            farm->lent = receiver;
            return batch;
        }
    }
    return NULL;
}

static void merge_report(struct farm *farm, struct farm_receiver *receiver, const struct burst_report *share)
{
    struct farm_burst *report = &farm->report;
    if (!farm->has_report)
        *report =
            (struct farm_burst){.first_event = INT64_MAX, .last_event = INT64_MIN, .first_ns = INT64_MAX};
    farm->has_report = true;
    report->burst = share->burst;
    report->settings = share->settings;
    report->first_event = MIN(report->first_event, share->span.first_event);
    report->last_event = MAX(report->last_event, share->span.last_event);
    report->first_ns = MIN(report->first_ns, share->span.first_ns);
    report->last_ns = MAX(report->last_ns, share->span.last_ns);
    report->saw_end |= share->span.saw_end;
    receiver->bursts_ended = share->burst + 1;
    memcpy(&receiver->reported, &share->books, sizeof(receiver->reported));
}

/* Merges the receiver's reports that are due. True if it has nothing more of farm->burst. */
static bool is_done(struct farm *farm, struct farm_receiver *receiver)
{
    uint32_t begun = receiver->bursts_begun; /* read first: a burst's report is sent before the next begins */
    const struct burst_report *report;
    for (; (report = queue_peek(&receiver->reports, NULL)) && report->burst <= farm->burst &&
           report->batches <= receiver->collected;
         queue_pop(&receiver->reports))
        merge_report(farm, receiver, report);
    return report ? report->burst > farm->burst : receiver->bursts_ended >= begun || begun > farm->burst + 1;
}

static void count_drops(struct farm *farm)
{
    struct port_losses losses = ports_losses(farm->config.ports, farm->config.port_count);
    farm->books.port_drops = losses.drops;
    farm->books.port_errors = losses.errors;
}

/* Senders may number events from 0 or from 1. */
static bool lacks_start(const struct farm *farm, const struct farm_burst *burst)
{
    return mep_share_events(farm->deal, 1, burst->first_event - 1);
}

/* Only one of several hosts gets the mark, so for them `join` must tell. */
static bool lacks_end(const struct farm *farm, const struct farm_burst *burst)
{
    return !burst->saw_end && farm->deal.shares < 2;
}

/* A live run may be started and stopped inside a burst, and loses nothing of what it is sent meanwhile. */
static bool is_cut_by_run(const struct farm *farm, const struct farm_burst *burst)
{
    bool ends_run = farm->draining && burst->burst + 1 == farm->bursts_begun;
    return farm->config.port_count &&
           (!lacks_start(farm, burst) || (!burst->burst && !farm->config.earlier->events_in)) &&
           (!lacks_end(farm, burst) || (ends_run && !farm->goes_on));
}

bool farm_next_burst(struct farm *farm, struct farm_burst *burst)
{
    take_back(farm);
    bool has_begun = farm->burst < farm->bursts_begun, done = true;
    /* Twice, as one that had nothing of the burst may have joined it just before the others left. */
    for (unsigned turn = 0; turn < 2 * farm->queues; turn++)
        done &= is_done(farm, &farm->receivers[turn % farm->queues]);
    farm->burst += done && has_begun;
    if (!done || !farm->has_report)
        return false;

    memcpy(burst, &farm->report, sizeof(*burst));
    farm->has_report = false;
    struct books *books = &burst->books;
    count_drops(farm);
    for (unsigned queue = 0; queue < farm->queues; queue++)
        books_add(books, &farm->receivers[queue].reported, 1);
    bool is_cut = lacks_start(farm, burst) || lacks_end(farm, burst); /* by an unknown number of events */
    burst->is_cut_by_run = is_cut && is_cut_by_run(farm, burst);
    counter_add(&farm->books.bursts_cut, is_cut && !burst->is_cut_by_run);
    counter_add(&farm->books.bursts_misfit, geometry_fit_is_bad(&farm->fit));
    farm->fit = (struct geometry_fit){0};
    books_add(books, &farm->books, 1);
    books_add(books, &farm->told, -1);
    books->events_absent = mep_absent(farm->deal, burst->first_event, burst->last_event, books->events_in);
    counter_add(&farm->books.events_absent, books->events_absent);
    books_add(&farm->told, books, 1);
    return true;
}

void farm_books(struct farm *farm, struct books *books)
{
    memset(books, 0, sizeof(*books));
    count_drops(farm);
    books_add(books, &farm->books, 1);
    for (unsigned queue = 0; queue < farm->queues; queue++)
        books_add(books, &farm->receivers[queue].books, 1);
}

struct books *farm_own_books(struct farm *farm)
{
    return &farm->books;
}

uint32_t farm_bursts_under_way(const struct farm *farm)
{
    return farm->bursts_begun - farm->burst;
}

void farm_drain(struct farm *farm, bool goes_on)
{
    farm->goes_on = goes_on;
    farm->draining = true;
    if (!farm->config.port_count)
        farm_receiver_poll(farm->receivers);
}

static bool is_in_burst(const struct farm *farm)
{
    bool any = farm->has_report;
    for (unsigned queue = 0; queue < farm->queues; queue++)
        any |= farm->receivers[queue].bursts_ended < farm->receivers[queue].bursts_begun;
    return any;
}

bool farm_is_drained(const struct farm *farm)
{
    bool stopped = true;
    for (unsigned queue = 0; queue < farm->queues; queue++)
        stopped &= farm->receivers[queue].stopped;
    return stopped && !is_in_burst(farm);
}
