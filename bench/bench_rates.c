/* Latency against rate, for each way through the trigger, up to where it breaks. */
#include "bench/trial.h"

/* A queue takes `queue_mhz`, a trial has `beam_s` of beam, and a median over `broken_us` ends a series. */
static const double queue_mhz = 10, beam_s = 0.05, broken_us = 400;
enum { QUEUES_USED_MAX = 4, RATES_MAX = 8 };

static const struct series {
    const char *name, *flags;
    bool needs_gpu, through_kernel;
    double rates_mhz[RATES_MAX]; /* ending with 0 */
} all_series[] = {
    {"resident", "--mode resident", true, false, {1, 10, 20, 40, 50, 60, 80}},
    {"launch", "--mode launch --set batch_events=1", true, false, {1, 10, 20, 40}},
    {"stream", "--mode stream --set batch_events=90", true, false, {1, 10, 20, 40}},
    {"cpu", "--backend cpu", false, false, {1, 2.5, 5, 10}},
    {"af_packet", "", false, true, {1, 2.5, 5, 10}},
};

static void set_flags(struct trial *trial, const struct series *series, double mhz, uint64_t most_events)
{
    /* The kernel's cost is by the packet, and only a lower speed makes fewer of those. */
    double speed = series->through_kernel ? MIN(mhz / queue_mhz, 1) : 1;
    unsigned queues = 1;
    while (!series->through_kernel && queues < QUEUES_USED_MAX && queues * queue_mhz < mhz)
        queues *= 2;
    double events = mhz * 1e6 * beam_s, spills = ceil(4 * events / most_events);
    snprintf(trial->flags, sizeof(trial->flags),
             "%s --rate %gMHz --speed %g --queues %u --events %.0f --spills %.0f --pause 0", series->flags,
             mhz / speed, speed, queues, events / spills, MIN(spills, 100));
}

/* Adds each trial that ran to trials[*count]. */
static int run_series(const struct bench *bench, const struct series *series, struct trial *trials,
                      size_t *count, json_t *rows)
{
    for (const double *mhz = series->rates_mhz; *mhz; mhz++) {
        struct trial trial = {.name = series->name, .through_kernel = series->through_kernel};
        set_flags(&trial, series, *mhz, bench->events);
        int status = trial_run(bench, &trial, rows);
        if (status)
            return status;
        trials[(*count)++] = trial;
        if (trial.p50_us > broken_us)
            break;
    }
    return 0;
}

int bench_rates(const struct bench *bench, json_t *results)
{
    json_t *rows = bench_add_rows(results, "rates");
    struct trial trials[COUNT_OF(all_series) * RATES_MAX];
    size_t count = 0;
    bool uses_gpu;
    int status = trial_uses_gpu(bench, &uses_gpu);
    for (const struct series *series = all_series; !status && series < all_series + COUNT_OF(all_series);
         series++) {
        if (uses_gpu || !series->needs_gpu)
            status = run_series(bench, series, trials, &count, rows);
        if (status && series->through_kernel) {
            fprintf(stderr, "warptrig: %s needs root and iproute2, and is left out: %s\n", series->name,
                    error_message());
            status = 0;
        }
    }
    if (status || !bench->prints)
        return status;
    puts("\nLatency against rate, over virtual ports (no wire, no NIC):");
    trial_print(trials, count);
    return 0;
}
