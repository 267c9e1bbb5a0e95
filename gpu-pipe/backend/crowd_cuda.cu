/* The events of a batch that are not small: a block for each, as many at once as the GPU holds. */
#include "gpu-pipe/backend/streams.cuh"
#include "gpu-pipe/finders/team.cuh"

struct crowd_arguments {
    finder_tables tables;
    crowded_list list;
    const uint32_t *first_hit;
    const struct hit *hits;
    ring_slot *slots, *slots_end;
    crowd_block *blocks;
};

extern __shared__ guess_desk desks[]; /* one a warp */

template <int WARPS, int BLOCKS>
static __global__
__launch_bounds__(WARPS *LANES, BLOCKS) void find_crowded_batch(const __grid_constant__ crowd_arguments batch)
{
    __shared__ crowd_counts counts;
    __shared__ unsigned taken;
    crowd_block *block = &batch.blocks[blockIdx.x];
    for (;;) {
        if (!threadIdx.x)
            taken = atomicAdd(&batch.list.counts[1], 1);
        __syncthreads();
        if (lanes_agreed(taken >= batch.list.counts[0]))
            return;
        const unsigned event = batch.list.events[taken];
        const unsigned ends = batch.first_hit[event + threadIdx.x % 2]; /* in one read, as it crosses PCIe */
        const unsigned first = lanes_pick(ends, 0), hit_count = lanes_pick(ends, 1) - first;
        const int *__restrict__ hits = (const int *)batch.hits + first;
#pragma unroll 4
        for (unsigned i = threadIdx.x; i < hit_count; i += WARPS * LANES)
            block->scratch.field.key[i] = __ldg(&hits[i]);
        __syncthreads();
        find_crowded<WARPS>(batch.tables, block, &counts, desks, hit_count);

        ring_slot *slot = &batch.slots[event];
        event_rings *whole = batch_whole_rings(batch.slots_end, first);
        const uint4 *from = (const uint4 *)&block->rings;
        const unsigned count = block->rings.count;
        for (unsigned i = threadIdx.x; i <= count; i += WARPS * LANES) {
            if (count > SMALL_RINGS_MAX)
                ((uint4 *)whole)[i] = from[i];
            if (i && i <= SMALL_RINGS_MAX)
                ((uint4 *)slot)[i] = from[i];
        }
        if (!threadIdx.x)
            slot_describe(slot, &block->rings, whole);
    }
}

int crowded_prepare(cuda_streams *cuda, const event_batch *batch, const ring_slot *slots)
{
    crowded_list *list = &cuda->crowded;
    list->slots = slots;
    if (!list->is_used) {
        CUDA_TRY(cudaMallocHost(&list->is_used, sizeof(*list->is_used)));
        *list->is_used = true;
    }
    if (cuda->crowded_room < batch->count) {
        cudaFree(list->counts);
        list->counts = NULL;
        cuda->crowded_room = 0;
        CUDA_TRY(cudaMalloc(&list->counts, (2 + batch->capacity) * sizeof(*list->counts)));
        list->events = list->counts + 2;
        cuda->crowded_room = batch->capacity;
        *list->is_used = true;
    }
    if (*list->is_used) {
        CUDA_TRY(cudaMemsetAsync(list->counts, 0, 2 * sizeof(*list->counts), cuda->stream[0]));
        CUDA_TRY(cudaStreamSynchronize(cuda->stream[0]));
        *list->is_used = false;
    }
    return 0;
}

struct crowd_kernel {
    void (*run)(crowd_arguments);
    unsigned warps, blocks; /* the second, on each multiprocessor */
};

/* Light events have too few jobs for many warps. Heavy ones take whole multiprocessors, so that those under
 * way fit the L2 cache; and so do events that are too few to fill the GPU. Not every GPU has the shared
 * memory for that. */
static crowd_kernel kernel_for(size_t events, size_t hits, unsigned multiprocessors, size_t shared_bytes_max)
{
    enum { LIGHT_HITS = 300, HEAVY_HITS = 3000 };
    if ((events <= multiprocessors || hits > events * HEAVY_HITS) &&
        32 * sizeof(guess_desk) < shared_bytes_max)
        return {find_crowded_batch<32, 1>, 32, 1};
    return hits < events * LIGHT_HITS ? crowd_kernel{find_crowded_batch<4, 10>, 4, 10}
                                      : crowd_kernel{find_crowded_batch<8, 5>, 8, 5};
}

int crowded_run(cuda_streams *cuda, const finder_tables &tables, const event_batch *batch, ring_slot *slots)
{
    int gpu, multiprocessors, shared_bytes_max;
    unsigned events;
    cudaStream_t stream = cuda->stream[0];
    CUDA_TRY(cudaGetDevice(&gpu));
    CUDA_TRY(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, gpu));
    CUDA_TRY(cudaDeviceGetAttribute(&shared_bytes_max, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu));
    CUDA_TRY(cudaMemcpyAsync(&events, cuda->crowded.counts, sizeof(events), cudaMemcpyDeviceToHost, stream));
    CUDA_TRY(cudaStreamSynchronize(stream));

    const crowd_kernel kernel = kernel_for(events, batch->first_hit[batch->count] - batch->first_hit[0],
                                           multiprocessors, shared_bytes_max);
    const unsigned blocks = MIN(events, multiprocessors * kernel.blocks),
                   shared_bytes = kernel.warps * sizeof(guess_desk);
    CUDA_TRY(cudaFuncSetAttribute(kernel.run, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    if (cuda->crowd_block_count < blocks) {
        cudaFree(cuda->crowd_blocks);
        cuda->crowd_blocks = NULL;
        cuda->crowd_block_count = 0;
        CUDA_TRY(cudaMalloc(&cuda->crowd_blocks, blocks * sizeof(crowd_block)));
        cuda->crowd_block_count = blocks;
    }
    kernel.run<<<blocks, kernel.warps * LANES, shared_bytes, stream>>>(
        {tables, cuda->crowded, batch->first_hit, batch->hits, slots, slots + batch->capacity,
         (crowd_block *)cuda->crowd_blocks});
    CUDA_TRY(cudaGetLastError());
    CUDA_TRY(cudaStreamSynchronize(stream));
    return 0;
}
