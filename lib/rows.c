/* A circle of chunks. A job writes the rows that its chunk found the last time round, and then finds those of
 * the next events. In between, the caller's thread has given the rows their place, which is all that must
 * happen in order. */
#include "common/base/error.h"
#include "common/event/batch_threads.h"
#include "lib/chunk.h"

#include <stdlib.h>
#include <string.h>

enum { JOBS_A_CALL = 16, CPU_THREADS_MAX = 64, GPU_THREADS_MAX = 8 /* pinned memory is slow to get */ };

#define RING_COLUMNS(X) \
    X(event) X(time_ns) X(x_mm) X(y_mm) X(radius_mm) X(hits) X(rms_mm) X(ring_time_ns) X(unjudged) X(bits)
#define SHAPE_COLUMNS(X) X(ellipse_x_mm) X(ellipse_y_mm) X(major_mm) X(minor_mm) X(tilt_deg) X(own_hits)

struct job {
    struct row_chunk *chunk;
    size_t first_row, first_event, count;
};

struct owned_rows {
    struct warptrig_rows public;
    struct row_task task;
    size_t capacity, events_begun, events_placed;
    int status;
    bool is_stopped;
    struct batch_threads threads;
    uint64_t jobs_added;
    unsigned job_count;
    struct job job[2 * CPU_THREADS_MAX];
};

static int work(void *state, uint64_t number)
{
    struct owned_rows *owned = state;
    const struct job *job = &owned->job[number % owned->job_count];
    chunk_write(job->chunk, &owned->task, job->first_row);
    return chunk_find(job->chunk, &owned->task, job->first_event, job->count);
}

/* Leaves the column as it was if there is no room. */
static void *resized(void *column, size_t count, size_t size, bool *has_room)
{
    void *moved = reallocarray(column, MAX(count, 1), size);
    *has_room &= moved != NULL;
    return moved ? moved : column;
}

static int resize(struct owned_rows *owned, size_t capacity)
{
    struct warptrig_rows *rows = &owned->public;
    bool has_room = true;
#define RESIZE(column) rows->column = resized(rows->column, capacity, sizeof(*rows->column), &has_room);
    RING_COLUMNS(RESIZE)
    if (rows->own_hit) {
        SHAPE_COLUMNS(RESIZE)
    }
    owned->capacity = capacity;
    return has_room ? 0 : FAIL(ENOMEM, "no room for %zu rows", capacity);
}

int warptrig_rows_open(struct warptrig_rows **rows, struct warptrig_finder *finder,
                       const struct warptrig_events *events, unsigned threads, int with_shapes)
{
    *rows = NULL;
    if (!finder || !events || !events->offsets || (!events->channel && events->hit_count))
        return FAIL_NULL("finder or an array");
    if (!threads)
        return FAIL(EINVAL, "rows need a thread");
    struct owned_rows *owned = calloc(1, sizeof(*owned));
    if (!owned)
        return FAIL(ENOMEM, "no room for rows");
    threads =
        MIN(threads, finder_backend(finder->engine) == BACKEND_CUDA ? GPU_THREADS_MAX : CPU_THREADS_MAX);
    threads = MIN(threads, MAX(events->count / CHUNK_EVENTS, events->hit_count / CHUNK_HITS) + 1);
    owned->task = (struct row_task){finder, *events, &owned->public};
    owned->job_count = 2 * threads - 1; /* while the caller works, each of the others has one more waiting */
    owned->threads =
        (struct batch_threads){.work = work, .state = owned, .threads_max = threads - 1, .owner_works = true};

    bool has_room = true;
    owned->public.first_row = resized(NULL, events->count + 1, sizeof(int64_t), &has_room);
    if (with_shapes)
        owned->public.own_hit = resized(NULL, events->hit_count, sizeof(int64_t), &has_room);
    for (struct job *job = owned->job; job < owned->job + owned->job_count; job++)
        has_room &= (job->chunk = calloc(1, sizeof(*job->chunk))) != NULL;
    if (!has_room || resize(owned, 2 * events->count)) {
        warptrig_rows_close(&owned->public);
        return FAIL(ENOMEM, "no room for the rows of %zu events", events->count);
    }
    owned->public.first_row[0] = 0;
    *rows = &owned->public;
    return 0;
}

static int place(struct owned_rows *owned, struct job *job)
{
    struct warptrig_rows *rows = &owned->public;
    const struct row_chunk *chunk = job->chunk;
    job->first_row = rows->count;
    rows->count += chunk->row_count;
    rows->unknown_hits += chunk->unknown_hits;
    rows->untimely_hits += chunk->untimely_hits;
    if (chunk->own_hit_count && chunk->first_own_hit < rows->own_hit_count)
        return FAIL(EINVAL, "the events' arrays changed during the search");
    if (chunk->own_hit_count)
        memmove(rows->own_hit + rows->own_hit_count, rows->own_hit + chunk->first_own_hit,
                chunk->own_hit_count * sizeof(*rows->own_hit));
    rows->own_hit_count += chunk->own_hit_count;
    owned->events_placed += chunk->count;
    if (rows->count <= owned->capacity)
        return 0;
    int status = batch_threads_await(&owned->threads, owned->jobs_added); /* as the columns may move */
    return status ? status : resize(owned, 2 * rows->count);
}

static int add_job(struct owned_rows *owned)
{
    const uint64_t number = owned->jobs_added;
    struct job *job = &owned->job[number % owned->job_count];
    int status = batch_threads_await(&owned->threads, number - MIN(number, owned->job_count - 1));
    if (status || (status = place(owned, job)))
        return status;
    job->first_event = owned->events_begun;
    job->count = chunk_length(&owned->task.events, job->first_event);
    owned->events_begun += job->count;
    owned->jobs_added++;
    batch_threads_add(&owned->threads, false);
    return 0;
}

/* After this, neither the finder nor the events are needed. */
static void stop(struct owned_rows *owned)
{
    if (owned->is_stopped)
        return;
    owned->is_stopped = true;
    batch_threads_close(&owned->threads);
    for (unsigned i = 0; i < owned->job_count; i++)
        chunk_free(owned->job[i].chunk);
}

int warptrig_rows_find(struct warptrig_rows *rows)
{
    struct owned_rows *owned = (struct owned_rows *)rows;
    if (!owned || owned->status)
        return owned ? FAIL(EINVAL, "these rows have failed before") : FAIL_NULL("handle of the rows");
    const size_t count = owned->task.events.count;
    for (unsigned i = 0; !owned->status && owned->events_placed < count && i < JOBS_A_CALL; i++)
        owned->status = add_job(owned);
    if (!owned->status && owned->events_placed == count && !owned->is_stopped)
        owned->status = batch_threads_await(&owned->threads, owned->jobs_added);
    rows->is_done = !owned->status && owned->events_placed == count;
    if (owned->status || rows->is_done)
        stop(owned);
    return owned->status;
}

void warptrig_rows_close(struct warptrig_rows *rows)
{
    if (!rows)
        return;
    stop((struct owned_rows *)rows);
#define FREE(column) free(rows->column);
    RING_COLUMNS(FREE)
    SHAPE_COLUMNS(FREE)
    free(rows->own_hit);
    free(rows->first_row);
    free(rows);
}
