/* Latency at 10 MHz: of the resident mode, of an idle responder, which shows the host's own share, and of the
 * launch and stream modes, each at its best batch size. */
#include "bench/trial.h"

/* These give one, two and three frames a batch, as a frame has about 60 events. */
static const unsigned batch_sizes[] = {1, 90, 150};

/* Short runs find the best batch size, and a whole spill measures it. More queues only slow these modes. */
static int run_baseline(const struct bench *bench, struct trial *trial, json_t *tuning_rows, json_t *rows)
{
    unsigned best = 0;
    double best_us = INFINITY;
    for (size_t i = 0; i < COUNT_OF(batch_sizes); i++) {
        snprintf(trial->flags, sizeof(trial->flags),
                 "--mode %s --queues 1 --set batch_events=%u --events %ju", trial->name, batch_sizes[i],
                 (uintmax_t)bench->events / 4);
        int status = trial_run(bench, trial, tuning_rows);
        if (status)
            return status;
        if (trial->p50_us < best_us) {
            best_us = trial->p50_us;
            best = batch_sizes[i];
        }
    }
    snprintf(trial->flags, sizeof(trial->flags), "--mode %s --queues 1 --set batch_events=%u", trial->name,
             best);
    return trial_run(bench, trial, rows);
}

int bench_latency(const struct bench *bench, json_t *results)
{
    json_t *rows = bench_add_rows(results, "latency");
    json_t *tuning_rows = bench_add_rows(results, "latency_tuning");
    json_t *staged_rows = bench_add_rows(results, "latency_stages");
    struct trial trials[] = {{.name = "resident"}, {.name = "idle"}, {.name = "launch"}, {.name = "stream"}};
    struct trial *resident = &trials[0], *idle = &trials[1], staged = {.name = "resident"};
    snprintf(resident->flags, sizeof(resident->flags), "--spills %ju", (uintmax_t)bench->spills);
    snprintf(idle->flags, sizeof(idle->flags), "--spills %ju --idle", (uintmax_t)bench->spills);
    bool uses_gpu;
    int status = trial_uses_gpu(bench, &uses_gpu);
    snprintf(staged.flags, sizeof(staged.flags), "--stages%s", uses_gpu ? " --events 10M" : "");

    if (status || (status = trial_run(bench, resident, rows)) || (status = trial_run(bench, idle, rows)) ||
        (status = trial_run(bench, &staged, staged_rows)))
        return status;
    size_t count = 2;
    while (!status && uses_gpu && count < COUNT_OF(trials))
        status = run_baseline(bench, &trials[count++], tuning_rows, rows);
    if (status || !bench->prints)
        return status;
    printf("\nLatency on %s at speed %g, over memif (no wire, no NIC):\n", staged.device, staged.speed);
    trial_print(trials, count);
    stages_print(stdout, &staged.stages);
    return 0;
}
