#include "bench/stopwatch.h"

#include "common/base/clock.h"
#include "common/base/error.h"
#include "gpu-pipe/backend/device.h"
#include "rt-config/thread.h"

#include <stdlib.h>
#include <string.h>

enum { DRAWS_AN_EVENT_MAX = 10, CHECKED_EVENTS = 32, REPEATS_MAX = 20 };
#define AGREEMENT_MM 0.1F

int engines_choose(struct engines *engines, enum backend asked)
{
    enum backend best = asked;
    int status = gpu_choose_backend(&best, &(struct gpu_device){0}, 0);
    engines->count = 0;
    if (asked != BACKEND_CUDA)
        engines->engine[engines->count++] = (struct engine){BACKEND_CPU, 1};
    if (asked != BACKEND_CUDA && usable_cores() > 1)
        engines->engine[engines->count++] = (struct engine){BACKEND_CPU, usable_cores()};
    if (best == BACKEND_CUDA)
        engines->engine[engines->count++] = (struct engine){BACKEND_CUDA, 1};
    return status;
}

static void sample_open(struct sample *sample, size_t events, size_t event_hits, size_t event_rings)
{
    size_t hits = events * event_hits + EVENT_HITS_MAX;
    sample->batch = batch_in(reallocate(NULL, 1, batch_bytes(events, hits)), events, hits);
    sample->true_rings = reallocate(NULL, events * event_rings, sizeof(*sample->true_rings));
    sample->first_ring = allocate(events + 1, sizeof(*sample->first_ring));
}

static void sample_add(struct sample *sample, unsigned hit_count, const struct ring *rings,
                       unsigned ring_count)
{
    size_t *first = &sample->first_ring[sample->batch.count];
    memcpy(sample->true_rings + first[0], rings, ring_count * sizeof(*rings));
    first[1] = first[0] + ring_count;
    batch_add(&sample->batch, 0, hit_count, EVENT_WHOLE);
}

int sample_simulate(struct sample *sample, struct rich_model *model, struct rich_load load, unsigned hits_min,
                    size_t events)
{
    sample_open(sample, events, SMALL_HITS_MAX, RICH_RINGS_MAX);
    for (size_t draws = 0; batch_has_room(&sample->batch); draws++) {
        if (draws == DRAWS_AN_EVENT_MAX * events)
            return FAIL(EINVAL, "this geometry and these settings hardly give events of %u hits", hits_min);
        struct rich_truth truth;
        unsigned count = rich_event(model, load, batch_next_hits(&sample->batch), &truth);
        if (count >= hits_min)
            sample_add(sample, count, truth.ring, truth.count);
    }
    return 0;
}

void sample_simulate_crowds(struct sample *sample, struct rich_model *model, struct crowd_load load,
                            size_t events)
{
    sample_open(sample, events, EVENT_HITS_MAX, EVENT_RINGS_MAX);
    for (struct event_rings truth; batch_has_room(&sample->batch);) {
        unsigned count = rich_crowd(model, load, batch_next_hits(&sample->batch), &truth);
        sample_add(sample, count, truth.ring, truth.count);
    }
}

void sample_free(struct sample *sample)
{
    free(sample->batch.hits); /* the start of its block */
    free(sample->true_rings);
    free(sample->first_ring);
}

static size_t repeated_hits(const struct event_batch *distinct, size_t events)
{
    return events / distinct->count * distinct->first_hit[distinct->count] +
           distinct->first_hit[events % distinct->count];
}

size_t repeated_bytes(const struct event_batch *distinct, size_t events)
{
    return batch_bytes(events, repeated_hits(distinct, events));
}

struct event_batch repeated_in(void *block, const struct event_batch *distinct, size_t events)
{
    struct event_batch batch = batch_in(block, events, repeated_hits(distinct, events));
    while (batch.count < events) {
        size_t event = batch.count % distinct->count, count = batch_hit_count(distinct, event);
        memcpy(batch_next_hits(&batch), distinct->hits + distinct->first_hit[event],
               count * sizeof(struct hit));
        batch_add(&batch, distinct->time_fine[event], count, distinct->flaw[event]);
    }
    return batch;
}

static int run_in_batches(struct finder *finder, const struct event_batch *all, size_t batch_events,
                          struct ring_slot *rings)
{
    int status = 0;
    for (size_t done = 0; !status && done < all->count; done += batch_events) {
        struct event_batch batch = *all;
        batch.count = MIN(batch_events, all->count - done);
        batch.capacity -= done;
        batch.first_hit += done;
        batch.time_fine += done;
        batch.flaw += done;
        status = finder_run(finder, &batch, rings + done);
    }
    return status;
}

static bool agree(const struct event_rings *got, const struct event_rings *want)
{
    bool same = got->count == want->count;
    for (unsigned i = 0; same && i < want->count; i++)
        same = fabsf(got->ring[i].x_mm - want->ring[i].x_mm) <= AGREEMENT_MM &&
               fabsf(got->ring[i].y_mm - want->ring[i].y_mm) <= AGREEMENT_MM &&
               fabsf(got->ring[i].radius_mm - want->ring[i].radius_mm) <= AGREEMENT_MM;
    return same;
}

static int check_results(const struct finder *finder, const struct event_batch *batch,
                         const struct ring_slot *rings)
{
    for (size_t event = 0; event < batch->count; event++)
        if (rings[event].count > SMALL_RINGS_MAX)
            return FAIL(EIO, "event %zu has no result", event);
    for (size_t event = 0; event < batch->count; event += howmany(batch->count, CHECKED_EVENTS)) {
        struct event_rings want;
        finder_run_event(finder, batch->hits + batch->first_hit[event], batch_hit_count(batch, event), &want);
        if (!agree(slot_rings(&rings[event]), &want))
            return FAIL(EIO, "event %zu has other rings than it has by itself on the CPU", event);
    }
    return 0;
}

static int time_runs(struct finder *finder, const struct event_batch *batch, struct ring_slot *rings,
                     struct trial trial, double *ns_per_event)
{
    int status = 0;
    double spent_ns = 0;
    *ns_per_event = INFINITY;
    for (int repeat = 0; !status && repeat < REPEATS_MAX && spent_ns <= trial.repeat_ns; repeat++) {
        memset(rings, 0xff, batch->count * sizeof(*rings)); /* NaN, and a count that cannot be */
        int64_t start_ns = clock_ns();
        status = run_in_batches(finder, batch, trial.batch_events, rings);
        *ns_per_event = fmin(*ns_per_event, (double)(clock_ns() - start_ns) / batch->count);
        if (!status)
            status = check_results(finder, batch, rings);
        spent_ns += clock_ns() - start_ns;
    }
    return status;
}

int stopwatch_run(struct finder *finder, const struct sample *sample, struct trial trial,
                  double *ns_per_event)
{
    const struct event_batch *distinct = &sample->batch;
    size_t ring_bytes = batch_results_bytes(trial.events, repeated_hits(distinct, trial.events));
    struct ring_slot *rings =
        backend_alloc(finder_backend(finder), ring_bytes + repeated_bytes(distinct, trial.events));
    if (!rings)
        return -ENOMEM;
    struct event_batch batch = repeated_in((char *)rings + ring_bytes, distinct, trial.events);

    int status = time_runs(finder, &batch, rings, trial, ns_per_event);
    for (size_t event = 0; !status && trial.score && event < batch.count; event++) {
        const size_t *first = &sample->first_ring[event % distinct->count];
        score_event(trial.score, sample->true_rings + first[0], first[1] - first[0],
                    slot_rings(&rings[event]));
    }
    backend_free(finder_backend(finder), rings);
    return status;
}
