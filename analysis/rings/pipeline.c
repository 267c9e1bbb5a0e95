/* The calling thread reads chunks into a circle. Any thread finds and formats a chunk's rings, and the chunks
 * are delivered in order. */
#include "analysis/rings/pipeline.h"

#include "common/base/error.h"
#include "common/event/batch_threads.h"

#include <stdlib.h>
#include <string.h>

/* Each thread holds two chunks. A GPU takes one chunk at a time, so it
 * needs fewer. */
enum { CPU_THREADS_MAX = 32, GPU_THREADS_MAX = 8 };

enum { CPU_CHUNK_EVENTS = 4096, GPU_CHUNK_EVENTS = 16384, MEAN_HITS_MAX = 32 };

struct circle {
    const struct pipeline *pipeline;
    size_t chunk_events, chunk_count;
    struct chunk chunk[2 * CPU_THREADS_MAX];
};

static int chunk_allocate(struct chunk *chunk, struct warptrig_finder *finder, size_t events)
{
    size_t hits = events * MEAN_HITS_MAX;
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
    chunk->slots = (const struct ring_slot *)chunk->storage->rings;
    chunk->numbers = reallocate(NULL, events, sizeof(*chunk->numbers));
    chunk->bursts = reallocate(NULL, events, sizeof(*chunk->bursts));
    chunk->csv = reallocate(NULL, 1, rings_csv_bytes(events, hits)); /* most pages are never touched */
    return 0;
}

static void chunk_free(struct chunk *chunk)
{
    warptrig_batch_free(chunk->storage);
    free(chunk->batch.time_fine);
    free(chunk->batch.flaw);
    free(chunk->numbers);
    free(chunk->bursts);
    free(chunk->csv);
}

static int read_chunk(const struct circle *circle, struct chunk *chunk)
{
    const struct pipeline *pipeline = circle->pipeline;
    int status = chunk->storage ? 0 : chunk_allocate(chunk, pipeline->finder, circle->chunk_events);
    chunk->batch.count = 0;
    if (!status)
        status = source_read_named(pipeline->source, &chunk->batch, chunk->numbers, chunk->bursts);
    chunk->extras = (struct rings_csv_extras){pipeline->wants_shapes, pipeline->wants_bits,
                                              source_has_bursts(pipeline->source)};
    chunk->progress = source_progress(pipeline->source);
    return status;
}

static int format_shaped(const struct warptrig_finder *finder, const struct chunk *chunk, size_t event,
                         char **end)
{
    const struct event_batch *batch = &chunk->batch;
    const struct event_rings *rings = slot_rings(&chunk->slots[event]);
    struct warptrig_ellipse ellipses[EVENT_RINGS_MAX];
    int16_t owners[EVENT_HITS_MAX];
    struct csv_shapes shapes = {batch->hits + batch->first_hit[event], batch_hit_count(batch, event),
                                ellipses, owners};
    int status = warptrig_shapes(finder, (const struct warptrig_hit *)shapes.hits, shapes.hit_count,
                                 (const struct warptrig_ring *)rings->ring, rings->count, ellipses, owners);
    if (!status)
        *end = rings_csv_shaped_event(*end, chunk->numbers[event], batch->time_fine[event],
                                      batch->flaw[event], rings, &shapes);
    return status;
}

static int format_event(const struct warptrig_finder *finder, const struct chunk *chunk, size_t event,
                        char **end)
{
    const struct event_batch *batch = &chunk->batch;
    const struct rings_csv_extras extras = chunk->extras;
    char *rows = *end;
    int status = extras.shapes ? format_shaped(finder, chunk, event, end) : 0;
    if (!extras.shapes)
        *end = rings_csv_event(rows, chunk->numbers[event], batch->time_fine[event], batch->flaw[event],
                               slot_rings(&chunk->slots[event]));
    if (extras.bits || extras.bursts) {
        uint32_t bits = batch->flaw[event] ? WARPTRIG_UNJUDGED : warptrig_batch_bits(chunk->storage, event);
        *end = rings_csv_extend(rows, *end, extras, bits, &chunk->bursts[event]);
    }
    return status;
}

static int find_and_format(void *state, uint64_t number)
{
    struct circle *circle = state;
    struct chunk *chunk = &circle->chunk[number % circle->chunk_count];
    const struct event_batch *batch = &chunk->batch;
    chunk->storage->count = batch->count;
    int status = warptrig_find(chunk->storage);
    char *end = chunk->csv;
    chunk->ring_count = chunk->unjudged = 0;
    for (size_t i = 0; !status && i < batch->count; i++) {
        const struct event_rings *rings = slot_rings(&chunk->slots[i]);
        batch->flaw[i] = flaw_with_rings(batch->flaw[i], rings);
        chunk->ring_count += batch->flaw[i] ? 0 : rings->count;
        chunk->unjudged += batch->flaw[i] != EVENT_WHOLE;
        if (circle->pipeline->wants_csv)
            status = format_event(circle->pipeline->finder, chunk, i, &end);
    }
    chunk->csv_bytes = end - chunk->csv;
    return status;
}

static int deliver(void *state, uint64_t number)
{
    const struct circle *circle = state;
    return circle->pipeline->deliver(circle->pipeline->state, &circle->chunk[number % circle->chunk_count]);
}

/* A failure to read comes after the chunks before it, and so after any failure of theirs. */
static int read_all(struct circle *circle, struct batch_threads *threads)
{
    for (uint64_t number = 0;; number++) {
        struct chunk *chunk = &circle->chunk[number % circle->chunk_count];
        int status = batch_threads_await(threads, number - MIN(number, circle->chunk_count - 1));
        if (status)
            return status;
        if ((status = read_chunk(circle, chunk))) {
            int earlier = batch_threads_await(threads, number);
            return earlier ? earlier : status;
        }
        bool is_last = batch_has_room(&chunk->batch);
        batch_threads_add(threads, is_last);
        if (is_last)
            return batch_threads_await(threads, number + 1);
    }
}

int pipeline_run(const struct pipeline *pipeline)
{
    bool on_gpu = !strcmp(warptrig_finder_backend(pipeline->finder), "cuda");
    unsigned others = MIN(pipeline->threads, on_gpu ? GPU_THREADS_MAX : CPU_THREADS_MAX) - 1;
    /* While this thread works on a chunk and reads none, each of the others has one, and one more waiting. */
    struct circle circle = {.pipeline = pipeline,
                            .chunk_events = on_gpu ? GPU_CHUNK_EVENTS : CPU_CHUNK_EVENTS,
                            .chunk_count = 1 + 2 * others};
    struct batch_threads threads = {.work = find_and_format,
                                    .finish = deliver,
                                    .state = &circle,
                                    .threads_max = others,
                                    .owner_works = true};
    int status = read_all(&circle, &threads);
    batch_threads_close(&threads);
    for (size_t i = 0; i < circle.chunk_count; i++)
        chunk_free(&circle.chunk[i]);
    return status;
}
