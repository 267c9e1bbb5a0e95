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

/* A warp copies so many times 16 bytes from host memory, at such a boundary. PCIe is short of requests before
 * it is short of bytes, so each load takes whole lines. Asynchronous copies were a quarter slower. */
BLOCK_FN void warp_fetch(uint32_t *to, const uint32_t *from, int quads)
{
    enum { LINE_QUADS = 8, AT_ONCE = 4 };
    const int lead = (uintptr_t)from / sizeof(uint4) % LINE_QUADS;
    for (int first = (int)WARP_THREAD - lead; first < quads; first += AT_ONCE * WARP_THREADS) {
        uint4 held[AT_ONCE];
#pragma unroll
        for (int i = 0, quad = first; i < AT_ONCE; i++, quad += WARP_THREADS)
            if ((unsigned)quad < (unsigned)quads)
                held[i] = __ldcg((const uint4 *)from + quad);
#pragma unroll
        for (int i = 0, quad = first; i < AT_ONCE; i++, quad += WARP_THREADS)
            if ((unsigned)quad < (unsigned)quads)
                ((uint4 *)to)[quad] = held[i];
    }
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

BLOCK_FN void warp_fetch(uint32_t *to, const uint32_t *from, int quads)
{
    memcpy(to, from, (size_t)quads * 16);
}
#endif
