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

static const json_t *row_of(const json_t *delays, size_t index)
{
    return json_array_get(json_object_get(delays, "histogram"), index);
}

static void print_core(const json_t *core)
{
    const json_t *gaps = json_object_get(core, "gap_us"), *wakeups = json_object_get(core, "wakeup_us");
    printf("Core %.0f, policy %s: %.0f interrupts in %.1f s of polling; %.0f involuntary switches and %.0f "
           "page faults in all\n",
           number_at(core, "core"), text_at(core, "policy"), number_at(core, "interrupts"),
           number_at(core, "seconds"), number_at(core, "involuntary_switches"),
           number_at(core, "page_faults"));
    printf("  %-10s%14s%14s\n", "us", "polling gaps", "wake-ups");
    for (size_t i = 0; row_of(gaps, i); i++)
        printf("  from %-5.0f%14.0f%14.0f\n", number_at(row_of(gaps, i), "from_us"),
               number_at(row_of(gaps, i), "count"), number_at(row_of(wakeups, i), "count"));
    printf("  %-10s%14.1f%14.1f\n\n", "longest", number_at(gaps, "max"), number_at(wakeups, "max"));
}

static double longest_us(const json_t *cores, const char *kind)
{
    double max_us = 0;
    for (size_t i = 0; i < json_array_size(cores); i++)
        max_us = MAX(max_us, number_at(json_object_get(json_array_get(cores, i), kind), "max"));
    return max_us;
}

static int report(const struct jitter_options *options, json_t *cores)
{
    double gap_us = longest_us(cores, "gap_us"), wakeup_us = longest_us(cores, "wakeup_us");
    bool passed = MAX(gap_us, wakeup_us) <= options->budget_us;
    const char *verdict = rt_status_names[passed ? RT_PASS : RT_FAIL];
    if (options->target.json) {
        print_json_line(stdout,
                        json_pack("{ss sf sf sf sO}", "verdict", verdict, "budget_us", options->budget_us,
                                  "max_gap_us", gap_us, "max_wakeup_us", wakeup_us, "cores", cores));
    } else {
        for (size_t i = 0; i < json_array_size(cores); i++)
            print_core(json_array_get(cores, i));
        printf("%s: the longest gap was %.1f us and the latest wake-up %.1f us, against a budget of %g us\n",
               verdict, gap_us, wakeup_us, options->budget_us);
    }
    json_decref(cores);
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
        status = rt_find_devices(&devices, &target);
    if (!status)
        status = rt_plan(&plan, target.host, target.tasks, devices.near);
    if (status)
        return status;

    interrupt_defer();
    struct jitter_request request = {target.root, options->seconds * NS_PER_S, options->interval_us * 1000,
                                     interrupt_came};
    json_t *cores;
    status = rt_jitter(&cores, &plan, &request);
    return status ? status : report(options, cores);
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
