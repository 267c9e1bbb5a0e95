#include "bench/bench.h"

#include "cli/commands.h"
#include "common/base/json.h"
#include "formats/csv/geometry_csv.h"

#include <stdlib.h>
#include <string.h>

/* In the order of a full run. "levels" must be last: it starts DPDK and moves this process to other cores. */
static const struct bench_group {
    const char *name;
    int (*run)(const struct bench *bench, json_t *results);
} groups[] = {{"finders", bench_finders}, {"tracks", bench_tracks}, {"raw", bench_raw},
              {"latency", bench_latency}, {"rates", bench_rates},   {"monitor", bench_monitor},
              {"levels", bench_levels}};

struct bench_options {
    uint64_t events, seed, spills;
    bool json;
};

#define AT(field) offsetof(struct bench_options, field)

static const struct value_spec bench_options[] = {
    {"events", VALUE_COUNT, AT(events), "N", "1M", "the most events in one measurement", 64, 1e7},
    {"seed", VALUE_COUNT, AT(seed), "N", "1", "of the simulated events", 0, 1e15},
    {"spills", VALUE_COUNT, AT(spills), "N", "1", "that the latency is measured over", 1, 100},
    {"json", VALUE_SWITCH, AT(json), NULL, NULL, "print one JSON object", 0, 0},
    {0},
};

/* `wanted` is a group's name, or NULL for all. */
static bool is_wanted(const struct bench_group *group, const char *wanted)
{
    return !wanted || !strcmp(wanted, group->name);
}

static int check_name(const char *wanted)
{
    char names[256] = "";
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (is_wanted(&groups[i], wanted))
            return 0;
        snprintf(names + strlen(names), sizeof(names) - strlen(names), " %s", groups[i].name);
    }
    return FAIL(EUSAGE, "there is no group '%s'; choose from:%s", wanted, names);
}

static int run_bench(const struct invocation *invocation)
{
    const struct bench_options *options = invocation->options;
    const char *wanted = invocation->operands.item[0];
    struct geometry *geometry = allocate(1, sizeof(*geometry));
    struct bench bench = {&invocation->settings, geometry,        options->events,
                          options->seed,         options->spills, !options->json};
    json_t *results = json_pack("{sI}", "seed", (json_int_t)options->seed);

    int status = check_name(wanted);
    if (!status)
        status = geometry_load(geometry, invocation->settings.detector.geometry);
    for (size_t i = 0; !status && i < COUNT_OF(groups); i++)
        if (is_wanted(&groups[i], wanted))
            status = groups[i].run(&bench, results);
    if (!status && options->json)
        print_json_line(stdout, json_incref(results));
    json_decref(results);
    geometry_release(geometry);
    free(geometry);
    return status;
}

const struct command bench_command = {
    .name = "bench",
    .operands = "[GROUP]",
    .summary = "Measure speed on this machine.\n"
               "Without a GROUP it runs them all; each takes under a minute.\n"
               "  finders   every finder on every back end, and the quality of each\n"
               "  tracks    the straw tracker on every back end, and its quality\n"
               "  raw       raw words in pinned memory to verdicts, for each front end\n"
               "  latency   at 10 MHz: each mode, an idle responder, and the stages\n"
               "  rates     latency against rate: each mode, the CPU, and through the kernel\n"
               "  monitor   latency without the monitor, and with a client polling it\n"
               "  levels    L1 and L2: the cost of each stage, and 1 MHz of MEPs through a port",
    .example = "warptrig bench finders --json",
    .options = bench_options,
    .options_bytes = sizeof(struct bench_options),
    .setting_flags = (const char *const[]){"geometry", "backend", NULL},
    .operands_max = 1,
    .run = run_bench,
};
