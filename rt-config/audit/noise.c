/* What else wants the planned cores: admin-guide/kernel-per-CPU-kthreads.rst. */
#include "rt-config/audit/check.h"

#include <string.h>

/* The kernel spreads managed interrupts by itself. Booted with managed_irq, it sends one to an isolated core
 * only for I/O that was started there. */
static void check_managed_irq(struct audit *audit, const char *irq)
{
    cpu_set_t reached = cores_and(
        sysroot_cores(audit->root, PATH("/proc/irq/%s/effective_affinity_list", irq)), audit->polled);
    if (has_word(boot_value(audit, "isolcpus").text, "managed_irq"))
        reached = cores_without(reached, sysroot_cores(audit->root, CPU_FOLDER "/isolated"));
    if (cores_count(reached))
        note(audit, RT_WARN, PATH("interrupt %s is fixed to core %s", irq, cores_list(reached).text),
             "boot with the managed_irq flag of isolcpus, as 'warptrig rt apply' shows it");
}

static void check_irq_affinity(struct audit *audit)
{
    if (!want_off_quiet_cores(audit, "/proc/irq/default_smp_affinity", AS_MASK))
        note_unreadable(audit, "/proc/irq/default_smp_affinity");
    FOR_EACH_NAME (irq, audit->root, "/proc/irq", "[0-9]*") {
        struct path path = path_of("/proc/irq/%s/smp_affinity", irq.text);
        /* Older kernels show the timer's and the cascade's files as writable, and then refuse. */
        if (knob_is_writable(audit->root, path.text) && !has_word("0 2", irq.text))
            want_off_quiet_cores(audit, path.text, AS_MASK);
        else
            check_managed_irq(audit, irq.text);
    }
}

/* Of several lines the last counts. Not found if there is none. */
static struct line irqbalance_setting(const struct audit *audit, const char *key)
{
    struct line line = sysroot_last_field(audit->root, "/etc/default/irqbalance", key);
    if (!line.found)
        line = sysroot_last_field(audit->root, "/etc/sysconfig/irqbalance", key);
    size_t quotes = strspn(line.text, "\"'");
    memmove(line.text, line.text + quotes, sizeof(line.text) - quotes);
    line.text[strcspn(line.text, "\"'")] = '\0';
    return line;
}

/* Unless irqbalance is given a mask or a list, it keeps off isolcpus and the tickless cores. An empty list
 * bans nothing in its newer versions; up to 1.9.4 it counts as none given. */
static cpu_set_t banned_by_irqbalance(const struct audit *audit)
{
    struct line mask = irqbalance_setting(audit, "IRQBALANCE_BANNED_CPUS="),
                list = irqbalance_setting(audit, "IRQBALANCE_BANNED_CPULIST=");
    cpu_set_t banned;
    if (cores_parse_mask(&banned, mask.text) || (list.found && cores_parse_list(&banned, list.text)))
        return banned;
    return cores_or(sysroot_cores(audit->root, CPU_FOLDER "/isolated"),
                    sysroot_cores(audit->root, CPU_FOLDER "/nohz_full"));
}

static void check_irqbalance(struct audit *audit)
{
    cpu_set_t quiet = audit->report->quiet;
    if (!sysroot_exists(audit->root, "/proc/1"))
        note_unreadable(audit, "/proc/1");
    else if (!find_process(audit, "irqbalance").text[0])
        NOTE_PASS(audit, "not running");
    else if (!cores_count(cores_without(quiet, banned_by_irqbalance(audit))))
        NOTE_PASS(audit, "running, but kept off %s", cores_list(quiet).text);
    else
        note(audit, RT_WARN, "running, and free to use the planned cores",
             PATH("systemctl disable --now irqbalance, or set IRQBALANCE_BANNED_CPULIST=%s in "
                  "/etc/default/irqbalance",
                  cores_list(quiet).text));
}

/* This mask limits every unbound workqueue, whatever its own says. */
static void check_workqueues(struct audit *audit)
{
    const char *path = "/sys/devices/virtual/workqueue/cpumask";
    if (!want_off_quiet_cores(audit, path, AS_MASK))
        note_unreadable(audit, path);
}

static bool may_intrude(const struct audit *audit, const char *process)
{
    bool may = false;
    FOR_EACH_NAME (thread, audit->root, PATH("%s/task", process), "[0-9]*") {
        struct line list =
            sysroot_field(audit->root, PATH("%s/task/%s/status", process, thread.text), "Cpus_allowed_list:");
        cpu_set_t allowed;
        may |= cores_parse_list(&allowed, list.text) && cores_overlap(allowed, audit->polled);
    }
    return may;
}

static void check_other_tasks(struct audit *audit)
{
    unsigned seen = 0, intruders = 0;
    struct path names = {""};
    FOR_EACH_NAME (process, audit->root, "/proc", "[0-9]*") {
        struct path status = path_of("/proc/%s/status", process.text);
        struct line name = sysroot_field(audit->root, status.text, "Name:");
        bool of_the_kernel = !sysroot_field(audit->root, status.text, "VmSize:").found;
        if (of_the_kernel || !strcmp(name.text, "warptrig"))
            continue;
        seen++;
        if (may_intrude(audit, PATH("/proc/%s", process.text)) && intruders++ < 3)
            names = path_of("%s%s%s", names.text, intruders > 1 ? ", " : "", name.text);
    }

    cpu_set_t housekeeping = audit->report->housekeeping;
    if (intruders)
        note(audit, RT_WARN,
             PATH("%u of %u processes may run there, such as %s", intruders, seen, names.text),
             cores_count(housekeeping)
                 ? PATH("isolate the cores (see isolcpus), or move each: taskset -apc %s PID",
                        cores_list(housekeeping).text)
                 : FIX_NO_SPARE_CORE);
    else if (seen)
        NOTE_PASS(audit, "none of %u processes may run there", seen);
}

const struct check noise_checks[] = {
    {"irq_affinity", check_irq_affinity, "a device's interrupt preempts any thread"},
    {"irqbalance", check_irqbalance, "it moves interrupts back onto the planned cores"},
    {"workqueues", check_workqueues, "the kernel's background work wants any core in this mask"},
    {"other_tasks", check_other_tasks,
     "a task that lands on a planned core takes it for milliseconds, or starves"},
    {0},
};
