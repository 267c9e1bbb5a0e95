/* The finder and the tracker, on the back end that the settings choose. Without CUDA, HAVE_CUDA is 0 and its
 * calls are dropped. */
#include "gpu-pipe/backend/batches.h"
#include "common/base/error.h"
#include "gpu-pipe/backend/cpu.h"
#include "gpu-pipe/backend/cuda.h"
#include "gpu-pipe/finders/points/list.h"

#include <stdlib.h>
#include <string.h>

/* What goes to a GPU at a time. */
enum { RICH_PIECE_HITS = 1 << 20, STRAW_PIECE_HITS = 1 << 22 };

struct engine {
    const struct cpu_build *cpu; /* on either back end, for single events */
    unsigned cpu_threads;
    struct gpu_device gpu;
    struct cuda_streams *cuda; /* NULL on the CPU back end */
};

static int engine_open(struct engine *engine, enum backend backend, unsigned cpu_threads, const void *tables,
                       size_t table_bytes, size_t piece_hits)
{
    *engine = (struct engine){.cpu = cpu_builds(), .cpu_threads = cpu_threads};
    int status = gpu_choose_backend(&backend, &engine->gpu, 0);
    if (HAVE_CUDA && !status && backend == BACKEND_CUDA)
        status = cuda_streams_open(&engine->cuda, tables, table_bytes, piece_hits);
    return status;
}

static void engine_close(struct engine *engine)
{
    if (HAVE_CUDA && engine->cuda)
        cuda_streams_close(engine->cuda);
}

struct finder {
    int index;
    struct finder_tables tables;
    struct engine engine;
};

int finder_open(struct finder **opened, const struct finder_settings *settings,
                const struct geometry *geometry, unsigned cpu_threads)
{
    int index = settings->kernel ? FINDER_CUSTOM : finder_index(settings->finder);
    if (index < 0)
        return index;
    int status = finder_tables_check(settings, geometry);
    if (status)
        return status;

    struct finder *finder = allocate(1, sizeof(*finder));
    finder->index = index;
    finder_tables_make(&finder->tables, settings, geometry);
    status = engine_open(&finder->engine, settings->backend, cpu_threads, finder->tables.tube,
                         finder_tube_bytes(&finder->tables), RICH_PIECE_HITS);
    if (status)
        finder_close(finder);
    else
        *opened = finder;
    return status;
}

void finder_close(struct finder *finder)
{
    if (!finder)
        return;
    engine_close(&finder->engine);
    finder_tables_free(&finder->tables);
    free(finder);
}

const struct finder_tables *finder_tables_of(const struct finder *finder)
{
    return &finder->tables;
}

enum backend finder_backend(const struct finder *finder)
{
    return finder->engine.cuda ? BACKEND_CUDA : BACKEND_CPU;
}

const char *finder_device_name(const struct finder *finder)
{
    return finder->engine.cuda ? finder->engine.gpu.name : finder->engine.cpu->name;
}

/* Its memory is on the heap, as the library's caller may have a small stack. */
struct crowded_result {
    struct crowd_space space;
    struct event_rings rings;
};

static bool find_event(const void *owner, const struct event_batch *batch, size_t event, void *slots,
                       void **memory)
{
    const struct finder *finder = owner;
    cpu_find_fn *find = finder->engine.cpu->find;
    const struct hit *hits = batch->hits + batch->first_hit[event];
    const unsigned hit_count = batch_hit_count(batch, event);
    struct ring_slot *slot = (struct ring_slot *)slots + event;
    slot->whole_offset = 0;
    if (find(finder->index, &finder->tables, hits, hit_count, NULL, (struct event_rings *)slot))
        return true;

    if (!*memory && !(*memory = aligned_alloc(alignof(struct crowded_result), sizeof(struct crowded_result))))
        return false;
    struct crowded_result *result = *memory;
    find(finder->index, &finder->tables, hits, hit_count, &result->space, &result->rings);
    struct event_rings *whole =
        batch_whole_rings((struct ring_slot *)slots + batch->capacity, batch->first_hit[event]);
    slot_describe(slot, &result->rings, whole);
    memcpy(slot->ring, result->rings.ring, slot->count * sizeof(struct ring));
    if (slot->whole_offset)
        rings_copy(whole, &result->rings);
    return true;
}

int finder_run(struct finder *finder, const struct event_batch *batch, struct ring_slot *slots)
{
    if (HAVE_CUDA && finder->engine.cuda)
        return cuda_find(finder->engine.cuda, finder->index, &finder->tables, batch, slots);
    return cpu_run(find_event, finder, batch, slots, finder->engine.cpu_threads);
}

/* Apart, as some compilers touch every page of a large stack frame. */
__attribute__((noinline)) static void run_crowded_event(const struct finder *finder, const struct hit *hits,
                                                        unsigned hit_count, struct event_rings *rings)
{
    struct crowd_space space;
    finder->engine.cpu->find(finder->index, &finder->tables, hits, hit_count, &space, rings);
}

void finder_run_event(const struct finder *finder, const struct hit *hits, unsigned hit_count,
                      struct event_rings *rings)
{
    if (!finder->engine.cpu->find(finder->index, &finder->tables, hits, hit_count, NULL, rings))
        run_crowded_event(finder, hits, hit_count, rings);
}

struct tracker {
    struct tracker_tables tables; /* first, so that its rows start on a cache line */
    struct engine engine;
};

int tracker_open(struct tracker **opened, const struct settings *settings, unsigned cpu_threads)
{
    struct tracker *tracker = allocate(1, sizeof(*tracker));
    struct tracker_tables *tables = &tracker->tables;
    int status =
        tracker_tables_make(tables, &settings->straws, &settings->physics, settings_apparatus(settings));
    if (!status)
        status = engine_open(&tracker->engine, settings->finder.backend, cpu_threads, tables, sizeof(*tables),
                             STRAW_PIECE_HITS);
    if (status)
        tracker_close(tracker);
    else
        *opened = tracker;
    return status;
}

void tracker_close(struct tracker *tracker)
{
    if (tracker)
        engine_close(&tracker->engine);
    free(tracker);
}

enum backend tracker_backend(const struct tracker *tracker)
{
    return tracker->engine.cuda ? BACKEND_CUDA : BACKEND_CPU;
}

const char *tracker_device_name(const struct tracker *tracker)
{
    return tracker->engine.cuda ? tracker->engine.gpu.name : tracker->engine.cpu->name;
}

static bool track_event(const void *owner, const struct event_batch *batch, size_t event, void *tracks,
                        void **memory)
{
    (void)memory;
    const struct tracker *tracker = owner;
    tracker->engine.cpu->track(&tracker->tables, straw_batch_hits(batch, event),
                               batch_hit_count(batch, event), batch->flaw[event],
                               (struct event_tracks *)tracks + event);
    return true;
}

int tracker_run(struct tracker *tracker, const struct event_batch *batch, struct event_tracks *tracks)
{
    if (HAVE_CUDA && tracker->engine.cuda)
        return cuda_track(tracker->engine.cuda, batch, tracks);
    return cpu_run(track_event, tracker, batch, tracks, tracker->engine.cpu_threads);
}

void tracker_run_event(const struct tracker *tracker, const struct straw_hit *hits, unsigned hit_count,
                       struct event_tracks *tracks)
{
    tracker->engine.cpu->track(&tracker->tables, hits, hit_count,
                               hit_count > STRAW_HITS_MAX ? EVENT_TOO_LARGE : EVENT_WHOLE, tracks);
}
