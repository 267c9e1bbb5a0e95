/* The threads that build one frame together: a block on the GPU, and a single thread on the CPU. */
#pragma once

#include "common/base/warp.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared here. */
#define FOR_THREADS(i, count) for (unsigned i = BLOCK_THREAD; i < (count); i += BLOCK_THREADS)
#define FOR_WARPS(i, count) \
    for (unsigned i = BLOCK_THREAD / WARP_THREADS; i < (count); i += BLOCK_THREADS / WARP_THREADS)
#define FOR_WARP_THREADS(i, count) for (unsigned i = WARP_THREAD; i < (count); i += WARP_THREADS)
/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef __CUDACC__
#include <cuda_pipeline.h>

#define BLOCK_FN static __device__ __forceinline__
#define BLOCK_THREAD threadIdx.x
#define IN_EIGHTS _Pragma("unroll 8") /* so that a loop's loads overlap */
enum { BLOCK_THREADS = 1024 };

BLOCK_FN void block_sync(void)
{
    __syncthreads();
}

/* Returns the value before. */
BLOCK_FN uint32_t block_add(uint32_t *shared, uint32_t value)
{
    return atomicAdd(shared, value);
}

BLOCK_FN void block_or(uint32_t *shared, uint32_t value)
{
    atomicOr(shared, value);
}

/* The sum of the earlier threads' values. All threads call it, and may use `sums` again after a block_sync().
 */
BLOCK_FN uint32_t block_sum_before(uint32_t value, uint32_t sums[WARP_THREADS])
{
    const unsigned lane = threadIdx.x % WARP_THREADS, warp = threadIdx.x / WARP_THREADS;
    uint32_t through = value;
#pragma unroll
    for (unsigned step = 1; step < WARP_THREADS; step *= 2)
        through += __shfl_up_sync(~0U, through, step) * (lane >= step);
    if (lane == WARP_THREADS - 1)
        sums[warp] = through;
    __syncthreads();
    return __reduce_add_sync(~0U, lane < warp ? sums[lane] : 0) + through - value;
}

/* Starts a copy from host memory, of 16 bytes at such a boundary. Many are under way at once, across PCIe. */
BLOCK_FN void fetch_quad(uint32_t *to, const uint32_t *from)
{
    __pipeline_memcpy_async(to, from, 16);
}

/* For those that this warp has started. */
BLOCK_FN void await_quads(void)
{
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncwarp();
}

#else
#include <string.h>

#define BLOCK_FN static inline
#define IN_EIGHTS
enum { BLOCK_THREAD = 0, BLOCK_THREADS = 1 };

BLOCK_FN void block_sync(void)
{
}

BLOCK_FN uint32_t block_add(uint32_t *shared, uint32_t value)
{
    return (*shared += value) - value;
}

BLOCK_FN void block_or(uint32_t *shared, uint32_t value)
{
    *shared |= value;
}

BLOCK_FN uint32_t block_sum_before(uint32_t value, const uint32_t sums[WARP_THREADS])
{
    (void)value, (void)sums;
    return 0;
}

BLOCK_FN void fetch_quad(uint32_t *to, const uint32_t *from)
{
    memcpy(to, from, 16);
}

BLOCK_FN void await_quads(void)
{
}
#endif
