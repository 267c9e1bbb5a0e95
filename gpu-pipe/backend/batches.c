/* The finder and the tracker, on the back end that the settings choose. Without CUDA, HAVE_CUDA is 0 and its
 * calls are dropped. */
#include "gpu-pipe/backend/batches.h"
#include "common/base/error.h"
#include "gpu-pipe/backend/cpu.h"
#include "gpu-pipe/backend/cuda.h"
#include "gpu-pipe/finders/points/list.h"

#include <stdlib.h>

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

enum backend finder_backend(const struct finder *finder)
{
    return finder->engine.cuda ? BACKEND_CUDA : BACKEND_CPU;
}

const char *finder_device_name(const struct finder *finder)
{
    return finder->engine.cuda ? finder->engine.gpu.name : finder->engine.cpu->name;
}

static void find_event(const void *finder, const struct event_batch *batch, size_t event, void *rings)
{
    finder_run_event(finder, batch->hits + batch->first_hit[event], batch_hit_count(batch, event),
                     (struct event_rings *)rings + event);
}

int finder_run(struct finder *finder, const struct event_batch *batch, struct event_rings *rings)
{
    if (HAVE_CUDA && finder->engine.cuda)
        return cuda_find(finder->engine.cuda, finder->index, &finder->tables, batch, rings);
    cpu_run(find_event, finder, batch, rings, finder->engine.cpu_threads);
    return 0;
}

void finder_run_event(const struct finder *finder, const struct hit *hits, unsigned hit_count,
                      struct event_rings *rings)
{
    finder->engine.cpu->find(finder->index, &finder->tables, hits, hit_count, rings);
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

static void track_event(const void *owner, const struct event_batch *batch, size_t event, void *tracks)
{
    const struct tracker *tracker = owner;
    tracker->engine.cpu->track(&tracker->tables, straw_batch_hits(batch, event),
                               batch_hit_count(batch, event), batch->flaw[event],
                               (struct event_tracks *)tracks + event);
}

int tracker_run(struct tracker *tracker, const struct event_batch *batch, struct event_tracks *tracks)
{
    if (HAVE_CUDA && tracker->engine.cuda)
        return cuda_track(tracker->engine.cuda, batch, tracks);
    cpu_run(track_event, tracker, batch, tracks, tracker->engine.cpu_threads);
    return 0;
}

void tracker_run_event(const struct tracker *tracker, const struct straw_hit *hits, unsigned hit_count,
                       struct event_tracks *tracks)
{
    tracker->engine.cpu->track(&tracker->tables, hits, hit_count,
                               hit_count > STRAW_HITS_MAX ? EVENT_TOO_LARGE : EVENT_WHOLE, tracks);
}
