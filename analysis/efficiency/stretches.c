#include "analysis/efficiency/stretches.h"

#include "common/base/counter.h"
#include "common/base/error.h"
#include "common/base/progress.h"
#include "common/event/batch_threads.h"
#include "trigger/l0/events/builder.h"

#include <stdlib.h>
#include <string.h>

/* Isolated particles are then 500 ns apart or more, which is longer than the straws remember. */
static const double isolated_rate_hz = 1e6;

/* The signal is laid over the full rate, so its own pile-up can only lower the efficiency that we quote. */
static const double overlaid_share = 0.05;

/* What one stretch needs. It is handed on to the next, as fresh memory is slow to come by. */
struct workplace {
    struct workplace *next_idle;
    struct l0_stage *stage;
    struct record record;
    struct counts counts;
};

struct pool {
    const struct stretch_run *run;
    struct settings settings;
    uint64_t events_max;
    pthread_mutex_t lock; /* of the next */
    struct workplace *idle;
};

static void close_workplace(struct workplace *place)
{
    l0_stage_close(place->stage);
    free(place->record.particle);
    free(place->record.outcome);
    free(place->record.decision);
    free(place);
}

/* Gives a workplace, whatever it returns. */
static int take_workplace(struct pool *pool, struct workplace **taken)
{
    pthread_mutex_lock(&pool->lock);
    if ((*taken = pool->idle))
        pool->idle = pool->idle->next_idle;
    pthread_mutex_unlock(&pool->lock);
    if (*taken)
        return 0;
    struct workplace *place = *taken = allocate(1, sizeof(*place));
    place->record = (struct record){reallocate(NULL, pool->events_max, sizeof(struct particle)),
                                    reallocate(NULL, pool->events_max, sizeof(struct outcome)),
                                    .window_fine = fine_of_ns(pool->settings.detector.merge_window_ns) +
                                                   BUILDER_GLUE_FINE};
    return l0_stage_open(&place->stage, &pool->settings, pool->run->classic_mask);
}

static void share_decisions(struct record *record)
{
    for (const struct decision *decision = record->decision;
         decision < record->decision + record->decision_count; decision++) {
        struct particle_span near = record_near(record, decision->time_fine, record->window_fine);
        for (size_t i = near.first; i < near.end; i++)
            record->outcome[i].selections |= decision->selections;
    }
}

static int simulate(const struct pool *pool, const struct stretch *stretch, struct workplace *place)
{
    const struct study_config *config = pool->run->config;
    bool isolated = stretch->load == LOAD_ISOLATED, overlaid = !isolated && stretch->channel;
    struct kaon_model kaons = kaon_model_of(&pool->settings);
    kaons.file = config->file;
    kaons.settings.decay = stretch->channel;
    kaons.settings.forced_share = overlaid ? overlaid_share : 1;
    struct beam_config beam = {
        .geometry = config->geometry,
        .optics = &pool->settings.finder,
        .load.stray_hits = config->stray_hits,
        .seed = stretch->seed,
        .events = stretch->events,
        .rate_hz = isolated ? isolated_rate_hz : config->rate_hz / (1 - overlaid * overlaid_share),
        .kaons = &kaons,
        .isolated = isolated,
    };
    struct record *record = &place->record;
    int status = l0_stage_run(place->stage, &beam, stretch - pool->run->stretch, record);
    if (status || (status = l2_stage_run(L2_JUDGE, &pool->settings, &beam, record)) ||
        (stretch->probes && (status = l2_stage_run(L2_PROBE, &pool->settings, &beam, record))))
        return status;
    share_decisions(record);
    pool->run->take(pool->run->context, stretch, record, &place->counts);
    return 0;
}

static int run_stretch(void *state, uint64_t index)
{
    struct pool *pool = state;
    struct workplace *place;
    int status = take_workplace(pool, &place);
    if (status || (status = simulate(pool, &pool->run->stretch[index], place))) {
        close_workplace(place);
        return status;
    }
    pthread_mutex_lock(&pool->lock);
    place->next_idle = pool->idle;
    pool->idle = place;
    pthread_mutex_unlock(&pool->lock);
    return 0;
}

static int run_all(struct pool *pool)
{
    const struct stretch_run *run = pool->run;
    /* A decoder plugin may keep state of its own, and expects one thread. */
    unsigned wanted = pool->settings.network.decode ? 1 : run->config->threads;
    struct batch_threads threads = {
        .work = run_stretch, .state = pool, .threads_max = MIN(wanted, BATCH_THREADS_MAX)};
    struct progress progress = progress_start("events", false);
    uint64_t events = 0;
    int status = 0;
    for (size_t added = 0, done = 0; done < run->count && !status; done++) {
        for (; added < MIN(run->count, done + BATCH_JOBS_MAX); added++)
            batch_threads_add(&threads, false);
        status = batch_threads_await(&threads, done + 1);
        progress_show(&progress, (done + 1.0) / run->count, events += run->stretch[done].events);
    }
    progress_erase(&progress);
    batch_threads_close(&threads);
    return status;
}

int stretches_run(const struct stretch_run *run, struct counts *sum)
{
    struct pool *pool = allocate(1, sizeof(*pool));
    pool->run = run;
    for (size_t i = 0; i < run->count; i++)
        pool->events_max = MAX(pool->events_max, run->stretch[i].events);

    /* Neither the back end nor the queues change a decision. A stretch feeds one packet at a time, which is
     * slow on a GPU, so it takes the CPU and one queue. */
    pool->settings = *run->settings;
    pool->settings.finder.backend = BACKEND_CPU;
    pool->settings.network.queues_log2 = 0;
    strcpy(pool->settings.trigger.gpus, "0");

    int status = run_all(pool);
    for (struct workplace *place; (place = pool->idle); close_workplace(place)) {
        pool->idle = place->next_idle;
        if (sum)
            counters_add(sum, &place->counts, sizeof(*sum), 1);
    }
    free(pool);
    return status;
}
