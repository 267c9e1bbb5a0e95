#include "gpu-pipe/backend/cpu.h"

#include "common/event/batch_threads.h"

#include <stdatomic.h>

/* A thread takes this many events at a time, which is also about what starting it costs. */
enum { SHARE_EVENTS = 128 };

const struct cpu_build *cpu_builds(void)
{
    static const struct cpu_build builds[] = {
#ifdef __x86_64__
        {"AVX-512", cpu_find_avx512, cpu_track_avx512},
        {"AVX2", cpu_find_avx2, cpu_track_avx2},
#endif
        {"portable", cpu_find_portable, cpu_track_portable},
        {0},
    };
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return builds + 2;
    if (!__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl") ||
        !__builtin_cpu_supports("avx512bw"))
        return builds + 1;
#endif
    return builds;
}

struct sharing {
    cpu_event_fn *run;
    const void *owner;
    const struct event_batch *batch;
    void *results;
    alignas(CACHE_LINE_BYTES) atomic_size_t next_event;
};

static int take_shares(void *state, uint64_t job)
{
    (void)job;
    struct sharing *sharing = state;
    const struct event_batch *batch = sharing->batch;
    for (size_t first; (first = atomic_fetch_add(&sharing->next_event, SHARE_EVENTS)) < batch->count;)
        for (size_t event = first; event < MIN(first + SHARE_EVENTS, batch->count); event++)
            sharing->run(sharing->owner, batch, event, sharing->results);
    return 0;
}

void cpu_run(cpu_event_fn *run, const void *owner, const struct event_batch *batch, void *results,
             unsigned threads)
{
    struct sharing sharing = {run, owner, batch, results, 0};
    unsigned jobs = MAX(MIN(MIN(threads, BATCH_THREADS_MAX), batch->count / SHARE_EVENTS), 1);
    struct batch_threads helpers = {.work = take_shares, .state = &sharing, .threads_max = jobs - 1};
    for (unsigned job = 1; job <= jobs; job++)
        batch_threads_add(&helpers, job == jobs);
    batch_threads_close(&helpers);
}
