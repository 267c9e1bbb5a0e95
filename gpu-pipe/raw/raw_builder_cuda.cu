/* The resident kernel that builds frames: each block waits at a doorbell of its own, for every so many-th
 * job. */
#include "common/frame_ring/gpu.cuh"
#include "gpu-pipe/backend/check.cuh"
#include "gpu-pipe/raw/decode.h"
#include "gpu-pipe/raw/events.h"
#include "gpu-pipe/raw/raw_builder.h"

#include <stdlib.h>

/* What the blocks tell each other. */
struct builder_progress {
    uint64_t turns[QUEUES_MAX]; /* by ring: whose turn it is, above the low half of the cells taken */
    uint64_t decoded[RAW_BUILDER_BLOCKS]; /* by block: the number of its next job that is not decoded yet */
};

struct builder_arguments {
    raw_tables tables;
    raw_memory *memory;
    uint32_t *payloads;
    frame_ring *rings[QUEUES_MAX];
    uint32_t *near_words[QUEUES_MAX];
    builder_progress *progress;
};

struct cuda_builder {
    int gpu;
    builder_arguments arguments;
    cudaStream_t stream;
};

/* Waits, and gives up when told to stop or when the host's heartbeat has. One thread. */
struct patience {
    uint32_t beats, polls;
    uint64_t heard_ns;

    __device__ bool lasts(const raw_memory *memory)
    {
        if (++polls % 256)
            return true;
        uint32_t latest = load_fresh(&memory->heartbeats);
        if (latest != beats || !heard_ns)
            heard_ns = gpu_clock_ns();
        beats = latest;
        return !load_fresh(&memory->stop) && gpu_clock_ns() - heard_ns < HEARTBEAT_PATIENCE_NS;
    }
};

/* The first warp reads the doorbell and the order in one load: they share a cache line, which the host writes
 * in order. */
static __device__ bool await_job(const raw_memory *memory, uint64_t number, raw_order *order,
                                 patience *waiting)
{
    enum { ORDER_WORDS = sizeof(raw_order) / sizeof(uint64_t) };
    static_assert(offsetof(raw_job, order) == sizeof(uint64_t) && 1 + ORDER_WORDS <= 4, "one sector");
    const uint64_t *line = &memory->jobs[number % RAW_JOBS].posted;
    for (;;) {
        uint64_t word;
        asm volatile("ld.acquire.sys.u64 %0, [%1];"
                     : "=l"(word)
                     : "l"(line + min(threadIdx.x, (unsigned)ORDER_WORDS))
                     : "memory");
        if (__shfl_sync(~0U, word, 0) == number + 1) {
            if (threadIdx.x - 1 < ORDER_WORDS)
                ((uint64_t *)order)[threadIdx.x - 1] = word;
            return true;
        }
        if (!__shfl_sync(~0U, threadIdx.x || waiting->lasts(memory), 0))
            return false;
    }
}

/* The second warp waits until the earlier jobs have left all that they have for this one, while the first
 * says the same of this job. */
static __device__ bool await_earlier(const builder_arguments &arguments, uint64_t number, patience *waiting)
{
    uint64_t *decoded = arguments.progress->decoded;
    if (!threadIdx.x)
        asm volatile("st.release.gpu.u64 [%0], %1;" ::"l"(&decoded[blockIdx.x]), "l"(number + gridDim.x)
                     : "memory");
    for (uint64_t next = 0; threadIdx.x / WARP_THREADS == 1 && __any_sync(~0U, next < number);) {
        asm volatile("ld.acquire.gpu.u64 %0, [%1];"
                     : "=l"(next)
                     : "l"(&decoded[threadIdx.x % RAW_BUILDER_BLOCKS])
                     : "memory");
        if (!__shfl_sync(~0U, WARP_THREAD || waiting->lasts(arguments.memory), 0))
            return false;
    }
    return true;
}

/* A ring's jobs take their cells in turn. One word says both, so that no fence is needed. */
static __device__ bool take_turn(const builder_arguments &arguments, raw_scratch *scratch, patience *waiting)
{
    const raw_order &order = scratch->order;
    volatile uint64_t *turn = &arguments.progress->turns[order.ring];
    uint64_t word;
    while ((uint16_t)((word = *turn) >> 32) != order.turn)
        if (!waiting->lasts(arguments.memory))
            return false;
    const uint32_t cells =
        raw_take_cells(scratch, order.cells_released + (uint32_t)(word - order.cells_released));
    *turn = (uint64_t)(order.turn + 1) << 32 | cells;
    return true;
}

