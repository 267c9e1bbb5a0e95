/* Latency at 10 MHz: the default, beside the host's own share and the two baselines at their best. */
#include "bench/chain/stages.h"
#include "bench/trial.h"
#include "common/base/json.h"

#include <math.h>

/* One frame a batch, two and three: a frame has 60 events on the wire. More queues only make them slower. */
static const unsigned batch_sizes[] = {1, 90, 150};

static int run_baseline(const struct bench *bench, const char *mode, json_t *results)
{
    struct trial trial = {.name = mode};
    json_t *row;
    unsigned best = 0;
    double best_us = INFINITY;
    for (size_t i = 0; i < COUNT_OF(batch_sizes); i++) {
        snprintf(trial.flags, sizeof(trial.flags), "--mode %s --queues 1 --set batch_events=%u --events %ju",
                 mode, batch_sizes[i], (uintmax_t)bench->events / 4);
        int status = trial_run(bench, &trial, json_object_get(results, "latency_tuning"), &row);
        if (status)
            return status;
        if (trial_latency_us(row, "p50") < best_us) {
            best_us = trial_latency_us(row, "p50");
            best = batch_sizes[i];
        }
    }
    snprintf(trial.flags, sizeof(trial.flags), "--mode %s --queues 1 --set batch_events=%u", mode, best);
    return trial_run(bench, &trial, json_object_get(results, "latency"), &row);
}

static int run_latency(const struct bench *bench, json_t *results)
{
    json_object_update_new(results,
                           json_pack("{s[] s[] s[]}", "latency", "latency_tuning", "latency_stages"));
    json_t *rows = json_object_get(results, "latency"), *row;
    struct trial resident = {.name = "resident"}, idle = {.name = "idle"}, stages = {.name = "resident"};
    snprintf(resident.flags, sizeof(resident.flags), "--spills %ju", (uintmax_t)bench->spills);
    snprintf(idle.flags, sizeof(idle.flags), "--spills %ju --idle", (uintmax_t)bench->spills);
    bool uses_gpu;
    int status = trial_uses_gpu(bench, &uses_gpu);
    snprintf(stages.flags, sizeof(stages.flags), "--stages%s", uses_gpu ? " --events 10M" : "");

    if (status || (status = trial_run(bench, &resident, rows, &row)) ||
        (status = trial_run(bench, &idle, rows, &row)) ||
        (status = trial_run(bench, &stages, json_object_get(results, "latency_stages"), &row)) || !uses_gpu)
        return status;
    status = run_baseline(bench, "launch", results);
    return status ? status : run_baseline(bench, "stream", results);
}

static void print_latency(const json_t *results)
{
    const json_t *rows = json_object_get(results, "latency"),
                 *staged = json_array_get(json_object_get(results, "latency_stages"), 0);
    printf("\nLatency on %s at speed %g, over memif (no wire, no NIC):\n", text_at(staged, "device"),
           number_at(staged, "speed"));
    trial_print(rows);
    stages_print(stdout, json_object_get(staged, "stages_us"));
}

const struct bench_group latency_bench = {"latency", run_latency, print_latency};
