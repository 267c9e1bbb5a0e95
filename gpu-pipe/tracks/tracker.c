#include "gpu-pipe/tracks/tracker.h"

#include "common/base/error.h"
#include "gpu-pipe/backend/device.h"
#include "gpu-pipe/finders/cpu.h"
#include "gpu-pipe/tracks/cuda.h"

#include <stdlib.h>

struct tracker {
    struct tracker_tables tables; /* first, so that its rows start on a cache line */
    const struct cpu_build *cpu;
    unsigned cpu_threads;
    struct gpu_device device;
    struct cuda_tracker *cuda; /* NULL on the CPU back end */
};

int tracker_open(struct tracker **opened, const struct settings *settings, unsigned cpu_threads)
{
    struct tracker *tracker = allocate(1, sizeof(*tracker));
    tracker->cpu = cpu_builds();
    tracker->cpu_threads = cpu_threads;
    enum backend backend = settings->finder.backend;
    int status = tracker_tables_make(&tracker->tables, settings);
    if (!status)
        status = gpu_choose_backend(&backend, &tracker->device, 0);
#if HAVE_CUDA
    if (!status && backend == BACKEND_CUDA)
        status = cuda_tracker_open(&tracker->cuda, &tracker->tables);
#endif
    if (status)
        tracker_close(tracker);
    else
        *opened = tracker;
    return status;
}

void tracker_close(struct tracker *tracker)
{
#if HAVE_CUDA
    if (tracker && tracker->cuda)
        cuda_tracker_close(tracker->cuda);
#endif
    free(tracker);
}

enum backend tracker_backend(const struct tracker *tracker)
{
    return tracker->cuda ? BACKEND_CUDA : BACKEND_CPU;
}

const char *tracker_device_name(const struct tracker *tracker)
{
    return tracker->cuda ? tracker->device.name : tracker->cpu->name;
}

void *tracker_alloc(struct tracker *tracker, size_t bytes)
{
    return backend_alloc(tracker_backend(tracker), bytes);
}

void tracker_free(struct tracker *tracker, void *memory)
{
    backend_free(tracker_backend(tracker), memory);
}

struct job {
    const struct tracker *tracker;
    const struct event_batch *batch;
    struct event_tracks *tracks;
};

static void track_share(const void *argument, size_t first, size_t end)
{
    const struct job *job = argument;
    for (size_t event = first; event < end; event++)
        job->tracker->cpu->track(&job->tracker->tables, straw_batch_hits(job->batch, event),
                                 batch_hit_count(job->batch, event), job->batch->flaw[event],
                                 &job->tracks[event]);
}

int tracker_run(struct tracker *tracker, const struct event_batch *batch, struct event_tracks *tracks)
{
#if HAVE_CUDA
    if (tracker->cuda)
        return cuda_tracker_run(tracker->cuda, batch, tracks);
#endif
    cpu_share(track_share, &(struct job){tracker, batch, tracks}, batch->count, tracker->cpu_threads);
    return 0;
}

void tracker_run_event(const struct tracker *tracker, const struct straw_hit *hits, unsigned hit_count,
                       struct event_tracks *tracks)
{
    tracker->cpu->track(&tracker->tables, hits, hit_count,
                        hit_count > STRAW_HITS_MAX ? EVENT_TOO_LARGE : EVENT_WHOLE, tracks);
}
