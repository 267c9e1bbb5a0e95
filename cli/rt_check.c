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

struct plan_text {
    struct cores_text cores, receive, transmit, housekeeping;
};

/* The last task takes the GPU's results and sends the answers; the others receive, and judge or feed the GPU.
 */
static struct plan_text describe_plan(const struct rt_report *report)
{
    const struct rt_plan *plan = &report->plan;
    unsigned last = MIN(report->tasks, plan->core_count) - 1;
    cpu_set_t receive = cores_only(plan->core[0]);
    for (unsigned i = 0; i < last; i++)
        CPU_SET(plan->core[i], &receive);
    return (struct plan_text){cores_list(rt_plan_cores(plan)), cores_list(receive),
                              cores_list(cores_only(plan->core[last])), cores_list(plan->housekeeping)};
}

static json_t *report_json(const struct rt_report *report, bool fit)
{
    struct plan_text plan = describe_plan(report);
    json_t *checks = json_array();
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct rt_finding *finding = &report->findings[i];
        json_array_append_new(checks,
                              json_pack("{ss ss ss ss ss}", "name", finding->name, "status",
                                        rt_status_names[finding->status], "found", finding->found.text, "why",
                                        finding->why, "fix", finding->fix.text));
    }
    return json_pack("{sb s{ss ss ss ss si} ss so}", "fit", fit, "plan", "cores", plan.cores.text, "receive",
                     plan.receive.text, "transmit", plan.transmit.text, "housekeeping",
                     plan.housekeeping.text, "priority", report->plan.priority, "kernel_command_line",
                     report->command_line, "checks", checks);
}

static void print_report(const struct rt_report *report)
{
    struct plan_text plan = describe_plan(report);
    printf("Cores: receive and judge on %s, transmit on %s, everything else on %s\n\n", plan.receive.text,
           plan.transmit.text, plan.housekeeping.text);
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct rt_finding *finding = &report->findings[i];
        printf("%-8s%-24s%s\n", rt_status_names[finding->status], finding->name, finding->found.text);
        if (finding->fix.text[0])
            printf("%10swhy: %s\n%10sfix: %s\n", "", finding->why, "", finding->fix.text);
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
    options->target.json ? print_json_line(stdout, report_json(&report, fit)) : print_report(&report);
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
