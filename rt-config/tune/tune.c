#include "rt-config/tune/tune.h"

#include "common/base/error.h"
#include "common/base/json.h"
#include "rt-config/knob.h"
#include "rt-config/tune/journal.h"

#include <fnmatch.h>
#include <string.h>

static json_t *add_change(json_t *changes, const char *path, const char *old, const char *new)
{
    json_t *change = json_pack("{ss ss? ss ss}", "path", path, "old", old, "new", new, "result", "planned");
    json_array_append_new(changes, change);
    return change;
}

static void set_result(json_t *change, int status, bool excused)
{
    json_object_set_new(change, "result", json_string(!status ? "done" : excused ? "skipped" : "failed"));
    if (status)
        json_object_set_new(change, "error", json_string(error_message()));
}

json_t *rt_changes(const struct rt_report *report)
{
    json_t *changes = json_array(), *knob;
    const char *path;
    json_object_foreach (report->knobs, path, knob)
        if (!knob_means(path, text_at(knob, "old"), text_at(knob, "new")))
            add_change(changes, path, text_at(knob, "old"), text_at(knob, "new"));
    return changes;
}

size_t rt_count_results(const json_t *changes, const char *result)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(changes); i++)
        count += !strcmp(text_at(json_array_get(changes, i), "result"), result);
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

static int apply_one(const char *root, struct journal *journal, json_t *change)
{
    const char *path = text_at(change, "path");
    struct line old;
    int outcome = knob_read(root, path, &old);
    if (outcome) {
        set_result(change, outcome, outcome == -ENOENT);
        return 0;
    }
    int status = journal_add(journal, path, old.text);
    if (status)
        return status;
    outcome = set_and_verify(root, path, text_at(change, "new"));
    /* Older kernels show the interrupts that they manage as writable, and then refuse. */
    set_result(change, outcome, (outcome == -EIO || outcome == -EPERM) && !fnmatch("/proc/irq/*", path, 0));
    return outcome && holds(root, path, old.text) ? journal_retract(journal) : 0;
}

int rt_apply(const char *root, json_t *changes)
{
    if (!json_array_size(changes))
        return 0;
    struct journal journal;
    int status = journal_open(&journal, root);
    for (size_t i = 0; !status && i < json_array_size(changes); i++)
        status = apply_one(root, &journal, json_array_get(changes, i));
    journal_close(&journal);
    return status;
}

static void restore_one(const char *root, const char *path, const char *text, json_t *changes)
{
    if (holds(root, path, text))
        return;
    struct line now = sysroot_line(root, path), value = knob_value(text);
    int outcome = set_and_verify(root, path, value.text);
    /* The kernel spells out the choices around a value by itself. A plain file needs them written. */
    if (!outcome && !holds(root, path, text))
        outcome = knob_write(root, path, text);
    set_result(add_change(changes, path, knob_value(now.text).text, value.text), outcome, outcome == -ENOENT);
}

int rt_restore(const char *root, json_t *changes)
{
    if (!sysroot_exists(root, JOURNAL_PATH))
        return 0;
    struct journal journal;
    int status = journal_open(&journal, root);
    for (size_t i = json_array_size(journal.entries); !status && i--;) {
        const json_t *entry = json_array_get(journal.entries, i);
        restore_one(root, text_at(entry, "path"), text_at(entry, "text"), changes);
    }
    if (!status && !rt_count_results(changes, "failed"))
        status = journal_clear(&journal);
    journal_close(&journal);
    return status;
}

static void write_knobs_below(FILE *file, const struct rt_report *report, const char *folder, bool as_sysctl)
{
    const char *path;
    json_t *knob;
    json_object_foreach (report->knobs, path, knob) {
        if (strncmp(path, folder, strlen(folder)) != 0)
            continue;
        for (const char *letter = as_sysctl ? path + strlen(folder) : path; *letter; letter++)
            fputc(as_sysctl && *letter == '/' ? '.' : *letter, file);
        fprintf(file, "=%s\n", text_at(knob, "new"));
    }
}

void rt_write_tuned_profile(FILE *file, const struct rt_report *report)
{
    fprintf(file, "[main]\nsummary=warptrig, polling on cores %s\n",
            cores_list(rt_plan_cores(&report->plan)).text);
    if (report->command_line[0]) /* the scheduler plug-in moves interrupts, whose numbers change between boots
                                  */
        fprintf(file, "\n[bootloader]\ncmdline=%s\n\n[scheduler]\nisolated_cores=%s\n", report->command_line,
                cores_list(report->quiet).text);
    fputs("\n[sysctl]\n", file);
    write_knobs_below(file, report, "/proc/sys/", true);
    fputs("\n[sysfs]\n", file);
    write_knobs_below(file, report, "/sys/", false);
}
