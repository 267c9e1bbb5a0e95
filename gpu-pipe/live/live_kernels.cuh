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

template <int FINDER, int WARPS> struct cell_scratch : finder_scratch<FINDER, WARPS> {
    menu_fronts fronts;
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

/* One warp calls it. */
static __device__ __forceinline__ void send_verdict(const live_arguments &live, uint64_t cell,
                                                    uint32_t verdict, const event_rings *rings,
                                                    uint32_t seen_ns)
{
    const unsigned slot = cell % FRAME_RING_CELLS, lane = lane_index();
    if (live.extras & FRAME_RING_WITH_RINGS) {
        if (lane <= rings->count)
            ((uint4 *)&live.frame_ring->rings[slot])[lane] = ((const uint4 *)rings)[lane];
        __threadfence_system(); /* the verdict tells the host that the rings are there */
        __syncwarp();
    }
    if (!lane) {
        if (live.extras & FRAME_RING_WITH_TIMES)
            *(volatile uint64_t *)&live.frame_ring->times[slot] = gpu_clock_ns() << 32 | seen_ns;
        *(volatile uint32_t *)&live.frame_ring->verdicts[slot] = verdict | cell_tag(cell);
    }
    __syncwarp();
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

    const bool gives_verdict = lanes_greatest(threadIdx.x / LANES) == WARPS - 1;
    const unsigned unmapped = count_unmapped<WARPS * LANES>(live, scratch->words, hit_count);
    if (gives_verdict) /* only now: the menus may have been replaced while the block waited */
        warp_menu_prefetch(&scratch->fronts, live.menus);
    find_event<FINDER, WARPS>(live.tables, scratch, hit_count);
    if (gives_verdict) {
        const uint32_t lines =
            warp_menu_lines(&scratch->fronts, live.menus, hit_count - unmapped, &scratch->rings);
        send_verdict(live, cell, verdict_of(lines, &scratch->rings, unmapped), &scratch->rings, seen_ns);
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

/* The last block watches the heartbeat; the others judge cells. All must fit the GPU at once. */
template <int FINDER, int WARPS>
static __global__ __launch_bounds__(WARPS *LANES, RESIDENT_WARPS / WARPS) void judge_resident(
    const __grid_constant__ live_arguments live, uint64_t)
{
    __shared__ cell_scratch<FINDER, WARPS> memory;
    auto *scratch = held_address(&memory);
    if (blockIdx.x < gridDim.x - 1)
        while (judge_cell<FINDER, WARPS>(live, scratch, threadIdx.x < LANES ? take_cell(live) : 0))
            continue;
    else if (!threadIdx.x)
        watch_heartbeat(live);
}

template <int FINDER, int WARPS>
static __global__ __launch_bounds__(WARPS *LANES, RESIDENT_WARPS / WARPS) void judge_batch(
    const __grid_constant__ live_arguments live, uint64_t first_cell)
{
    __shared__ cell_scratch<FINDER, WARPS> scratch;
    judge_cell<FINDER, WARPS>(live, &scratch, first_cell + blockIdx.x);
}
