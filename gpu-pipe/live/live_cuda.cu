#include "gpu-pipe/backend/check.cuh"
#include "gpu-pipe/live/live_kernels.cuh"
#include "gpu-pipe/raw/raw_builder.h"

#include <stdlib.h>

enum { STREAMS = 8 };

/* Eight warps judge a piled-up event soonest. Beyond two queues the GPU is short of blocks, and twice as many
 * of half the size keep events from waiting. A detector whose usual events are crowded needs the most. */
static enum event_warps event_warps_of(const struct cuda_feed_config *config)
{
    if (config->settings->event_warps != EVENT_WARPS_AUTO)
        return config->settings->event_warps;
    if (config->tables->small_hits_max < SMALL_HITS_MAX)
        return EVENT_WARPS_32;
    return config->feeds_on_device <= 2 ? EVENT_WARPS_8 : EVENT_WARPS_4;
}

/* Of one launch, each of which needs a crowd_block. */
enum { LAUNCH_BLOCKS_MAX = 128 };

typedef void live_kernel(live_arguments, uint64_t, uint64_t);

struct live_kernels {
    live_kernel *launched, *resident;
    unsigned warps, shared_bytes;
};

/* Only multi has a use for more than WARPS_MAX. */
template <int FINDER, int WANTED_WARPS> static constexpr live_kernels kernels_of()
{
    constexpr int WARPS = FINDER == FINDER_MULTI ? WANTED_WARPS : MIN(WANTED_WARPS, WARPS_MAX);
    return {judge_batch<FINDER, WARPS>, judge_resident<FINDER, WARPS>, WARPS,
            sizeof(cell_scratch<FINDER, WARPS>)};
}

struct cuda_feed {
    int gpu;
    enum pipe_mode mode;
    struct frame_ring *frame_ring;
    bool registered;
    live_kernel *kernel;
    live_arguments arguments;
    heartbeat *host;
    uint32_t *near_words;
    cudaStream_t stream[STREAMS];
    unsigned workers, threads, shared_bytes; /* blocks, and the size of each */

    /* The feeder's own. */
    uint64_t batch_cells;
    int64_t batch_wait_ns, waiting_since_ns;
    uint64_t cells_fed, batches;
    cudaError_t fault;
};

/* On a stream that no kernel uses, as a resident one would hold the copy up for ever. */
int cuda_feed_set_menu(struct cuda_feed *feed, unsigned slot, const struct menu *menu)
{
    CUDA_TRY(cudaSetDevice(feed->gpu));
    CUDA_TRY(cudaMemcpyAsync(&feed->arguments.menus[slot], menu, sizeof(*menu), cudaMemcpyHostToDevice,
                             cudaStreamPerThread));
    CUDA_TRY(cudaStreamSynchronize(cudaStreamPerThread));
    return 0;
}

static int place_memory(struct cuda_feed *feed, const struct cuda_feed_config *config)
{
    live_arguments *arguments = &feed->arguments;
    CUDA_TRY(cudaHostRegister(feed->frame_ring, sizeof(struct frame_ring),
                              cudaHostRegisterMapped | cudaHostRegisterPortable));
    feed->registered = true;
    if (feed->mode == MODE_STREAM) {
        CUDA_TRY(cudaMalloc(&arguments->frame_ring, sizeof(struct frame_ring)));
        CUDA_TRY(cudaMemset(arguments->frame_ring, 0, sizeof(struct frame_ring)));
    } else {
        CUDA_TRY(cudaHostGetDevicePointer(&arguments->frame_ring, feed->frame_ring, 0));
    }
    if (config->has_builder) {
        CUDA_TRY(cudaMalloc(&feed->near_words, sizeof(frame_ring::words)));
        CUDA_TRY(cudaMemset(feed->near_words, 0, sizeof(frame_ring::words)));
    }
    arguments->words = feed->near_words ? feed->near_words : arguments->frame_ring->words;
    arguments->cells_polled = feed->near_words ? (int)FRAME_RING_CELLS : (int)CELLS_POLLED;
    CUDA_TRY(cudaMallocHost(&feed->host, sizeof(heartbeat)));
    *feed->host = {};
    arguments->host = feed->host;
    CUDA_TRY(cudaMalloc(&arguments->workers, sizeof(roster)));
    CUDA_TRY(cudaMemset(arguments->workers, 0, sizeof(roster)));
    CUDA_TRY(cudaMalloc(&arguments->menus, MENU_SLOTS * sizeof(menu)));
    arguments->tables = *config->tables;
    arguments->tables.tube = NULL;
    int status =
        cuda_upload(&arguments->tables.tube, config->tables->tube, finder_tube_bytes(config->tables));
    if (!status)
        status = cuda_upload(&arguments->channels, config->channels, sizeof(channel_set));
    for (unsigned slot = 0; slot < MENU_SLOTS && !status; slot++)
        status = cuda_feed_set_menu(feed, slot, config->menu);
    return status;
}