static __global__
__launch_bounds__(BLOCK_THREADS, 1) void build_resident(const __grid_constant__ builder_arguments arguments)
{
    extern __shared__ uint4 shared[];
    raw_scratch *scratch = (raw_scratch *)shared;
    const raw_tables *tables = &arguments.tables;
    patience waiting = {};
    for (uint64_t number = blockIdx.x;; number += gridDim.x) {
        raw_job *job = &arguments.memory->jobs[number % RAW_JOBS];
        if (!__syncthreads_and(threadIdx.x >= WARP_THREADS ||
                               await_job(arguments.memory, number, &scratch->order, &waiting)))
            return;
        /* Waiting has emptied the cache. It fills again while the words are fetched. */
        enum { LINE_BYTES = 128, PREFETCHED_LINES = 256 };
        if (threadIdx.x < MIN(tables->channel_count * sizeof(raw_channel) / LINE_BYTES, PREFETCHED_LINES))
            asm volatile(
                "prefetch.global.L1 [%0];" ::"l"((const char *)tables->channel + LINE_BYTES * threadIdx.x));
        if (threadIdx.x * LINE_BYTES < tables->source_count * sizeof(raw_source))
            asm volatile(
                "prefetch.global.L1 [%0];" ::"l"((const char *)tables->source + LINE_BYTES * threadIdx.x));
        if (!threadIdx.x)
            scratch->job = number;
        raw_decode(tables, scratch, job, arguments.payloads);
        if (!__syncthreads_and(await_earlier(arguments, number, &waiting)))
            return;
        raw_take_carried(tables, scratch);
        raw_find_events(tables, scratch);
        if (!__syncthreads_and(threadIdx.x || take_turn(arguments, scratch, &waiting)))
            return;
        uint32_t *near_words = arguments.near_words[scratch->order.ring];
        if (near_words)
            raw_write_words(tables, scratch, near_words, true);
        if (!near_words || scratch->order.is_watched)
            raw_write_words(tables, scratch, arguments.rings[scratch->order.ring]->words, !near_words);
        raw_write_notes(tables, scratch, arguments.rings[scratch->order.ring]);
        if (threadIdx.x < sizeof(raw_result) / sizeof(uint32_t))
            ((uint32_t *)&job->result)[threadIdx.x] = ((const uint32_t *)&scratch->made.result)[threadIdx.x];
        __syncthreads();
        if (!threadIdx.x)
            asm volatile("st.release.sys.u64 [%0], %1;" ::"l"(&job->finished), "l"(number + 1) : "memory");
    }
}

static int upload(builder_arguments *arguments, const raw_tables *tables)
{
    raw_tables *own = &(arguments->tables = *tables);
    own->source = NULL, own->channel = NULL, own->carry = NULL;
    CUDA_TRY(cudaMalloc(&own->carry, tables->carry_count * sizeof(raw_carry)));
    CUDA_TRY(cudaMemset(own->carry, 0, tables->carry_count * sizeof(raw_carry)));
    builder_progress progress = {};
    for (unsigned block = 0; block < RAW_BUILDER_BLOCKS; block++)
        progress.decoded[block] = block;
    int status = cuda_upload((const builder_progress **)&arguments->progress, &progress, sizeof(progress));
    if (!status)
        status = cuda_upload(&own->source, tables->source, tables->source_count * sizeof(raw_source));
    return status ? status
                  : cuda_upload(&own->channel, tables->channel,
                                (tables->channel_count + 1) * sizeof(raw_channel));
}

int cuda_builder_open(struct raw_builder *builder, const struct gpu_device *device,
                      uint32_t *const near_words[QUEUES_MAX])
{
    struct cuda_builder *cuda = builder->cuda = (struct cuda_builder *)allocate(1, sizeof(*cuda));
    builder_arguments *arguments = &cuda->arguments;
    CUDA_TRY(cudaSetDevice(cuda->gpu = device->index));
    if (cudaFuncSetAttribute(build_resident, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             sizeof(raw_scratch)))
        return FAIL(ENOMEM, "%s has too little shared memory to build events from raw hits: set build_on_cpu",
                    device->name);
    CUDA_TRY(cudaHostRegister(builder->memory, sizeof(raw_memory), cudaHostRegisterMapped));
    CUDA_TRY(cudaHostGetDevicePointer(&arguments->memory, builder->memory, 0));
    CUDA_TRY(cudaHostRegister(builder->payloads, (size_t)builder->queues * RAW_PAYLOAD_BYTES,
                              cudaHostRegisterMapped));
    CUDA_TRY(cudaHostGetDevicePointer(&arguments->payloads, builder->payloads, 0));
    for (unsigned queue = 0; queue < builder->queues; queue++)
        CUDA_TRY(cudaHostGetDevicePointer(&arguments->rings[queue], builder->frame_rings[queue], 0));
    CUDA_TRY(cudaStreamCreateWithFlags(&cuda->stream, cudaStreamNonBlocking));
    memcpy(arguments->near_words, near_words, sizeof(arguments->near_words));
    return upload(arguments, &builder->tables);
}

int cuda_builder_start(struct raw_builder *builder)
{
    struct cuda_builder *cuda = builder->cuda;
    CUDA_TRY(cudaSetDevice(cuda->gpu));
    build_resident<<<RAW_BUILDER_BLOCKS, BLOCK_THREADS, sizeof(raw_scratch), cuda->stream>>>(cuda->arguments);
    CUDA_TRY(cudaGetLastError());
    return 0;
}

int cuda_builder_check(struct raw_builder *builder)
{
    __atomic_fetch_add(&builder->memory->heartbeats, 1, __ATOMIC_RELAXED);
    cudaError_t status = cudaStreamQuery(builder->cuda->stream);
    return status == cudaErrorNotReady ? 0
                                       : FAIL(EIO, "the builder on GPU %d has ended: %s", builder->cuda->gpu,
                                              status ? cudaGetErrorString(status) : "it heard no heartbeat");
}

void cuda_builder_stop(struct raw_builder *builder)
{
    __atomic_store_n(&builder->memory->stop, true, __ATOMIC_RELAXED);
    if (builder->cuda->stream)
        cudaStreamSynchronize(builder->cuda->stream);
}

void cuda_builder_close(struct raw_builder *builder)
{
    struct cuda_builder *cuda = builder->cuda;
    cudaSetDevice(cuda->gpu);
    if (cuda->stream)
        cudaStreamDestroy(cuda->stream);
    if (cuda->arguments.memory)
        cudaHostUnregister(builder->memory);
    if (cuda->arguments.payloads)
        cudaHostUnregister(builder->payloads);
    cudaFree(cuda->arguments.progress);
    cudaFree((void *)cuda->arguments.tables.source);
    cudaFree((void *)cuda->arguments.tables.channel);
    cudaFree(cuda->arguments.tables.carry);
    free(cuda);
    builder->cuda = NULL;
}
