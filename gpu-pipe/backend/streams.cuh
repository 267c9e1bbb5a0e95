/* A large batch goes to the GPU in pieces, on several streams, so that one is copied while others are
 * searched. */
#pragma once

#include "gpu-pipe/backend/check.cuh"
#include "gpu-pipe/backend/cuda.h"
#include "gpu-pipe/lanes/lanes.h"

/* A piece lasts as long as its slowest event, so small ones would leave the GPU idle. */
enum { STREAMS = 8, PIECE_EVENTS = 1 << 15 };

/* A block is slow to start, so it takes several events. Towards the end of a batch it takes fewer, so that
 * about this many blocks are still to come and the GPU stays full. */
enum { BLOCKS_AHEAD = 1 << 14 };

/* Where the kernel for small events lists those that it leaves to the one for crowded events. */
struct crowded_list {
    const ring_slot *slots; /* the batch's */
    unsigned *counts;       /* on the device: of the events listed, and of those taken since */
    unsigned *events;       /* after them */
    unsigned *is_used;      /* on the host */
};

struct cuda_streams {
    const void *tables; /* on the device, as the hits */
    size_t piece_hits;
    /* A piece's for each stream. L1 opens many of these and needs only the first, so the others come with
     * use. */
    struct hit *hits[STREAMS];
    cudaStream_t stream[STREAMS];

    /* These grow with use. */
    crowded_list crowded;
    size_t crowded_room;
    void *crowd_blocks; /* the memory of the kernel's blocks */
    unsigned crowd_block_count;
};

/* Some events of a batch. Event i's hits start at hits[first_hit[i] - skipped_hits], which may be on the
 * device; the other arrays are the host's. */
template <typename HIT, typename RESULT> struct piece {
    unsigned count, block_events;
    const uint32_t *first_hit;
    const uint8_t *flaw;
    const HIT *hits;
    uint32_t skipped_hits;
    RESULT *results;
};

/* Runs a kernel of one warp a block on every piece, and waits for the results. */
template <typename TABLES, typename HIT, typename RESULT>
static int run_pieces(cuda_streams *cuda, void (*kernel)(TABLES, piece<HIT, RESULT>), TABLES tables,
                      size_t block_events_max, const event_batch *batch, RESULT *results)
{
    size_t turn = 0;
    for (size_t done = 0; done < batch->count; turn++) {
        const uint32_t *first_hit = batch->first_hit + done;
        size_t left = batch->count - done;
        unsigned count = MIN(left, (size_t)PIECE_EVENTS),
                 block_events = MIN(howmany(left, BLOCKS_AHEAD), block_events_max);
        while (first_hit[count] - first_hit[0] > cuda->piece_hits)
            count /= 2;

        cudaStream_t stream = cuda->stream[turn % STREAMS];
        struct hit *&hits = cuda->hits[turn % STREAMS];
        if (!hits)
            CUDA_TRY(cudaMalloc(&hits, cuda->piece_hits * sizeof(*hits)));
        size_t bytes = (first_hit[count] - first_hit[0]) * sizeof(*hits);
        CUDA_TRY(cudaMemcpyAsync(hits, batch->hits + first_hit[0], bytes, cudaMemcpyHostToDevice, stream));
        piece<HIT, RESULT> next = {
            count,        block_events,  first_hit, batch->flaw + done, (const HIT *)hits,
            first_hit[0], results + done};
        kernel<<<howmany(count, block_events), LANES, 0, stream>>>(tables, next);
        CUDA_TRY(cudaGetLastError());
        done += count;
    }
    for (size_t used = 0; used < MIN(turn, (size_t)STREAMS); used++)
        CUDA_TRY(cudaStreamSynchronize(cuda->stream[used]));
    return 0;
}

/* Empties cuda->crowded, and gives it room for every event of the batch. */
int crowded_prepare(cuda_streams *cuda, const event_batch *batch, const ring_slot *slots);

/* Once that is filled, searches its events, and waits for the results. `tables` are the device's. */
int crowded_run(cuda_streams *cuda, const finder_tables &tables, const event_batch *batch, ring_slot *slots);

/* The pomh finder as it was meant: a thread a centre, and the whole GPU on one event after another. As
 * finder_run(), for a batch that is not empty. `tables` are the device's. */
int pomh_run(const finder_tables &tables, cudaStream_t stream, const event_batch *batch, ring_slot *rings);
