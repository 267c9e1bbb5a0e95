#include "rt-config/audit/check.h"

#include <stdio.h>
#include <string.h>

void note(struct audit *audit, enum rt_status status, const char *found, const char *fix)
{
    struct rt_finding *finding = &audit->finding;
    if (finding->found.text[0] && status <= finding->status)
        return;
    finding->status = status;
    finding->found = path_of("%s", found);
    finding->fix = path_of("%s", status == RT_PASS ? "" : fix);
}

void note_unreadable(struct audit *audit, const char *path)
{
    note(audit, RT_UNKNOWN, PATH("cannot read %s", path), "check as root, and outside any container");
}

static void want(struct audit *audit, enum rt_status status, const char *path, const char *old,
                 const char *new)
{
    knob_changes_add(&audit->report->knobs, path, old, new);
    if (knob_means(path, old, new)) {
        NOTE_PASS(audit, "%s is %s", path, old);
        return;
    }
    knob_changes_add(&audit->report->changes, path, old, new);
    note(audit, status, PATH("%s is %s", path, old),
         PATH("warptrig rt apply, which does: echo %s > %s", new, path));
}

bool want_value(struct audit *audit, enum rt_status status, const char *path, const char *value)
{
    struct line line = sysroot_line(audit->root, path);
    if (line.found)
        want(audit, status, path, knob_value(line.text).text, value);
    return line.found;
}

bool want_off_quiet_cores(struct audit *audit, const char *path, enum cores_format format)
{
    struct line line = sysroot_line(audit->root, path);
    cpu_set_t cores;
    if (!line.found || !(format == AS_MASK ? cores_parse_mask : cores_parse_list)(&cores, line.text))
        return false;
    const struct rt_report *report = audit->report;
    if (!cores_overlap(cores, report->quiet)) {
        want(audit, RT_WARN, path, line.text, line.text);
    } else if (!cores_count(report->housekeeping)) {
        note(audit, RT_WARN, PATH("%s is %s", path, line.text), FIX_NO_SPARE_CORE);
    } else {
        cores = cores_overlap(cores, report->housekeeping) ? cores_without(cores, report->quiet)
                                                           : report->housekeeping;
        want(audit, RT_WARN, path, line.text, (format == AS_MASK ? cores_mask : cores_list)(cores).text);
    }
    return true;
}

struct path boot_fix(const char *argument)
{
    return path_of("add %s to the kernel's command line and reboot", argument);
}

struct line boot_value(const struct audit *audit, const char *name)
{
    struct line command_line = sysroot_line(audit->root, "/proc/cmdline"), value = {0};
    char *rest = command_line.text;
    for (char *word; (word = strsep(&rest, " ")) && strcmp(word, "--") != 0;) { /* init's arguments follow */
        if (!strcmp(strsep(&word, "="), name) && word) {
            value.found = true;
            snprintf(value.text, sizeof(value.text), "%s", word);
        }
    }
    return value;
}

/* Before Linux 5.4 the word has a space. */
bool is_real_time_kernel(const struct audit *audit)
{
    struct line version = sysroot_line(audit->root, "/proc/version");
    return has_word(version.text, "PREEMPT_RT") || strstr(version.text, " PREEMPT RT ");
}

struct path find_process(const struct audit *audit, const char *name)
{
    struct path found = {""};
    FOR_EACH_NAME (process, audit->root, "/proc", "[0-9]*") /* the kernel keeps 15 characters of a name */
        if (!strncmp(sysroot_field(audit->root, PATH("/proc/%s/status", process.text), "Name:").text, name,
                     15))
            found = path_of("/proc/%s", process.text);
    return found;
}
