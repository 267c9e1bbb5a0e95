#include "cli/commands.h"
#include "cli/rt_target.h"
#include "common/base/json.h"

#include <stdlib.h>

struct check_options {
    struct target_options target;
    bool strict;
};

static const struct value_spec check_options[] = {
    TARGET_OPTIONS,
    {"strict", VALUE_SWITCH, offsetof(struct check_options, strict), NULL, NULL,
     "exit with 1 on a warning too", 0, 0},
    {0},
};

/* The last task takes the GPU's results and sends the answers; the others receive and feed the GPU. */
static json_t *describe_plan(const struct rt_report *report)
{
    const struct rt_plan *plan = &report->plan;
    cpu_set_t polled = rt_plan_cores(plan), transmit = cores_only(plan->core[plan->core_count - 1]);
    return json_pack("{ss ss ss ss si}", "cores", cores_list(polled).text, "receive",
                     cores_list(plan->core_count > 1 ? cores_without(polled, transmit) : polled).text,
                     "transmit", cores_list(transmit).text, "housekeeping",
                     cores_list(plan->housekeeping).text, "priority", plan->priority);
}

static void print_report(const struct rt_report *report, const json_t *plan)
{
    printf("Cores: receive and feed the GPU on %s, transmit on %s, everything else on %s\n\n",
           text_at(plan, "receive"), text_at(plan, "transmit"), text_at(plan, "housekeeping"));
    for (size_t i = 0; i < json_array_size(report->checks); i++) {
        const json_t *check = json_array_get(report->checks, i);
        printf("%-8s%-24s%s\n", text_at(check, "status"), text_at(check, "name"), text_at(check, "found"));
        if (*text_at(check, "fix"))
            printf("%10swhy: %s\n%10sfix: %s\n", "", text_at(check, "why"), "", text_at(check, "fix"));
    }
    printf("\n%u pass, %u warn, %u fail, %u unknown\n", report->count[RT_PASS], report->count[RT_WARN],
           report->count[RT_FAIL], report->count[RT_UNKNOWN]);
}

static int run_check(const struct invocation *invocation)
{
    const struct check_options *options = invocation->options;
    struct rt_report report;
    int status = target_audit(&report, invocation);
    if (status)
        return status;

    bool fit = !report.count[RT_FAIL] && !(options->strict && report.count[RT_WARN]);
    json_t *plan = describe_plan(&report);
    if (options->target.json)
        print_json_line(stdout, json_pack("{sb sO ss sO}", "fit", fit, "plan", plan, "kernel_command_line",
                                          report.command_line, "checks", report.checks));
    else
        print_report(&report, plan);
    json_decref(plan);
    rt_report_free(&report);
    return fit ? 0 : EXIT_FAILURE;
}

const struct command rt_check_command = {
    .name = "rt check",
    .summary = "Say whether this host is fit for the trigger, and what to change.\n"
               "It only reads, and exits with 1 if an item fails.",
    .example = "warptrig rt check --nic 0000:3b:00.0",
    .options = check_options,
    .options_bytes = sizeof(struct check_options),
    .setting_flags = target_setting_flags,
    .run = run_check,
};
