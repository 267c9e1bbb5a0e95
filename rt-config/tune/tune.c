#include "rt-config/tune/tune.h"

#include "common/base/error.h"
#include "rt-config/tune/journal.h"

#include <fnmatch.h>
#include <string.h>

static void set_result(struct knob_change *change, int status, bool excused)
{
    change->result = !status ? KNOB_DONE : excused ? KNOB_SKIPPED : KNOB_FAILED;
    if (status)
        change->error = path_of("%s", error_message());
}

size_t rt_count_results(const struct knob_changes *changes, enum knob_result result)
{
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++)
        count += changes->item[i].result == result;
    return count;
}

static int set_and_verify(const char *root, const char *path, const char *value)
{
    struct line now;
    int status = knob_write(root, path, PATH("%s\n", value));
    if (!status)
        status = knob_read(root, path, &now);
    if (!status && !knob_means(path, now.text, value))
        return FAIL(ERANGE, "reads back as '%s'", knob_value(now.text).text);
    return status;
}

static bool holds(const char *root, const char *path, const char *text)
{
    struct line now;
    return !knob_read(root, path, &now) && !strcmp(now.text, text);
}

static int apply_one(const char *root, struct journal *journal, struct knob_change *change)
{
    const char *path = change->path.text;
    struct line old;
    int outcome = knob_read(root, path, &old);
    if (outcome) {
        set_result(change, outcome, outcome == -ENOENT);
        return 0;
    }
    int status = journal_add(journal, path, old.text);
    if (status)
        return status;
    outcome = set_and_verify(root, path, change->new.text);
    /* Older kernels show the interrupts that they manage as writable, and then refuse. */
    set_result(change, outcome, (outcome == -EIO || outcome == -EPERM) && !fnmatch("/proc/irq/*", path, 0));
    return outcome && holds(root, path, old.text) ? journal_cut(journal, journal->last_entry_start) : 0;
}

int rt_apply(const char *root, struct knob_changes *changes)
{
    if (!changes->count)
        return 0;
    struct journal journal;
    int status = journal_open(&journal, root);
    for (size_t i = 0; !status && i < changes->count; i++)
        status = apply_one(root, &journal, &changes->item[i]);
    journal_close(&journal);
    return status;
}

static void restore_one(const char *root, const char *path, const char *text, struct knob_changes *changes)
{
    if (holds(root, path, text))
        return;
    struct line now = sysroot_line(root, path), value = knob_value(text);
    int outcome = set_and_verify(root, path, value.text);
    /* The kernel spells out the choices around a value by itself. A plain file needs them written. */
    if (!outcome && !holds(root, path, text))
        outcome = knob_write(root, path, text);
    set_result(knob_changes_add(changes, path, knob_value(now.text).text, value.text), outcome,
               outcome == -ENOENT);
}

int rt_restore(const char *root, struct knob_changes *changes)
{
    if (!sysroot_exists(root, JOURNAL_PATH))
        return 0;
    struct journal journal;
    int status = journal_open(&journal, root);
    for (size_t i = journal.entries.count; !status && i--;)
        restore_one(root, journal.entries.item[i].path.text, journal.entries.item[i].old.text, changes);
    if (!status && !rt_count_results(changes, KNOB_FAILED))
        status = journal_cut(&journal, 0);
    journal_close(&journal);
    return status;
}

static void write_knobs_below(FILE *file, const struct rt_report *report, const char *folder, bool as_sysctl)
{
    for (size_t i = 0; i < report->knobs.count; i++) {
        const char *path = report->knobs.item[i].path.text;
        if (strncmp(path, folder, strlen(folder)) != 0)
            continue;
        for (const char *letter = as_sysctl ? path + strlen(folder) : path; *letter; letter++)
            fputc(as_sysctl && *letter == '/' ? '.' : *letter, file);
        fprintf(file, "=%s\n", report->knobs.item[i].new.text);
    }
}

void rt_write_tuned_profile(FILE *file, const struct rt_report *report)
{
    fprintf(file, "[main]\nsummary=warptrig, polling on cores %s\n",
            cores_list(rt_plan_cores(&report->plan)).text);
    /* Interrupts' numbers change between boots, so TuneD's scheduler plug-in moves them, and none is listed.
     * It would move a running trigger's poll loops too, but for ps_blacklist. */
    if (report->command_line[0])
        fprintf(file,
                "\n[bootloader]\ncmdline=%s\n\n[scheduler]\nisolated_cores=%s\nps_blacklist=^warptrig$\n",
                report->command_line, cores_list(report->quiet).text);
    fputs("\n[sysctl]\n", file);
    write_knobs_below(file, report, "/proc/sys/", true);
    fputs("\n[sysfs]\n", file);
    write_knobs_below(file, report, "/sys/", false);
}
