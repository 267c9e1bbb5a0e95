#include "gpu-pipe/backend/check.cuh"
#include "gpu-pipe/backend/piece.cuh"
#include "gpu-pipe/finders/classic/pomh.cuh"
#include "gpu-pipe/finders/cuda.h"
#include "gpu-pipe/finders/team.cuh"

#include <stdlib.h>

/* A large batch goes in pieces, and is searched by a warp an event. A small batch cannot fill the GPU: it is
 * read where it lies, by a team an event. */
enum { STREAMS = 8, PIECE_EVENTS = 1 << 15, PIECE_HITS = 1 << 20, BLOCK_EVENTS_MAX = 16 };

enum { SMALL_BATCH_EVENTS = 1024, SMALL_BATCH_WARPS = 4 };

/* Lone warps that a multiprocessor is to hold, which limits their registers. */
enum { RESIDENT_WARPS = 25 };

/* Some events of a batch. Event i's hits start at hits[first_hit[i] - skipped_hits]. */
struct piece {
    unsigned count, block_events;
    const uint32_t *first_hit;
    const struct hit *hits;
    uint32_t skipped_hits;
    event_rings *rings;
};

typedef void batch_kernel(finder_tables, struct piece);

struct cuda_finder {
    int finder;
    batch_kernel *large, *small;
    finder_tables tables;
    cudaStream_t stream[STREAMS];
    struct hit (*hits)[PIECE_HITS]; /* on the device, a piece's for each stream */
};

/* Only the cache lines with rings cross PCIe. They go whole, or the host would have to read them first. */
static __device__ void rings_send(event_rings *to, const event_rings *from)
{
    if (threadIdx.x <= (from->count | (CACHE_LINE_BYTES / sizeof(uint4) - 1)))
        ((uint4 *)to)[threadIdx.x] = ((const uint4 *)from)[threadIdx.x];
}

#define BATCH_BOUNDS(warps) __launch_bounds__((warps)*LANES, (warps) == 1 ? RESIDENT_WARPS : 1)

template <int FINDER, int WARPS>
static __global__ BATCH_BOUNDS(WARPS) void find_batch(const __grid_constant__ finder_tables tables,
                                                      struct piece piece)
{
    __shared__ finder_scratch<FINDER, WARPS> scratch;
    unsigned first = blockIdx.x * piece.block_events, events = min(piece.count - first, piece.block_events);
    /* In one read, as it crosses PCIe. */
    unsigned starts = piece.first_hit[first + min(lane_index(), events)] - piece.skipped_hits;
    ROLLED
    for (unsigned event = 0; event < events; event++) {
        unsigned start = lanes_pick(starts, event), hit_count = lanes_pick(starts, event + 1) - start;
        ROLLED
        for (unsigned i = threadIdx.x; i < hit_count; i += WARPS * LANES)
            scratch.words[i] = ((const int *)piece.hits)[start + i];
        if (threadIdx.x < sizeof(scratch.rings) / sizeof(int))
            ((int *)&scratch.rings)[threadIdx.x] = 0;
        team_sync({0, WARPS});
        find_event<FINDER, WARPS>(tables, &scratch, hit_count);
        rings_send(&piece.rings[first + event], &scratch.rings);
        lanes_sync();
    }
}

int finder_tables_upload(finder_tables *device, const finder_tables *host)
{
    size_t bytes = (host->channel_count + 1) * sizeof(*host->tube);
    *device = *host;
    device->tube = NULL;
    CUDA_TRY(cudaMalloc(&device->tube, bytes));
    CUDA_TRY(cudaMemcpy((void *)device->tube, host->tube, bytes, cudaMemcpyHostToDevice));
    /* A copy from pageable memory may return before it has arrived. */
    CUDA_TRY(cudaStreamSynchronize(0));
    return 0;
}

void finder_tables_unload(finder_tables *device)
{
    cudaFree((void *)device->tube);
}

int cuda_finder_open(struct cuda_finder **opened, int finder, const struct finder_tables *tables)
{
#define KERNELS(id, ...) {find_batch<id, 1>, find_batch<id, SMALL_BATCH_WARPS>},
    static batch_kernel *const kernels[][2] = {FINDERS(KERNELS)};

    struct cuda_finder *cuda = *opened = (struct cuda_finder *)allocate(1, sizeof(*cuda));
    cuda->finder = finder;
    cuda->large = kernels[finder][0];
    cuda->small = kernels[finder][1];
    for (cudaStream_t &stream : cuda->stream)
        CUDA_TRY(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CUDA_TRY(cudaMalloc(&cuda->hits, STREAMS * sizeof(*cuda->hits)));
    return finder_tables_upload(&cuda->tables, tables);
}

void cuda_finder_close(struct cuda_finder *cuda)
{
    for (cudaStream_t stream : cuda->stream)
        if (stream)
            cudaStreamDestroy(stream);
    cudaFree(cuda->hits);
    finder_tables_unload(&cuda->tables);
    free(cuda);
}

int cuda_finder_alloc(void **memory, size_t bytes)
{
    CUDA_TRY(cudaMallocHost(memory, bytes));
    return 0;
}

void cuda_finder_free(void *memory)
{
    cudaFreeHost(memory);
}

static int run_small(struct cuda_finder *cuda, const struct event_batch *batch, struct event_rings *rings)
{
    struct piece all = {(unsigned)batch->count, 1, batch->first_hit, batch->hits, 0, rings};
    cuda->small<<<all.count, SMALL_BATCH_WARPS * LANES, 0, cuda->stream[0]>>>(cuda->tables, all);
    CUDA_TRY(cudaGetLastError());
    CUDA_TRY(cudaStreamSynchronize(cuda->stream[0]));
    return 0;
}

static int run_large(struct cuda_finder *cuda, const struct event_batch *batch, struct event_rings *rings)
{
    for (size_t done = 0, turn = 0; done < batch->count; turn++) {
        const uint32_t *first_hit = batch->first_hit + done;
        auto [count, block_events] =
            next_piece_size(batch, done, {PIECE_EVENTS, PIECE_HITS, BLOCK_EVENTS_MAX});

        cudaStream_t stream = cuda->stream[turn % STREAMS];
        struct hit *hits = cuda->hits[turn % STREAMS];
        size_t bytes = (first_hit[count] - first_hit[0]) * sizeof(*hits);
        CUDA_TRY(cudaMemcpyAsync(hits, batch->hits + first_hit[0], bytes, cudaMemcpyHostToDevice, stream));
        struct piece piece = {count, block_events, first_hit, hits, first_hit[0], rings + done};
        cuda->large<<<howmany(count, block_events), LANES, 0, stream>>>(cuda->tables, piece);
        CUDA_TRY(cudaGetLastError());
        done += count;
    }
    for (cudaStream_t stream : cuda->stream)
        CUDA_TRY(cudaStreamSynchronize(stream));
    return 0;
}

int cuda_finder_run(struct cuda_finder *cuda, const struct event_batch *batch, struct event_rings *rings)
{
    if (!batch->count)
        return 0;
    if (cuda->finder == FINDER_POMH)
        return pomh_run(cuda->tables, cuda->stream[0], batch, rings);
    return (batch->count <= SMALL_BATCH_EVENTS ? run_small : run_large)(cuda, batch, rings);
}
