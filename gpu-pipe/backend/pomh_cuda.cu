#include "gpu-pipe/backend/streams.cuh"
#include "gpu-pipe/finders/classic/histograms.h"

#include <cooperative_groups.h>

/* Blocks of one warp, few enough to be resident together on any GPU. With more tubes they take several turns.
 */
enum { BLOCKS_MAX = 128 };

/* The best peak of each block. Searches use the two rows in turn, so one barrier a search is enough. */
struct exchange {
    int peak[2][BLOCKS_MAX];
};

static __device__ int grid_greatest(int *slots, int value)
{
    if (lane_leads())
        slots[blockIdx.x] = value;
    cooperative_groups::this_grid().sync();
    for (unsigned block = lane_index(); block < gridDim.x; block += LANES)
        value = max(value, slots[block]);
    return lanes_greatest(value);
}

/* Every block keeps its own copy of the event and fits the same rings; only the search is shared out. */
static __global__ __launch_bounds__(LANES) void pomh_batch(const __grid_constant__ finder_tables tables,
                                                           const uint32_t *first_hit, const struct hit *hits,
                                                           size_t count, struct exchange *exchange,
                                                           ring_slot *rings)
{
    __shared__ event_scratch event;
    __shared__ peel_scratch scratch;
    const struct team block = {0, 1}, grid = {(int)blockIdx.x, (int)gridDim.x};
    struct point_store store;
    unsigned searches = 0;
    for (size_t number = 0; number < count; number++) {
        const bool is_small = first_hit[number + 1] - first_hit[number] <= SMALL_HITS_MAX;
        const int hit_count = is_small ? first_hit[number + 1] - first_hit[number] : 0;
        for (int i = lane_index(); i < hit_count; i += LANES)
            event.hits[i] = hits[first_hit[number] - first_hit[0] + i];
        team_sync(block);
        for (struct peel peel = peel_start(block, &tables, &event, &scratch, &store, hit_count);
             peel_goes_on(&peel);) {
            struct histogram histogram;
            int peak =
                grid_greatest(exchange->peak[searches++ % 2], histograms_search(&peel, grid, &histogram, 1));
            peel_take(&peel, histograms_circle(&tables, peak));
        }
        if (blockIdx.x == 0 && threadIdx.x < event.rings.count)
            rings[number].ring[threadIdx.x] = event.rings.ring[threadIdx.x];
        if (blockIdx.x == 0 && lane_leads()) {
            rings[number].count = event.rings.count;
            rings[number].has_more = event.rings.has_more || !is_small;
            rings[number].whole_offset = 0;
        }
    }
}

static size_t hit_bytes(const event_batch *batch)
{
    return (batch->first_hit[batch->count] - batch->first_hit[0]) * sizeof(struct hit);
}

/* All blocks read every hit, so the batch is first copied to the GPU, into the memory after `exchange`. */
static int copy_and_launch(finder_tables tables, cudaStream_t stream, const event_batch *batch,
                           struct exchange *exchange, ring_slot *rings)
{
    size_t count = batch->count;
    uint32_t *first_hit = (uint32_t *)(exchange + 1);
    struct hit *hits = (struct hit *)(first_hit + count + 1);
    CUDA_TRY(cudaMemcpyAsync(first_hit, batch->first_hit, (count + 1) * sizeof(*first_hit),
                             cudaMemcpyHostToDevice, stream));
    CUDA_TRY(cudaMemcpyAsync(hits, batch->hits + batch->first_hit[0], hit_bytes(batch),
                             cudaMemcpyHostToDevice, stream));
    void *arguments[] = {&tables, &first_hit, &hits, &count, &exchange, &rings};
    int blocks = MIN(howmany(tables.channel_count, LANES), (int)BLOCKS_MAX);
    CUDA_TRY(cudaLaunchCooperativeKernel(pomh_batch, blocks, LANES, arguments, 0, stream));
    CUDA_TRY(cudaStreamSynchronize(stream));
    return 0;
}

int pomh_run(const finder_tables &tables, cudaStream_t stream, const event_batch *batch, ring_slot *rings)
{
    struct exchange *exchange;
    CUDA_TRY(cudaMallocAsync(
        &exchange, sizeof(*exchange) + (batch->count + 1) * sizeof(uint32_t) + hit_bytes(batch), stream));
    int status = copy_and_launch(tables, stream, batch, exchange, rings);
    cudaFreeAsync(exchange, stream);
    return status;
}
