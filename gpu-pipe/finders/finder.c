#include "gpu-pipe/finders/finder.h"

#include "common/base/error.h"
#include "gpu-pipe/backend/device.h"
#include "gpu-pipe/finders/cpu.h"
#include "gpu-pipe/finders/cuda.h"
#include "gpu-pipe/finders/points/list.h"

#include <stdlib.h>

struct finder {
    int index;
    struct finder_tables tables;
    const struct cpu_build *cpu;
    unsigned cpu_threads;
    struct gpu_device device;
    struct cuda_finder *cuda; /* NULL on the CPU back end */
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
    *finder = (struct finder){.index = index, .cpu = cpu_builds(), .cpu_threads = cpu_threads};
    finder_tables_make(&finder->tables, settings, geometry);

    enum backend backend = settings->backend;
    status = gpu_choose_backend(&backend, &finder->device, 0);
#if HAVE_CUDA
    if (!status && backend == BACKEND_CUDA)
        status = cuda_finder_open(&finder->cuda, index, &finder->tables);
#endif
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
#if HAVE_CUDA
    if (finder->cuda)
        cuda_finder_close(finder->cuda);
#endif
    finder_tables_free(&finder->tables);
    free(finder);
}

enum backend finder_backend(const struct finder *finder)
{
    return finder->cuda ? BACKEND_CUDA : BACKEND_CPU;
}

const char *finder_device_name(const struct finder *finder)
{
    return finder->cuda ? finder->device.name : finder->cpu->name;
}

void *finder_alloc(struct finder *finder, size_t bytes)
{
    return backend_alloc(finder_backend(finder), bytes);
}

void finder_free(struct finder *finder, void *memory)
{
    backend_free(finder_backend(finder), memory);
}

int finder_run(struct finder *finder, const struct event_batch *batch, struct event_rings *rings)
{
#if HAVE_CUDA
    if (finder->cuda)
        return cuda_finder_run(finder->cuda, batch, rings);
#endif
    cpu_run(finder->cpu->find, finder->index, &finder->tables, finder->cpu_threads, batch, rings);
    return 0;
}

void finder_run_event(const struct finder *finder, const struct hit *hits, unsigned hit_count,
                      struct event_rings *rings)
{
    finder->cpu->find(finder->index, &finder->tables, hits, hit_count, rings);
}
