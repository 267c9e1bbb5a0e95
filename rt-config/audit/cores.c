/* Whether the planned cores run the poll loops all the time, and at full speed. */
#include "rt-config/audit/check.h"

#include <stdlib.h>

enum { WAKE_LATENCY_MAX_US = 10, STEAL_FIELD = 7 };
static const double steal_max_percent = 0.1;

static void check_spare_core(struct audit *audit)
{
    cpu_set_t spare = cores_without(audit->topology.ordinary, audit->polled);
    if (cores_count(spare))
        NOTE_PASS(audit, "%s left for everything else", cores_list(spare).text);
    else
        note(audit, RT_FAIL, "the poll loops take every core",
             "name fewer with --cores, or give the trigger more");
}

static void check_smt_siblings(struct audit *audit)
{
    if (!sysroot_exists(audit->root, CPU_FOLDER "/cpu0/topology"))
        return;
    cpu_set_t siblings = cores_without(audit->report->quiet, audit->polled);
    cpu_set_t busy = cores_without(siblings, audit->topology.isolated);
    FOR_EACH_CORE (core, audit->polled) {
        cpu_set_t together =
            cores_and(topology_with_siblings(&audit->topology, cores_only(core)), audit->polled);
        if (cores_count(together) > 1)
            note(audit, RT_WARN, PATH("%s are one physical core", cores_list(together).text),
                 "name only one of them in --cores");
    }
    if (cores_count(busy))
        note(audit, RT_WARN, PATH("other tasks may run on the siblings %s", cores_list(busy).text),
             PATH("isolate them too (see isolcpus), or %s", boot_fix("nosmt").text));
    else if (cores_count(siblings))
        NOTE_PASS(audit, "the siblings %s are isolated", cores_list(siblings).text);
    else
        NOTE_PASS(audit, "none");
}

/* A real-time kernel runs each core's timers and RCU in threads at priority 1, and any kernel has workers
 * under the normal scheduler. A poll loop under SCHED_FIFO never lets them run. */
static void check_kernel_threads(struct audit *audit)
{
    cpu_set_t exposed = cores_without(audit->polled, audit->topology.isolated);
    const char *fix = "leave 'priority' at 0";
    if (!audit->report->plan.priority)
        NOTE_PASS(audit, "the poll loops give way to them");
    else if (is_real_time_kernel(audit) && cores_count(exposed))
        note(audit, RT_FAIL, PATH("SCHED_FIFO starves timers and RCU on %s", cores_list(exposed).text), fix);
    else
        note(audit, RT_WARN, PATH("SCHED_FIFO starves the workers on %s", cores_list(audit->polled).text),
             fix);
}

/* Linux has the fair server from 6.12, and then throttles only if built with CONFIG_RT_GROUP_SCHED. */
static bool has_fair_server(const struct audit *audit)
{
    struct line release = sysroot_line(audit->root, "/proc/sys/kernel/osrelease");
    char *rest;
    long major = strtol(release.text, &rest, 10);
    return major > 6 || (major == 6 && strtol(rest + !!*rest, NULL, 10) >= 12);
}

/* scheduler/sched-rt-group.rst */
static void check_rt_throttling(struct audit *audit)
{
    const char *path = "/proc/sys/kernel/sched_rt_runtime_us";
    if (!audit->report->plan.priority)
        NOTE_PASS(audit, "SCHED_FIFO is not used");
    else if (sysroot_number(audit->root, path, 0) ==
             sysroot_number(audit->root, "/proc/sys/kernel/sched_rt_period_us", 1))
        NOTE_PASS(audit, "the run time is the whole period");
    else if (!want_value(audit, has_fair_server(audit) ? RT_WARN : RT_FAIL, path, "-1"))
        note_unreadable(audit, path);
}

