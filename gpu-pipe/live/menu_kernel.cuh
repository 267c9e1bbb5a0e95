/* A warp applies both menus to an event at once: half a warp a menu, and a lane a clause. */
#pragma once

#include "common/frame_ring/gpu.cuh"
#include "common/physics/menu.h"
#include "gpu-pipe/lanes/lanes.h"

#include <cuda_pipeline_primitives.h>

static_assert(MENU_SLOTS * MENU_CLAUSES == 32 && SMALL_RINGS_MAX <= MENU_CLAUSES, "a lane for each");

/* The front of each menu and clause. It settles most events, and is small enough for shared memory. */
struct menu_fronts {
    union {
        struct apparatus apparatus;
        uint4 quad[offsetof(struct menu, clause) / sizeof(uint4)];
    } menu[MENU_SLOTS];
    uint4 clause[MENU_SLOTS * MENU_CLAUSES]
                [offsetof(struct clause, range[EVENT_QUANTITY_COUNT]) / sizeof(uint4)];
};

static_assert(offsetof(clause, range[EVENT_QUANTITY_COUNT]) % sizeof(uint4) == 0, "a front is whole quads");

/* All 32 lanes start the copy, which goes on while they find the rings. A copy of less than a quad
 * would go through the multiprocessor's cache. */
static __device__ __forceinline__ void warp_menu_prefetch(menu_fronts *fronts, const menu *menus)
{
    const unsigned slot = lane_index() / MENU_CLAUSES, place = lane_index() % MENU_CLAUSES;
    if (place < COUNT_OF(fronts->menu->quad))
        __pipeline_memcpy_async(&fronts->menu[slot].quad[place], (const uint4 *)&menus[slot] + place,
                                sizeof(uint4));
#pragma unroll
    for (unsigned i = 0; i < COUNT_OF(*fronts->clause); i++)
        __pipeline_memcpy_async(&fronts->clause[lane_index()][i],
                                (const uint4 *)&menus[slot].clause[place] + i, sizeof(uint4));
    __pipeline_commit();
}

/* The same lanes call it, and each gets the lines of both menus, as verdict_of() takes them. */
template <unsigned RINGS_MAX>
static __device__ __forceinline__ uint32_t warp_menu_lines(const menu_fronts *fronts, const menu *menus,
                                                           unsigned hit_count, const event_rings *rings)
{
    const unsigned all = ~0U, slot = lane_index() / MENU_CLAUSES, place = lane_index() % MENU_CLAUSES;
    __pipeline_wait_prior(0);
    __syncwarp();
    const apparatus *own_apparatus = &fronts->menu[slot].apparatus;
    clause own_clause;
    memcpy(&own_clause, __builtin_assume_aligned(fronts->clause[lane_index()], sizeof(uint4)),
           sizeof(*fronts->clause));

    /* The lanes of each half also stand for a ring each, in as many turns as that takes. */
    const unsigned count = rings->count, end = RINGS_MAX <= MENU_CLAUSES ? 1 : count;
    const auto own_ring = [&](unsigned first) { return &rings->ring[min(first + place, RINGS_MAX - 1)]; };
    unsigned electrons = 0;
    for (unsigned first = 0; first < end; first += MENU_CLAUSES) {
        const bool is_electron = (first + place < count) & is_electron_like(own_apparatus, own_ring(first));
        electrons += __popc((uint16_t)(__ballot_sync(all, is_electron) >> slot * MENU_CLAUSES));
    }
    quantities own = quantities_of_counts(hit_count, count, electrons);
    uint32_t lines = 0;
    if (__builtin_expect(__any_sync(all, clause_awaits_ring(&own_clause, &own, &lines)), false)) {
#pragma unroll
        for (int i = EVENT_QUANTITY_COUNT; i < L0_QUANTITY_COUNT; i++) {
            uint64_t both = load_fresh((const uint64_t *)&menus[slot].clause[place].range[i]);
            memcpy(&own_clause.range[i], &both, sizeof(both));
        }
        for (unsigned first = 0; first < end; first += MENU_CLAUSES) {
            if (first + place < count)
                quantities_set_ring(&own, own_apparatus, own_ring(first));
#pragma unroll 1
            for (unsigned ring = 0; ring < min(count - first, (unsigned)MENU_CLAUSES); ring++) {
                quantities candidate = own;
#pragma unroll
                for (int i = EVENT_QUANTITY_COUNT; i < L0_QUANTITY_COUNT; i++)
                    candidate.value[i] = __shfl_sync(all, own.value[i], ring, MENU_CLAUSES);
                lines |= clause_bit(&own_clause, &candidate, L0_QUANTITY_COUNT);
            }
        }
    }
    return __reduce_or_sync(all, lines << slot * MENU_LINES);
}
