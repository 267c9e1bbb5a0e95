#include "gpu-pipe/backend/check.cuh"
#include "gpu-pipe/backend/piece.cuh"
#include "gpu-pipe/tracks/cuda.h"
#include "gpu-pipe/tracks/kernel.cuh"

#include <stdlib.h>

/* A piece lasts as long as its slowest event, so small ones would leave the GPU idle. */
enum { STREAMS = 8, PIECE_EVENTS = 1 << 15, PIECE_HITS = 1 << 22 };

struct cuda_tracker {
    tracker_tables *tables; /* on the device, as the next */
    /* A piece's for each stream. L1 has many trackers and needs only the first, so the others come with use.
     */
    straw_hit *hits[STREAMS];
    cudaStream_t stream[STREAMS];
};

int cuda_tracker_open(struct cuda_tracker **opened, const struct tracker_tables *tables)
{
    struct cuda_tracker *cuda = *opened = (struct cuda_tracker *)allocate(1, sizeof(*cuda));
    CUDA_TRY(cudaMalloc(&cuda->tables, sizeof(*tables)));
    CUDA_TRY(cudaMalloc(&cuda->hits[0], PIECE_HITS * sizeof(straw_hit)));
    for (cudaStream_t &stream : cuda->stream)
        CUDA_TRY(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CUDA_TRY(cudaMemcpyAsync(cuda->tables, tables, sizeof(*tables), cudaMemcpyHostToDevice, cuda->stream[0]));
    CUDA_TRY(cudaStreamSynchronize(cuda->stream[0]));
    return 0;
}

void cuda_tracker_close(struct cuda_tracker *cuda)
{
    cudaFree(cuda->tables);
    for (straw_hit *hits : cuda->hits)
        cudaFree(hits);
    for (cudaStream_t stream : cuda->stream)
        if (stream)
            cudaStreamDestroy(stream);
    free(cuda);
}

/* The next events from `done` whose hits fit a stream's buffer. */
static straw_piece next_piece(const event_batch *batch, size_t done, const straw_hit *hits,
                              event_tracks *tracks)
{
    const uint32_t *first_hit = batch->first_hit + done;
    auto [count, block_events] =
        next_piece_size(batch, done, {PIECE_EVENTS, PIECE_HITS, TRACK_BLOCK_EVENTS_MAX});
    return {count, block_events, first_hit, batch->flaw + done, hits, first_hit[0], tracks + done};
}

int cuda_tracker_run(struct cuda_tracker *cuda, const struct event_batch *batch, struct event_tracks *tracks)
{
    size_t turn = 0;
    for (size_t done = 0; done < batch->count; turn++) {
        cudaStream_t stream = cuda->stream[turn % STREAMS];
        straw_hit *&hits = cuda->hits[turn % STREAMS];
        if (!hits)
            CUDA_TRY(cudaMalloc(&hits, PIECE_HITS * sizeof(*hits)));
        straw_piece piece = next_piece(batch, done, hits, tracks);
        size_t bytes = (piece.first_hit[piece.count] - piece.skipped_hits) * sizeof(*hits);
        CUDA_TRY(cudaMemcpyAsync(hits, straw_batch_hits(batch, done), bytes, cudaMemcpyHostToDevice, stream));
        track_piece<<<howmany(piece.count, piece.block_events), LANES, 0, stream>>>(cuda->tables, piece);
        CUDA_TRY(cudaGetLastError());
        done += piece.count;
    }
    for (size_t used = 0; used < MIN(turn, (size_t)STREAMS); used++)
        CUDA_TRY(cudaStreamSynchronize(cuda->stream[used]));
    return 0;
}