/* The fair server must stay on where a core is not isolated, or ordinary tasks there would starve. */
static void check_fair_server(struct audit *audit)
{
    if (!sysroot_exists(audit->root, "/proc/sys/kernel/osrelease"))
        return;
    if (!audit->report->plan.priority || !has_fair_server(audit)) {
        NOTE_PASS(audit, "%s", has_fair_server(audit) ? "SCHED_FIFO is not used" : "none before Linux 6.12");
        return;
    }
    FOR_EACH_CORE (core, audit->polled) {
        struct path path = path_of("/sys/kernel/debug/sched/fair_server/cpu%d/runtime", core);
        long long runtime_ns = sysroot_number(audit->root, path.text, -1);
        if (runtime_ns < 0)
            note(audit, RT_UNKNOWN, PATH("cannot read %s", path.text),
                 "check as root, after: mount -t debugfs none /sys/kernel/debug");
        else if (!runtime_ns || CPU_ISSET(core, &audit->topology.isolated))
            want_value(audit, RT_WARN, path.text, "0");
        else
            note(audit, RT_WARN, PATH("may take %lld ms at a time from core %d", runtime_ns / 1000000, core),
                 "isolate the core (see isolcpus); then warptrig rt apply turns it off there");
    }
}

/* admin-guide/pm/cpufreq.rst */
static void check_governor(struct audit *audit)
{
    FOR_EACH_CORE (core, audit->polled)
        if (!want_value(audit, RT_WARN, PATH(CPU_FOLDER "/cpu%d/cpufreq/scaling_governor", core),
                        "performance"))
            note(audit, RT_UNKNOWN, "the kernel does not set the cores' frequency",
                 "choose the performance profile in the firmware or hypervisor");
}

/* admin-guide/pm/cpuidle.rst */
static void check_c_states(struct audit *audit)
{
    if (!sysroot_exists(audit->root, CPU_FOLDER "/cpuidle"))
        return;
    FOR_EACH_CORE (core, audit->report->quiet) {
        struct path folder = path_of(CPU_FOLDER "/cpu%d/cpuidle", core);
        FOR_EACH_NAME (state, audit->root, folder.text, "state*")
            if (sysroot_number(audit->root, PATH("%s/%s/latency", folder.text, state.text), 0) >
                WAKE_LATENCY_MAX_US)
                want_value(audit, RT_WARN, PATH("%s/%s/disable", folder.text, state.text), "1");
    }
    NOTE_PASS(audit, "no sleep state takes over %d us to leave", WAKE_LATENCY_MAX_US);
}

/* filesystems/proc.rst: user, nice, system, idle, iowait, irq, softirq, steal. */
static void check_steal_time(struct audit *audit)
{
    double total = 0, stolen = 0;
    FOR_EACH_CORE (core, audit->polled) {
        struct line times = sysroot_field(audit->root, "/proc/stat", PATH("cpu%d ", core));
        char *rest = times.text;
        for (int field = 0; field <= STEAL_FIELD; field++) {
            double ticks = strtod(rest, &rest);
            total += ticks;
            stolen += field == STEAL_FIELD ? ticks : 0;
        }
    }
    if (!(total > 0)) {
        note_unreadable(audit, "/proc/stat");
        return;
    }
    double percent = 100 * stolen / total;
    note(audit, percent > steal_max_percent ? RT_WARN : RT_PASS, PATH("%.3f%% since boot", percent),
         "pin each virtual core to a physical one of its own, or use bare metal");
}

const struct check core_checks[] = {
    {"spare_core", check_spare_core, "without one, everything else runs on the poll loops' cores"},
    {"kernel_threads", check_kernel_threads,
     "whatever waits for one, such as umount or udev, hangs until the trigger ends"},
    {"smt_siblings", check_smt_siblings, "two threads of one physical core slow each other down"},
    {"rt_throttling", check_rt_throttling,
     "by default it stops a spinning SCHED_FIFO thread for 50 ms a second"},
    {"fair_server", check_fair_server,
     "it stops a SCHED_FIFO thread for 50 ms when an ordinary task waits for the core"},
    {"governor", check_governor,
     "a core that changes its frequency stalls, and may be slow when the spill starts"},
    {"c_states", check_c_states, "a deep sleep state takes up to hundreds of microseconds to leave"},
    {"steal_time", check_steal_time,
     "a hypervisor that takes a core away stops the trigger, whatever its priority"},
    {0},
};
