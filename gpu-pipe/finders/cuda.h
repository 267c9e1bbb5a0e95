/* The CUDA back end for batches. Each call does for the GPU what its namesake in finder.h promises. */
#pragma once

#include "common/event/batch.h"
#include "gpu-pipe/finders/points/tables.h"

C_API_BEGIN

struct cuda_finder;

/* On this thread's GPU. After a failure *cuda is still to be closed. */
int cuda_finder_open(struct cuda_finder **cuda, int finder, const struct finder_tables *tables);
void cuda_finder_close(struct cuda_finder *cuda);
int cuda_finder_alloc(void **memory, size_t bytes);
void cuda_finder_free(void *memory);
int cuda_finder_run(struct cuda_finder *cuda, const struct event_batch *batch, struct event_rings *rings);

C_API_END
