/* Threads that take a run of words together, a word each: a warp on the GPU, and a single thread on the CPU.
 * All of them call each function. */
#pragma once

#include "common/base/base.h"

#ifdef __CUDACC__
#define WARP_FN static __device__ __forceinline__
#define WARP_THREAD (threadIdx.x % WARP_THREADS)
enum { WARP_THREADS = 32 };

/* A bit for each thread that says yes. */
WARP_FN uint32_t warp_vote(bool yes)
{
    return __ballot_sync(~0U, yes);
}

WARP_FN uint32_t warp_or(uint32_t value)
{
    return __reduce_or_sync(~0U, value);
}

WARP_FN uint64_t warp_get(uint64_t value, unsigned thread)
{
    return __shfl_sync(~0U, value, thread);
}

WARP_FN unsigned votes_count(uint32_t votes)
{
    return __popc(votes);
}

/* The last value that is not 0, among the earlier threads'; or else *latest, which then becomes that of the
 * whole warp. */
WARP_FN uint32_t warp_latest(uint32_t value, uint32_t *latest)
{
    const uint32_t having = warp_vote(value), earlier = having & ((1U << WARP_THREAD) - 1), before = *latest;
    const uint32_t last = __shfl_sync(~0U, value, WARP_THREADS - 1 - __clz(having));
    value = __shfl_sync(~0U, value, WARP_THREADS - 1 - __clz(earlier));
    *latest = having ? last : before;
    return earlier ? value : before;
}

#else
#define WARP_FN static inline
enum { WARP_THREAD = 0, WARP_THREADS = 1 };

WARP_FN uint32_t warp_vote(bool yes)
{
    return yes;
}

WARP_FN uint32_t warp_or(uint32_t value)
{
    return value;
}

WARP_FN uint64_t warp_get(uint64_t value, unsigned thread)
{
    (void)thread;
    return value;
}

WARP_FN unsigned votes_count(uint32_t votes)
{
    return votes;
}

WARP_FN uint32_t warp_latest(uint32_t value, uint32_t *latest)
{
    const uint32_t before = *latest;
    *latest = value ? value : before;
    return before;
}
#endif

/* How many threads come before the first of these. */
WARP_FN unsigned votes_first(uint32_t votes)
{
    return votes_count(~votes & (votes - 1) & (~0U >> (32 - WARP_THREADS)));
}

WARP_FN unsigned votes_before(uint32_t votes)
{
    return votes_count(votes & ((1U << WARP_THREAD) - 1));
}
