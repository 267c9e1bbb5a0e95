/* The kernels that judge a frame ring's cells: a block for each, either resident or launched on a
 * batch. */
#pragma once

#include "gpu-pipe/finders/team.cuh"
#include "gpu-pipe/live/live.h"
#include "gpu-pipe/live/menu_kernel.cuh"

enum {
    RESIDENT_WARPS = 16, /* that a multiprocessor must hold, which caps the registers */
    CELLS_POLLED = 80,   /* at once, across PCIe; nearly every frame at 10 MHz has fewer */
};

/* In pinned host memory. */
struct heartbeat {
    uint32_t beats, stop;
};

/* What the blocks share. It lies on the GPU, because polls of one host address by many blocks are served one
 * by one. */
struct roster {
    alignas(128) unsigned long long cells_taken;
    alignas(128) unsigned long long cells_seen;
    alignas(128) uint32_t stopped;
};

struct live_arguments {
    finder_tables tables;
    struct frame_ring *frame_ring; /* the host's, or in stream mode a copy on the GPU */
    const uint32_t *words;         /* its own, or the builder's copy */
    unsigned cells_polled;
    const channel_set *channels;
    menu *menus; /* by slot */
    unsigned extras;
    const heartbeat *host;
    roster *workers;
    crowd_block *crowd_blocks; /* one for each block; NULL unless the finder is multi */
};

/* The first warp takes the next cell, so that none waits behind a heavy event. Polling loads the link and
 * slows the host's stores, so it then holds back until that cell is among the next few. */
static __device__ __forceinline__ uint64_t take_cell(const live_arguments &live)
{
    uint64_t cell = __shfl_sync(~0U, threadIdx.x ? 0 : atomicAdd(&live.workers->cells_taken, 1), 0);
    while (cell >= load_fresh(&live.workers->cells_seen) + live.cells_polled &&
           !load_fresh(&live.workers->stopped))
        continue;
    return cell;
}

/* The verdict goes last: it tells the host that all else is there. */
static __device__ __forceinline__ void close_cell(const live_arguments &live, uint64_t cell, uint32_t verdict,
                                                  uint32_t seen_ns)
{
    const unsigned slot = cell % FRAME_RING_CELLS;
    if (live.extras & FRAME_RING_WITH_TIMES)
        *(volatile uint64_t *)&live.frame_ring->times[slot] = gpu_clock_ns() << 32 | seen_ns;
    *(volatile uint32_t *)&live.frame_ring->verdicts[slot] = verdict | cell_tag(cell);
}

/* As take_cell(), where most cells only continue an event. The warp closes those itself, and at an event's
 * first cell it takes all of the rest that no other block has. */
static __device__ __forceinline__ uint64_t take_event(const live_arguments &live)
{
    for (;;) {
        const uint64_t cell = take_cell(live);
        uint32_t word;
        for (unsigned polls = 1; !word_has_tag(
                 word = lanes_pick((int)load_fresh(&live.words[word_place(cell, 0)]), 0), cell_tag(cell));
             polls++)
            if (polls % POLLS_BETWEEN_CHECKS == 0 && lanes_agreed((int)load_fresh(&live.workers->stopped)))
                return cell;
        uint64_t first = cell, end = cell + 1;
        if (word & WORD_OPENS_EVENT) {
            end = cell + event_cells(header_hit_count(word));
            first = __shfl_sync(~0U, threadIdx.x ? 0 : atomicMax(&live.workers->cells_taken, end), 0);
        }
        for (uint64_t own = first + threadIdx.x; own < end; own += LANES)
            close_cell(live, own, 0, gpu_clock_ns());
        if (!threadIdx.x && first < end)
            atomicAdd(&live.workers->cells_seen, end - first);
        __syncwarp();
        if (word & WORD_OPENS_EVENT)
            return cell;
    }
}

template <int FINDER, int WARPS> struct cell_scratch : finder_scratch<FINDER, WARPS> {
    menu_fronts fronts;
    crowd_counts counts;
    uint64_t cell;
    uint32_t header, seen_ns;
};

/* The whole block counts the hits whose channel is not in the geometry. It ends with a barrier. */
template <int THREADS>
static __device__ __forceinline__ unsigned count_unmapped(const live_arguments &live, const int *words,
                                                          unsigned hit_count)
{
    unsigned unmapped = 0, first = 0;
    do {
        unsigned index = first + threadIdx.x;
        unmapped += __syncthreads_count(index < hit_count &&
                                        !channel_is_in(live.channels, words[index] & HIT_WORD_CHANNEL_MASK));
    } while ((first += THREADS) < hit_count);
    return unmapped;
}

/* One warp calls it, after warp_menu_prefetch(). */
template <unsigned RINGS_MAX>
static __device__ __forceinline__ void send_verdict(const live_arguments &live, const menu_fronts *fronts,
                                                    uint64_t cell, unsigned hit_count, unsigned unmapped,
                                                    const event_rings *rings, uint32_t seen_ns)
{
    const unsigned lane = lane_index();
    const uint32_t lines = warp_menu_lines<RINGS_MAX>(fronts, live.menus, hit_count - unmapped, rings);
    const uint32_t verdict = verdict_of(lines, rings, unmapped);
    if (live.extras & FRAME_RING_WITH_RINGS) {
        for (unsigned i = lane; i <= min(rings->count, RINGS_MAX); i += LANES)
            ((uint4 *)cell_rings(live.frame_ring, cell))[i] = ((const uint4 *)rings)[i];
        __threadfence_system(); /* the verdict tells the host that the rings are there */
        __syncwarp();
    }
    if (!lane)
        close_cell(live, cell, verdict, seen_ns);
    __syncwarp();
}

