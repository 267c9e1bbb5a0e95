#include "gpu-pipe/backend/cpu.h"

#include "common/base/error.h"
#include "common/event/batch_threads.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A thread takes this many events at a time, or fewer with so many hits. That is also about what starting it
 * costs. */
enum { SHARE_EVENTS = 128, SHARE_HITS = 1 << 15 };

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
    size_t share_events;
    atomic_bool failed;
    alignas(CACHE_LINE_BYTES) atomic_size_t next_event;
};

static int take_shares(void *state, uint64_t job)
{
    (void)job;
    struct sharing *sharing = state;
    const struct event_batch *batch = sharing->batch;
    const size_t share = sharing->share_events;
    void *memory = NULL;
    for (size_t first; (first = atomic_fetch_add(&sharing->next_event, share)) < batch->count;)
        for (size_t event = first; event < MIN(first + share, batch->count); event++)
            if (!sharing->run(sharing->owner, batch, event, sharing->results, &memory))
                sharing->failed = true;
    free(memory);
    return 0;
}

int cpu_run(cpu_event_fn *run, const void *owner, const struct event_batch *batch, void *results,
            unsigned threads)
{
    size_t hits = batch->first_hit[batch->count] - batch->first_hit[0];
    size_t share = MIN(SHARE_HITS * batch->count / (hits + 1) + 1, SHARE_EVENTS);
    struct sharing sharing = {run, owner, batch, results, share, false, 0};
    unsigned jobs = MAX(MIN(MIN(threads, BATCH_THREADS_MAX), batch->count / share), 1);
    struct batch_threads helpers = {.work = take_shares, .state = &sharing, .threads_max = jobs - 1};
    for (unsigned job = 1; job <= jobs; job++)
        batch_threads_add(&helpers, job == jobs);
    batch_threads_close(&helpers);
    return sharing.failed ? FAIL(ENOMEM, "no room to search a crowded event") : 0;
}
