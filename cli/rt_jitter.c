#include "cli/commands.h"
#include "cli/rt_target.h"
#include "common/base/clock.h"
#include "common/base/interrupt.h"
#include "common/base/json.h"
#include "rt-config/jitter.h"

#include <stdlib.h>

struct jitter_options {
    struct target_options target;
    double seconds, interval_us, budget_us;
};

#define AT(field) offsetof(struct jitter_options, field)

static const struct value_spec jitter_options[] = {
    TARGET_OPTIONS,
    {"seconds", VALUE_NUMBER, AT(seconds), "S", "5", "how long to poll, and then to time wake-ups", 0.01,
     1e6},
    {"interval_us", VALUE_NUMBER, AT(interval_us), "US", "200", "time between wake-ups", 10, 1e5},
    {"budget_us", VALUE_NUMBER, AT(budget_us), "US", "500", "the longest delay that passes", 0.001, 1e9},
    {0},
};

static int report(const struct jitter_options *options, const struct jitter_core *cores, unsigned count)
{
    double gap_us = 0, wakeup_us = 0;
    for (unsigned i = 0; i < count; i++) {
        gap_us = MAX(gap_us, cores[i].gaps.max_ns / 1e3);
        wakeup_us = MAX(wakeup_us, cores[i].wakeups.max_ns / 1e3);
    }
    bool passed = MAX(gap_us, wakeup_us) <= options->budget_us;
    const char *verdict = rt_status_names[passed ? RT_PASS : RT_FAIL];
    if (options->target.json) {
        json_t *list = json_array();
        for (unsigned i = 0; i < count; i++)
            json_array_append_new(list, jitter_core_json(&cores[i]));
        print_json_line(stdout,
                        json_pack("{ss sf sf sf so}", "verdict", verdict, "budget_us", options->budget_us,
                                  "max_gap_us", gap_us, "max_wakeup_us", wakeup_us, "cores", list));
    } else {
        for (unsigned i = 0; i < count; i++)
            jitter_core_print(&cores[i]);
        printf("%s: the longest gap was %.1f us and the latest wake-up %.1f us, against a budget of %g us\n",
               verdict, gap_us, wakeup_us, options->budget_us);
    }
    return passed ? 0 : EXIT_FAILURE;
}

static int run_jitter(const struct invocation *invocation)
{
    const struct jitter_options *options = invocation->options;
    struct rt_target target;
    struct rt_devices devices;
    struct rt_plan plan;
    int status = target_from(&target, invocation);
    if (!status)
        status = target_settle(&target, &devices, "", invocation);
    if (!status)
        status = rt_plan(&plan, target.host, target.cores, devices.near);
    if (status)
        return status;

    interrupt_defer();
    struct jitter_core *cores = allocate(plan.core_count, sizeof(*cores));
    if (!(status =
              rt_jitter(cores, &plan, target.root, options->seconds * NS_PER_S, options->interval_us * 1000)))
        status = report(options, cores, plan.core_count);
    free(cores);
    return status;
}

const struct command rt_jitter_command = {
    .name = "rt jitter",
    .summary = "Measure how long the host keeps a thread off the planned cores.\n"
               "It exits with 1 if a delay is over the budget. Ctrl-C ends it early.",
    .example = "warptrig rt jitter --seconds 60 --budget-us 100",
    .options = jitter_options,
    .options_bytes = sizeof(struct jitter_options),
    .setting_flags = target_setting_flags,
    .run = run_jitter,
};
