/* Each worker carries a chunk of its own through every step, so the data stays in one core's cache. Workers
 * take turns at the source, at the GPU and at delivery. */
#include "analysis/rings/pipeline.h"

#include "common/base/error.h"
#include "formats/csv/rings_csv.h"
#include "lib/internal.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With every ring that an event can have, 32 workers hold 130 MB. A GPU wants fewer hands. */
enum { CPU_WORKERS_MAX = 32, GPU_WORKERS_MAX = 8 };

struct crew {
    const struct pipeline *job;

    pthread_mutex_t reading;
    uint64_t chunks_read;
    atomic_bool ended;
    unsigned helpers, helpers_max;
    pthread_t helper[CPU_WORKERS_MAX];

    pthread_mutex_t delivery;
    pthread_cond_t turn[CPU_WORKERS_MAX]; /* by chunk number, so that only the next in line wakes */
    uint64_t chunks_delivered;
    int status;
    char message[1024]; /* an error's message belongs to its thread */
};

struct worker {
    struct crew *crew;
    struct chunk chunk;
    uint64_t chunk_number;
};

static int chunk_allocate(struct chunk *chunk, struct warptrig_finder *finder)
{
    size_t events = library_batch_events(finder), hits = events * LIBRARY_MEAN_HITS_MAX;
    int status = warptrig_batch_new(&chunk->storage, finder, events, hits);
    if (status)
        return status;
    chunk->batch = (struct event_batch){
        .capacity = events,
        .hit_capacity = hits,
        .first_hit = chunk->storage->first_hit,
        .hits = (struct hit *)chunk->storage->hits,
        .time_fine = reallocate(NULL, events, sizeof(*chunk->batch.time_fine)),
        .flaw = reallocate(NULL, events, sizeof(*chunk->batch.flaw)),
    };
    chunk->rings = (const struct event_rings *)chunk->storage->rings;
    chunk->numbers = reallocate(NULL, events, sizeof(*chunk->numbers));
    chunk->csv = reallocate(NULL, events, RINGS_CSV_EVENT_BYTES); /* most pages are never touched */
    return 0;
}

static void chunk_free(struct chunk *chunk)
{
    warptrig_batch_free(chunk->storage);
    free(chunk->batch.time_fine);
    free(chunk->batch.flaw);
    free(chunk->numbers);
    free(chunk->csv);
}

static void *work(void *crew);

/* False once there is nothing more to do. Otherwise the worker has a turn at delivery, even if *status is
 * bad. */
static bool read_chunk(struct worker *worker, int *status)
{
    struct crew *crew = worker->crew;
    struct chunk *chunk = &worker->chunk;
    pthread_mutex_lock(&crew->reading);
    bool wanted = !crew->ended;
    if (wanted) {
        worker->chunk_number = crew->chunks_read++;
        chunk->batch.count = 0;
        if (!*status)
            *status = source_read_numbered(crew->job->source, &chunk->batch, chunk->numbers);
        chunk->progress = source_progress(crew->job->source);
        if (*status || batch_has_room(&chunk->batch))
            crew->ended = true;
        else if (crew->helpers < crew->helpers_max)
            crew->helpers += !pthread_create(&crew->helper[crew->helpers], NULL, work, crew);
    }
    pthread_mutex_unlock(&crew->reading);
    return wanted;
}

static int find_rings(struct chunk *chunk)
{
    chunk->storage->count = chunk->batch.count;
    return warptrig_find(chunk->storage);
}

static void describe(struct chunk *chunk, bool wants_csv)
{
    const struct event_batch *batch = &chunk->batch;
    char *end = chunk->csv;
    chunk->ring_count = chunk->unjudged = 0;
    for (size_t i = 0; i < batch->count; i++) {
        chunk->ring_count += chunk->rings[i].count;
        chunk->unjudged += batch->flaw[i] != EVENT_WHOLE;
        if (wants_csv)
            end = rings_csv_event(end, chunk->numbers[i], batch->time_fine[i], batch->flaw[i],
                                  &chunk->rings[i]);
    }
    chunk->csv_bytes = end - chunk->csv;
}

/* Failures wait for their turn too, so the one that is reported does not depend on timing. */
static void deliver_in_turn(const struct worker *worker, int status)
{
    struct crew *crew = worker->crew;
    pthread_mutex_lock(&crew->delivery);
    while (crew->chunks_delivered != worker->chunk_number)
        pthread_cond_wait(&crew->turn[worker->chunk_number % CPU_WORKERS_MAX], &crew->delivery);
    if (!crew->status) {
        crew->status = status ? status : crew->job->deliver(crew->job->state, &worker->chunk);
        if (crew->status) {
            snprintf(crew->message, sizeof(crew->message), "%s", error_message());
            crew->ended = true;
        }
    }
    pthread_cond_signal(&crew->turn[++crew->chunks_delivered % CPU_WORKERS_MAX]);
    pthread_mutex_unlock(&crew->delivery);
}

static void *work(void *crew)
{
    struct worker worker = {.crew = crew};
    int status = chunk_allocate(&worker.chunk, worker.crew->job->finder);
    while (read_chunk(&worker, &status)) {
        if (!status)
            status = find_rings(&worker.chunk);
        if (!status)
            describe(&worker.chunk, worker.crew->job->wants_csv);
        deliver_in_turn(&worker, status);
    }
    chunk_free(&worker.chunk);
    return NULL;
}

int pipeline_run(const struct pipeline *pipeline)
{
    bool on_gpu = !strcmp(warptrig_finder_backend(pipeline->finder), "cuda");
    struct crew crew = {
        .job = pipeline,
        .helpers_max = MIN(pipeline->threads, on_gpu ? GPU_WORKERS_MAX : CPU_WORKERS_MAX) - 1,
        .reading = PTHREAD_MUTEX_INITIALIZER,
        .delivery = PTHREAD_MUTEX_INITIALIZER,
    };
    for (size_t i = 0; i < COUNT_OF(crew.turn); i++)
        pthread_cond_init(&crew.turn[i], NULL);

    work(&crew); /* after which no helper starts */
    for (unsigned i = 0; i < crew.helpers; i++)
        pthread_join(crew.helper[i], NULL);
    return crew.status ? FAIL(-crew.status, "%s", crew.message) : 0;
}
