/* Runs `warptrig demo` for a benchmark. Each run executes the program afresh: DPDK starts only once in a
 * process, and a mere fork cannot use CUDA once its parent has. */
#pragma once

#include "bench/bench.h"
#include "bench/chain/chain.h"

struct trial {
    const char *name;
    bool through_kernel; /* over af_packet on a veth pair, in a network namespace of its own */
    char flags[200];

    /* trial_run() fills in the rest. */
    char device[256];
    double speed, rate_hz, p50_us, p99_us, p99_9_us, max_us;
    const char *loss; /* as the table shows it */
    struct stage_times stages;
    json_t *row; /* owned by `rows` */
};

/* Also appends the demo's summary to `rows`, with "name" and "flags". */
int trial_run(const struct bench *bench, struct trial *trial, json_t *rows);

/* For the demo: if trial_run() started this process, gives it the result and returns true. */
bool trial_hand_back(const struct chain_result *result);

/* Whether the settings lead to the CUDA back end. */
int trial_uses_gpu(const struct bench *bench, bool *uses_gpu);

/* One line a trial. */
void trial_print(const struct trial *trials, size_t count);
