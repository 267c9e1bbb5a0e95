/* The pomh finder as it was meant: a thread a centre, and the whole GPU on one event after another. */
#pragma once

#include "common/event/batch.h"
#include "gpu-pipe/finders/points/tables.h"

#include <cuda_runtime.h>

/* As finder_run(), for a batch that is not empty. `tables` are the device's. */
int pomh_run(const finder_tables &tables, cudaStream_t stream, const event_batch *batch, event_rings *rings);
