/* `rt apply`, and `rt restore`, which undoes it. */
#include "cli/commands.h"
#include "cli/rt_target.h"
#include "common/base/json.h"
#include "common/base/output.h"
#include "rt-config/tune/tune.h"

#include <stdlib.h>

struct apply_options {
    struct target_options target;
    bool yes;
    char tuned[VALUE_TEXT_BYTES];
};

static const struct value_spec apply_options[] = {
    TARGET_OPTIONS,
    {"yes", VALUE_SWITCH, offsetof(struct apply_options, yes), NULL, NULL, "make the changes", 0, 0},
    {"tuned", VALUE_PATH, offsetof(struct apply_options, tuned), "FILE", NULL,
     "also write them as a TuneD profile", 0, 0},
    {0},
};

static const struct value_spec restore_options[] = {SYSROOT_OPTIONS, {0}};

static const char *const result_names[] = {
    [KNOB_PLANNED] = "planned", [KNOB_DONE] = "done", [KNOB_SKIPPED] = "skipped", [KNOB_FAILED] = "failed"};

static json_t *changes_json(const struct knob_changes *changes)
{
    json_t *list = json_array();
    for (size_t i = 0; i < changes->count; i++) {
        const struct knob_change *change = &changes->item[i];
        json_array_append_new(
            list, json_pack("{ss ss ss ss so*}", "path", change->path.text, "old", change->old.text, "new",
                            change->new.text, "result", result_names[change->result], "error",
                            change->error.text[0] ? json_string(change->error.text) : NULL));
    }
    return list;
}

static void print_changes(const struct knob_changes *changes, const char *if_none)
{
    for (size_t i = 0; i < changes->count; i++) {
        const struct knob_change *change = &changes->item[i];
        printf("%-9s%s: %s -> %s", result_names[change->result], change->path.text, change->old.text,
               change->new.text);
        printf(change->error.text[0] ? " (%s)\n" : "\n", change->error.text);
    }
    if (!changes->count)
        puts(if_none);
}

static int fail_if_any_failed(const struct knob_changes *changes)
{
    size_t failed = rt_count_results(changes, KNOB_FAILED);
    return failed ? FAIL(EIO, "%zu of %zu changes failed", failed, changes->count) : 0;
}

static void print_applied(const struct apply_options *options, const struct rt_report *report)
{
    const struct knob_changes *changes = &report->changes;
    if (options->target.json) {
        print_json_line(stdout, json_pack("{so ss}", "changes", changes_json(changes), "kernel_command_line",
                                          report->command_line));
        return;
    }
    print_changes(changes, "Nothing to change while the host runs.");
    if (report->command_line[0])
        printf("\nThe kernel's command line should hold:\n  %s\n", report->command_line);
    if (rt_count_results(changes, KNOB_PLANNED))
        puts("\nNothing was changed: add --yes.");
    else if (rt_count_results(changes, KNOB_DONE))
        puts("\nThe changes last until 'warptrig rt restore' or a reboot.");
}

static int run_apply(const struct invocation *invocation)
{
    const struct apply_options *options = invocation->options;
    struct rt_report report;
    int status = target_audit(&report, invocation);
    if (status)
        return status;

    struct output profile = {0};
    if (options->tuned[0] && !(status = output_open(&profile, options->tuned)))
        rt_write_tuned_profile(profile.file, &report);
    status = output_close(&profile, status);
    if (!status && options->yes) {
        status = rt_apply(report.root, &report.changes);
        if (status && rt_count_results(&report.changes, KNOB_DONE))
            error_set("%s; 'warptrig rt restore' undoes the changes made so far", error_message());
    }
    if (!status) {
        print_applied(options, &report);
        status = fail_if_any_failed(&report.changes);
    }
    rt_report_free(&report);
    return status;
}

static int run_restore(const struct invocation *invocation)
{
    const struct target_options *options = invocation->options;
    struct rt_target target;
    struct knob_changes changes = {0};
    int status = target_from(&target, invocation);
    if (!status)
        status = rt_restore(target.root, &changes);
    if (!status) {
        if (options->json)
            print_json_line(stdout, json_pack("{so}", "changes", changes_json(&changes)));
        else
            print_changes(&changes, "Nothing to restore.");
        status = fail_if_any_failed(&changes);
    }
    free(changes.item);
    return status;
}

const struct command rt_apply_command = {
    .name = "rt apply",
    .summary = "Show the settings that would tune this host, and set them with --yes.\n"
               "It prints the kernel's command line, but never edits the boot loader.",
    .example = "sudo warptrig rt apply --nic 0000:3b:00.0 --yes",
    .options = apply_options,
    .options_bytes = sizeof(struct apply_options),
    .setting_flags = target_setting_flags,
    .run = run_apply,
};

const struct command rt_restore_command = {
    .name = "rt restore",
    .summary = "Put back every setting that 'rt apply' changed.",
    .example = "sudo warptrig rt restore",
    .options = restore_options,
    .options_bytes = sizeof(struct target_options),
    .run = run_restore,
};
