/* A worker: from a batch of built events to their fates. */
#include "common/base/clock.h"
#include "common/base/error.h"
#include "trigger/l1/farm_state.h"

#include <string.h>

static struct farm_batch *claim(struct worker *worker)
{
    const struct farm *farm = worker->farm;
    struct farm_receiver *receiver = &farm->receivers[worker->next_receiver++ % farm->queues];
    uint64_t claimed = atomic_load_explicit(&receiver->claimed, memory_order_relaxed);
    bool won =
        claimed < atomic_load_explicit(&receiver->filled, memory_order_acquire) && /* from close_batch() */
        atomic_compare_exchange_strong(&receiver->claimed, &claimed, claimed + 1);
    return won ? &receiver->batches[claimed % farm->batch_count] : NULL;
}

static void note_fault(struct worker *worker, int status)
{
    if (!status || worker->faulted)
        return;
    snprintf(worker->fault, sizeof(worker->fault), "%s", error_message());
    worker->faulted = true;
}

/* Returns how many fitted. */
static size_t unpack(struct worker *worker, struct mep_event *events, size_t count)
{
    struct level_batch *batch = &worker->work.batch;
    struct mep_fragment fragments[MEP_FRAGMENTS_MAX];
    level_batch_clear(batch);
    for (struct mep_event *event = events; event < events + count && level_batch_has_room(batch); event++) {
        bool whole = event->fate == MEP_ACCEPTED;
        mep_event_fragments(event, fragments);
        if (unpack_event(&worker->unpacker, fragments, event->fragment_count, whole, batch) && whole)
            event->fate = MEP_UNDECODABLE;
    }
    return level_batch_count(batch);
}

static void decide(struct mep_event *event, const struct level_verdict *verdict)
{
    const enum mep_fate fate_of_pass[LEVEL_PASSES] = {
        [PASS_NONE] = verdict->lines ? MEP_ACCEPTED : MEP_REJECTED,
        [PASS_SPECIAL] = MEP_SPECIAL,
        [PASS_INCOMPLETE] = event->fate == MEP_ACCEPTED ? MEP_INCOMPLETE : event->fate,
        [PASS_TOO_LARGE] = MEP_TOO_LARGE,
        [PASS_UNJUDGED] = MEP_L0_UNJUDGED,
        [PASS_SAMPLE] = MEP_SAMPLE,
    };
    event->fate = fate_of_pass[verdict->pass];
    event->lines = verdict->lines;
}

/* Adds the time since the last call to `sum_ns`. */
static void spend(int64_t *sum_ns, int64_t *last_ns)
{
    int64_t now_ns = clock_thread_ns();
    *sum_ns += now_ns - *last_ns;
    *last_ns = now_ns;
}

static void judge(struct worker *worker, struct farm_batch *batch)
{
    const struct farm_config *config = &worker->farm->config;
    int64_t last_ns = clock_thread_ns();
    batch->text_bytes = worker->unpacker.error_fragments = worker->unpacker.unmapped_straw_hits = 0;
    batch->fit = (struct geometry_fit){0};
    bool is_custom = !strcmp(batch->settings->finder.finder, FINDER_CUSTOM_NAME);
    for (size_t first = 0, count; first < batch->count; first += count) {
        struct mep_event *events = batch->events + first;
        count = unpack(worker, events, batch->count - first);
        spend(&worker->effort.unpack_ns, &last_ns);
        if (!worker->faulted)
            note_fault(worker, levels_run(worker->levels, &worker->work));
        bool faulted = worker->faulted;
        for (size_t i = 0; i < count; i++)
            if (faulted)
                events[i].fate = events[i].fate == MEP_ACCEPTED ? MEP_FAULTED : events[i].fate;
            else
                decide(&events[i], &worker->work.verdicts[i]);
        geometry_fit_count(&batch->fit, config->geometry, &worker->work.batch.rich,
                           faulted || is_custom ? NULL : worker->work.rings);
        spend(&worker->effort.judge_ns, &last_ns);
        for (size_t i = 0; config->describe && i < count; i++)
            batch->text_bytes = config->describe(batch->text + batch->text_bytes, batch->settings, &events[i],
                                                 &worker->work, i) -
                                batch->text;
        last_ns = clock_thread_ns();
    }
    batch->flagged_fragments = worker->unpacker.error_fragments;
    batch->unmapped_straw_hits = worker->unpacker.unmapped_straw_hits;
}

bool farm_worker_poll(void *state)
{
    struct worker *worker = state;
    struct farm_batch *batch = claim(worker);
    if (!batch)
        return false;
    if (batch->settings != worker->settings)
        note_fault(worker, levels_reload(worker->levels, worker->settings = batch->settings));
    judge(worker, batch);
    atomic_store_explicit(&batch->judged, true, memory_order_release); /* for farm_collect() */
    return true;
}