template <int WARPS> static __device__ __forceinline__ bool gives_verdict()
{
    return lanes_greatest(threadIdx.x / LANES) == WARPS - 1;
}

/* The whole block judges an event that is not small. False when told to stop. */
template <int WARPS>
static __device__ __forceinline__ bool judge_crowded(const live_arguments &live,
                                                     cell_scratch<FINDER_MULTI, WARPS> *scratch,
                                                     uint64_t cell, unsigned hit_count, uint32_t seen_ns)
{
    crowd_block *block = &live.crowd_blocks[blockIdx.x];
    int *words = block->scratch.field.key;
    if (!frame_ring_fetch_all(live.words, cell, hit_count, words, &live.workers->stopped))
        return false;
    const unsigned unmapped = count_unmapped<WARPS * LANES>(live, words, hit_count);
    find_crowded<WARPS>(live.tables, block, &scratch->counts, scratch->desks, hit_count);
    if (gives_verdict<WARPS>())
        send_verdict<EVENT_RINGS_MAX>(live, &scratch->fronts, cell, hit_count, unmapped, &block->rings,
                                      seen_ns);
    return true;
}

/* The first warp fetches the event, and only it needs `own_cell`. The last gives the verdict, while the first
 * goes on to the next event. False when told to stop. */
template <int FINDER, int WARPS>
static __device__ __forceinline__ bool judge_cell(const live_arguments &live,
                                                  cell_scratch<FINDER, WARPS> *scratch, uint64_t own_cell)
{
    if (threadIdx.x < LANES) {
        uint32_t header = frame_ring_fetch(live.words, own_cell, scratch->words, &live.workers->stopped);
        if (!threadIdx.x) {
            scratch->cell = own_cell;
            scratch->header = header;
            scratch->seen_ns = live.extras & FRAME_RING_WITH_TIMES ? gpu_clock_ns() : 0;
            atomicAdd(&live.workers->cells_seen, 1);
        }
    }
    __syncthreads();
    const uint64_t cell = scratch->cell;
    const uint32_t header = scratch->header, seen_ns = scratch->seen_ns, hit_count = header_hit_count(header);
    if (header == ~0U)
        return false;

    const bool is_small = hit_count <= find_hits_max(FINDER, &live.tables);
    const unsigned small_count = is_small ? hit_count : 0;
    const unsigned unmapped = count_unmapped<WARPS * LANES>(live, scratch->words, small_count);
    if (gives_verdict<WARPS>()) /* only now: the menus may have been replaced while the block waited */
        warp_menu_prefetch(&scratch->fronts, live.menus);
    if constexpr (WARPS <= WARPS_MAX) {
        find_event<FINDER, WARPS>(live.tables, scratch, small_count);
    } else if (lanes_agreed(is_small)) {
        if (lanes_greatest(threadIdx.x / LANES) == 0)
            find_event<FINDER, 1>(live.tables, scratch, small_count);
        __syncthreads();
    }
    if constexpr (FINDER == FINDER_MULTI) {
        if (__builtin_expect(lanes_agreed(!is_small || scratch->rings.has_more), false))
            return judge_crowded<WARPS>(live, scratch, cell, hit_count, seen_ns);
    }
    if (gives_verdict<WARPS>()) {
        if (FINDER != FINDER_MULTI && !is_small) {
            scratch->rings.has_more = true;
            __syncwarp();
        }
        send_verdict<SMALL_RINGS_MAX>(live, &scratch->fronts, cell, hit_count, unmapped,
                                      (const event_rings *)&scratch->rings, seen_ns);
    }
    return true;
}

/* The kernel must end by itself if its host dies or hangs. A lack of events does not show that, as spills are
 * far apart, so the host sends a heartbeat. */
static __device__ void watch_heartbeat(const live_arguments &live)
{
    uint32_t beats = 0;
    for (uint64_t heard_ns = gpu_clock_ns();
         !load_fresh(&live.host->stop) && gpu_clock_ns() - heard_ns < HEARTBEAT_PATIENCE_NS;) {
        __nanosleep(500000);
        if (load_fresh(&live.host->beats) != beats) {
            beats = load_fresh(&live.host->beats);
            heard_ns = gpu_clock_ns();
        }
    }
    *(volatile uint32_t *)&live.workers->stopped = true;
}

/* A cell_scratch, which may be too large to be declared as one. */
extern __shared__ __align__(64) char cell_memory[];

/* The last block watches the heartbeat; the others judge cells. All must fit the GPU at once. */
template <int FINDER, int WARPS>
static __global__ __launch_bounds__(WARPS *LANES, howmany(RESIDENT_WARPS, WARPS)) void judge_resident(
    const __grid_constant__ live_arguments live, uint64_t, uint64_t)
{
    auto *scratch = held_address((cell_scratch<FINDER, WARPS> *)cell_memory);
    if (blockIdx.x < gridDim.x - 1)
        while (judge_cell<FINDER, WARPS>(live, scratch,
                                         threadIdx.x >= LANES ? 0
                                         : WARPS > WARPS_MAX  ? take_event(live)
                                                              : take_cell(live)))
            continue;
    else if (!threadIdx.x)
        watch_heartbeat(live);
}

template <int FINDER, int WARPS>
static __global__ __launch_bounds__(WARPS *LANES, howmany(RESIDENT_WARPS, WARPS)) void judge_batch(
    const __grid_constant__ live_arguments live, uint64_t first_cell, uint64_t end_cell)
{
    for (uint64_t cell = first_cell + blockIdx.x; cell < end_cell; cell += gridDim.x)
        if (!judge_cell<FINDER, WARPS>(live, (cell_scratch<FINDER, WARPS> *)cell_memory, cell))
            return;
}
