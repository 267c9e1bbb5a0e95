/* The finders as device functions, for any kernel to call. */
#pragma once

#include "gpu-pipe/finders/find.h"

/* One event's shared memory, for a team of up to ROOM warps. The caller fills `hits` and reads `rings`. */
template <int FINDER, int ROOM = WARPS_MAX> struct finder_scratch;

#define FINDER_SCRATCH(id, name, find, scratch, desk)                                                 \
    template <int ROOM> struct finder_scratch<id, ROOM> : event_scratch {                             \
        desk desks[ROOM];                                                                             \
        scratch own[id == FINDER_MULTI ? howmany(ROOM, ATTEMPTS) : 1];                                \
        __device__ __forceinline__ void run(struct team team, const finder_tables *tables, int count) \
        {                                                                                             \
            find(team, tables, this, own, desks, count);                                              \
        }                                                                                             \
    };
FINDERS(FINDER_SCRATCH)

/* An address in shared memory, held in a register. It is slow to work out, and would be at every use. */
template <typename T> __device__ __forceinline__ T *held_address(T *shared)
{
    static_assert(alignof(T) >= 64, "the compiler is told so");
    return (T *)__cvta_shared_to_generic(lanes_greatest(__cvta_generic_to_shared(shared) / 64) * 64);
}

/* Called by all threads of a one-dimensional block of WARPS warps (1, 2, 4 or 8), with the same `hit_count`
 * of at most find_hits_max(). They must have passed a barrier since the hits were written. It ends with one,
 * and overwrites scratch->hits. The rings do not depend on WARPS. */
template <int FINDER, int WARPS, int ROOM>
__device__ __forceinline__ void find_event(const finder_tables &tables, finder_scratch<FINDER, ROOM> *scratch,
                                           unsigned hit_count)
{
    static_assert(WARPS <= ROOM && WARPS <= WARPS_MAX, "each warp needs a desk");
    /* The reductions tell the compiler that all lanes agree, which spares it guarding against divergence. */
    struct team team = {WARPS == 1 ? 0 : lanes_greatest(threadIdx.x / LANES), WARPS};
    scratch = held_address(scratch);
    scratch->run(team, &tables, lanes_greatest(hit_count));
}

/* What a block needs in the GPU's main memory for an event that is not small. */
struct crowd_block {
    crowd_scratch scratch;
    alignas(sizeof(uint4)) event_rings rings;
};

/* As find_event(), by a block of up to 32 warps, from block->scratch.field.key to block->rings. `counts` and
 * a desk for each warp lie in shared memory. */
template <int WARPS>
__device__ __forceinline__ void find_crowded(const finder_tables &tables, crowd_block *block,
                                             crowd_counts *counts, guess_desk *desks, unsigned hit_count)
{
    struct team team = {lanes_greatest(threadIdx.x / LANES), WARPS};
    crowd_find(team, &tables, &block->scratch, counts, held_address(&desks[team.warp]),
               lanes_greatest(hit_count), &block->rings);
}