/* Asking about the kernel also loads it, which must not happen while another is resident. */
static int count_workers(struct cuda_feed *feed, const struct cuda_feed_config *config)
{
    int blocks_a_multiprocessor;
    CUDA_TRY(
        cudaFuncSetAttribute(feed->kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, feed->shared_bytes));
    CUDA_TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_a_multiprocessor, feed->kernel,
                                                           feed->threads, feed->shared_bytes));
    unsigned multiprocessors =
        config->device->multiprocessors - (config->has_builder ? RAW_BUILDER_BLOCKS : 0);
    unsigned most = blocks_a_multiprocessor * multiprocessors / config->feeds_on_device - 1;
    unsigned enough = howmany(RESIDENT_WARPS * LANES, feed->threads) * multiprocessors - 1;
    feed->workers = config->settings->workers ? config->settings->workers : MIN(enough, most);
    if (feed->mode == MODE_RESIDENT && feed->workers > most)
        return FAIL(EINVAL, "workers: %s holds at most %u a queue", config->device->name, most);
    size_t blocks = feed->mode == MODE_RESIDENT ? feed->workers : STREAMS * LAUNCH_BLOCKS_MAX;
    if (config->finder == FINDER_MULTI)
        CUDA_TRY(cudaMalloc(&feed->arguments.crowd_blocks, blocks * sizeof(crowd_block)));
    return 0;
}

int cuda_feed_open(struct cuda_feed **opened, const struct cuda_feed_config *config)
{
#define KERNELS(id, ...)                                             \
    {kernels_of<id, 1>(), kernels_of<id, 2>(),  kernels_of<id, 4>(), \
     kernels_of<id, 8>(), kernels_of<id, 16>(), kernels_of<id, 32>()},
    static const live_kernels kernels[][EVENT_WARPS_32] = {FINDERS(KERNELS)};
    struct cuda_feed *feed = *opened = (struct cuda_feed *)allocate(1, sizeof(*feed));
    feed->gpu = config->device->index;
    feed->mode = config->settings->mode;
    feed->frame_ring = config->frame_ring;
    int shared_bytes_max;
    CUDA_TRY(cudaDeviceGetAttribute(&shared_bytes_max, cudaDevAttrMaxSharedMemoryPerBlockOptin, feed->gpu));
    const live_kernels *chosen = &kernels[config->finder][event_warps_of(config) - EVENT_WARPS_1];
    while (chosen->warps > WARPS_MAX && chosen->shared_bytes > (unsigned)shared_bytes_max)
        chosen--;
    feed->kernel = feed->mode == MODE_RESIDENT ? chosen->resident : chosen->launched;
    feed->threads = chosen->warps * LANES;
    feed->shared_bytes = chosen->shared_bytes;
    feed->arguments.extras = config->extras;
    feed->batch_cells = config->settings->batch_events;
    feed->batch_wait_ns = config->settings->batch_wait_us * 1000;
    for (unsigned i = 0; i < (feed->mode == MODE_RESIDENT ? 1 : STREAMS); i++)
        CUDA_TRY(cudaStreamCreateWithFlags(&feed->stream[i], cudaStreamNonBlocking));
    int status = place_memory(feed, config);
    return status ? status : count_workers(feed, config);
}

uint32_t *cuda_feed_near_words(const struct cuda_feed *feed)
{
    return feed->near_words;
}

/* Copies the entries of `count` cells in one of the frame ring's arrays, in two parts where they wrap. */
template <typename T>
static void copy_cells(T *to, const T *from, size_t entries_a_cell, uint64_t first, size_t count,
                       cudaStream_t stream)
{
    for (size_t part; count; first += part, count -= part) {
        part = MIN(count, FRAME_RING_CELLS - first % FRAME_RING_CELLS);
        size_t offset = first % FRAME_RING_CELLS * entries_a_cell;
        cudaMemcpyAsync(to + offset, from + offset, part * entries_a_cell * sizeof(T), cudaMemcpyDefault,
                        stream);
    }
}

