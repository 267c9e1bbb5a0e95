/* The GPU's reader of a frame ring's events. */
#pragma once

#include "common/frame_ring/frame_ring.h"

/* Bypasses the multiprocessor's cache, which could keep an old value for as long as the kernel runs. */
template <typename T> static __device__ __forceinline__ T load_fresh(const T *address)
{
    return *(const volatile T *)address;
}

/* A resident kernel ends by itself when it has not heard its host for so long. */
static const uint64_t HEARTBEAT_PATIENCE_NS = 3000000000;

static __device__ __forceinline__ uint64_t gpu_clock_ns()
{
    uint64_t now_ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now_ns));
    return now_ns;
}

enum { POLLS_BETWEEN_CHECKS = 64 };

/* A block's first warp waits for a cell and puts a small event's hits in `words`, two a lane. Returns the
 * header; 0 for a cell that continues an event; ~0 once *stopped is set. The tag of every word is checked, as
 * PCIe reads come in any order. */
static __device__ __forceinline__ uint32_t frame_ring_fetch(const uint32_t *ring_words, uint64_t cell,
                                                            int *words, const uint32_t *stopped)
{
    const unsigned lane = threadIdx.x, all = ~0U;
    uint32_t header = 0;
    for (unsigned first = 0; first <= (header & HEADER_HITS_MASK); first += CELL_WORDS, cell++) {
        const uint64_t *address = (const uint64_t *)&ring_words[cell % FRAME_RING_CELLS * CELL_WORDS] + lane;
        const uint32_t tag = cell_tag(cell), index = first + 2 * lane;
        uint32_t low, high;
        for (unsigned polls = 1, waiting = true; waiting; polls++) {
            if (polls % POLLS_BETWEEN_CHECKS == 0 && load_fresh(stopped))
                return all;
            uint64_t pair = load_fresh(address);
            low = pair;
            high = pair >> 32;
            if (!first)
                header = __shfl_sync(all, low & WORD_OPENS_EVENT ? low : 0, 0);
            unsigned last = header & HEADER_HITS_MASK;
            /* Not word_has_tag(), with which nvcc puts a branch in this loop. */
            waiting = __any_sync(all, (index <= last && (low & TAG_MASK) != tag) ||
                                          (index < last && (high & TAG_MASK) != tag));
        }
        if (index && index <= (header & HEADER_HITS_MASK))
            words[index - 1] = low;
        if (index < (header & HEADER_HITS_MASK))
            words[index] = high;
        if (header_hit_count(header) > SMALL_HITS_MAX)
            break;
    }
    return header;
}

/* The whole block then fetches the hits of an event of any size, four a thread. It ends with a barrier, and
 * returns false once *stopped is set. */
static __device__ __forceinline__ bool frame_ring_fetch_all(const uint32_t *ring_words, uint64_t cell,
                                                            unsigned hit_count, int *words,
                                                            const uint32_t *stopped)
{
    enum { QUAD = 4 };
    bool waiting = false;
    for (unsigned first = QUAD * threadIdx.x; first <= hit_count && !waiting; first += QUAD * blockDim.x) {
        const uint32_t tag = cell_tag(cell + first / CELL_WORDS);
        uint32_t quad[QUAD];
        unsigned polls = 0;
        do {
            asm volatile("ld.volatile.v4.u32 {%0, %1, %2, %3}, [%4];"
                         : "=r"(quad[0]), "=r"(quad[1]), "=r"(quad[2]), "=r"(quad[3])
                         : "l"(&ring_words[word_place(cell, first)]));
            waiting = false;
            for (unsigned i = 0; i < QUAD; i++)
                waiting |= first + i <= hit_count && !word_has_tag(quad[i], tag);
        } while (waiting && (++polls % POLLS_BETWEEN_CHECKS || !load_fresh(stopped)));
        for (unsigned i = 0; i < QUAD; i++)
            if (first + i - 1 < hit_count)
                words[first + i - 1] = quad[i];
    }
    return !__syncthreads_or(waiting);
}
