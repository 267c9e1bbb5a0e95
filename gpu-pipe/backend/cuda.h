/* The CUDA back end, as C sees it. */
#pragma once

#include "common/straws/track.h"
#include "gpu-pipe/finders/points/tables.h"

C_API_BEGIN

/* What a finder or a tracker holds on the GPU. */
struct cuda_streams;

/* On this thread's GPU, with a copy of `tables`. After a failure *cuda is still to be closed. */
int cuda_streams_open(struct cuda_streams **cuda, const void *tables, size_t table_bytes, size_t piece_hits);
void cuda_streams_close(struct cuda_streams *cuda);

/* As finder_run(), on streams that were opened with tables->tube; and as tracker_run(). */
int cuda_find(struct cuda_streams *cuda, int finder, const struct finder_tables *tables,
              const struct event_batch *batch, struct ring_slot *slots);
int cuda_track(struct cuda_streams *cuda, const struct event_batch *batch, struct event_tracks *tracks);

int cuda_alloc(void **memory, size_t bytes);
void cuda_free(void *memory);

C_API_END