static void feed_batch(struct cuda_feed *feed, uint64_t first, size_t count)
{
    const unsigned turn = feed->batches++ % STREAMS;
    cudaStream_t stream = feed->stream[turn];
    live_arguments arguments = feed->arguments;
    if (arguments.crowd_blocks)
        arguments.crowd_blocks += turn * LAUNCH_BLOCKS_MAX;
    struct frame_ring *host = feed->frame_ring, *device = feed->arguments.frame_ring;
    bool copies = feed->mode == MODE_STREAM;
    if (copies && !feed->near_words)
        copy_cells(device->words, host->words, CELL_WORDS, first, count, stream);
    feed->kernel<<<MIN(count, (size_t)LAUNCH_BLOCKS_MAX), feed->threads, feed->shared_bytes, stream>>>(
        arguments, first, first + count);
    if (copies && feed->arguments.extras & FRAME_RING_WITH_RINGS) {
        copy_cells(host->rings, device->rings, 1, first, count, stream);
        if (first % FRAME_RING_CELLS + count > FRAME_RING_CELLS) /* the last event's rings may run on */
            cudaMemcpyAsync(host->rings + FRAME_RING_CELLS, device->rings + FRAME_RING_CELLS,
                            (EVENT_CELLS_MAX - 1) * sizeof(ring_slot), cudaMemcpyDefault, stream);
    }
    if (copies && feed->arguments.extras & FRAME_RING_WITH_TIMES)
        copy_cells(host->times, device->times, 1, first, count, stream);
    if (copies)
        copy_cells(host->verdicts, device->verdicts, 1, first, count, stream);
}

bool cuda_feed_poll(void *state)
{
    struct cuda_feed *feed = (struct cuda_feed *)state;
    static thread_local int current_gpu = -1;
    if (current_gpu != feed->gpu)
        cudaSetDevice(current_gpu = feed->gpu);

    uint64_t waiting = FRAME_RING_LOAD(feed->frame_ring->cells_written) - feed->cells_fed;
    if (!waiting || feed->fault)
        return false;
    int64_t now_ns = clock_ns();
    if (!feed->waiting_since_ns)
        feed->waiting_since_ns = now_ns;
    if (waiting < feed->batch_cells && now_ns - feed->waiting_since_ns < feed->batch_wait_ns)
        return false;

    feed_batch(feed, feed->cells_fed, waiting);
    feed->cells_fed += waiting;
    feed->waiting_since_ns = 0;
    __atomic_store_n(&feed->fault, cudaGetLastError(), __ATOMIC_RELAXED);
    return true;
}

int cuda_feed_start(struct cuda_feed *feed)
{
    CUDA_TRY(cudaSetDevice(feed->gpu));
    if (feed->mode == MODE_RESIDENT) {
        feed->kernel<<<feed->workers + 1, feed->threads, feed->shared_bytes, feed->stream[0]>>>(
            feed->arguments, 0, 0);
        CUDA_TRY(cudaGetLastError());
        return 0;
    }

    /* The first use of a stream takes milliseconds. These blocks find `stopped` set, and do nothing. */
    CUDA_TRY(cudaMemset(&feed->arguments.workers->stopped, 1, sizeof(uint32_t)));
    CUDA_TRY(cudaDeviceSynchronize());
    for (unsigned i = 0; i < 4 * STREAMS; i++)
        feed_batch(feed, 0, 1);
    CUDA_TRY(cudaDeviceSynchronize());
    CUDA_TRY(cudaMemset(&feed->arguments.workers->stopped, 0, sizeof(uint32_t)));
    CUDA_TRY(cudaDeviceSynchronize());
    return 0;
}

int cuda_feed_check(struct cuda_feed *feed)
{
    __atomic_fetch_add(&feed->host->beats, 1, __ATOMIC_RELAXED);
    cudaError_t status = __atomic_load_n(&feed->fault, __ATOMIC_RELAXED);
    if (status == cudaSuccess)
        status = cudaStreamQuery(feed->stream[0]); /* a kernel's fault shows on every stream */
    if (feed->mode == MODE_RESIDENT && status == cudaSuccess)
        return FAIL(EIO, "the kernel on GPU %d has ended: it heard no heartbeat for %.0f s", feed->gpu,
                    HEARTBEAT_PATIENCE_NS / 1e9);
    if (status != cudaSuccess && status != cudaErrorNotReady)
        return FAIL(EIO, "GPU %d has failed: %s", feed->gpu, cudaGetErrorString(status));
    return 0;
}

void cuda_feed_stop(struct cuda_feed *feed)
{
    if (feed->host)
        __atomic_store_n(&feed->host->stop, true, __ATOMIC_RELAXED);
    for (cudaStream_t stream : feed->stream)
        if (stream)
            cudaStreamSynchronize(stream);
}

void cuda_feed_close(struct cuda_feed *feed)
{
    cudaSetDevice(feed->gpu);
    for (cudaStream_t stream : feed->stream)
        if (stream)
            cudaStreamDestroy(stream);
    if (feed->mode == MODE_STREAM)
        cudaFree(feed->arguments.frame_ring);
    if (feed->registered)
        cudaHostUnregister(feed->frame_ring);
    cudaFreeHost(feed->host);
    cudaFree(feed->near_words);
    cudaFree(feed->arguments.workers);
    cudaFree(feed->arguments.crowd_blocks);
    cudaFree((void *)feed->arguments.channels);
    cudaFree(feed->arguments.menus);
    cudaFree((void *)feed->arguments.tables.tube);
    free(feed);
}
