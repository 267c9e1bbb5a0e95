/* Runs `warptrig demo` for a benchmark. Each run is a process of its own, since DPDK starts only once in one.
 */
#pragma once

#include "bench/bench.h"

struct trial {
    const char *name;
    bool through_kernel; /* over af_packet on a veth pair, in a network namespace of its own */
    char flags[200];
};

/* Appends the demo's summary to `rows`, with "name" and "flags", and returns it in *row. */
int trial_run(const struct bench *bench, const struct trial *trial, json_t *rows, json_t **row);

/* Whether the settings lead to the CUDA back end. */
int trial_uses_gpu(const struct bench *bench, bool *uses_gpu);

double trial_latency_us(const json_t *row, const char *percentile);

/* One line a row. */
void trial_print(const json_t *rows);
