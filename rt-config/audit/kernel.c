/* How the kernel was built and booted: admin-guide/kernel-parameters.txt. */
#include "rt-config/audit/check.h"

#include <string.h>

static void check_preempt_rt(struct audit *audit)
{
    struct line version = sysroot_line(audit->root, "/proc/version");
    if (!version.found)
        note_unreadable(audit, "/proc/version");
    else if (is_real_time_kernel(audit))
        NOTE_PASS(audit, "a real-time kernel");
    else
        note(audit, RT_WARN, "not a real-time kernel",
             "boot one: linux-image-rt-amd64 on Debian, linux-realtime on Ubuntu, kernel-rt on AlmaLinux");
}

static void want_booted_with(struct audit *audit, const char *argument, cpu_set_t covered)
{
    const struct rt_report *report = audit->report;
    cpu_set_t missing = cores_without(audit->polled, covered);
    if (!cores_count(missing)) {
        NOTE_PASS(audit, "covers %s", cores_list(covered).text);
        return;
    }
    struct cores_text wanted = cores_list(cores_without(audit->topology.online, report->housekeeping));
    note(audit, RT_WARN, PATH("does not cover %s", cores_list(missing).text),
         cores_count(report->housekeeping) ? boot_fix(PATH("%s%s", argument, wanted.text)).text
                                           : FIX_NO_SPARE_CORE);
}

static void check_isolcpus(struct audit *audit)
{
    if (sysroot_exists(audit->root, CPU_FOLDER "/isolated"))
        want_booted_with(audit, "isolcpus=managed_irq,domain,", audit->topology.isolated);
}

/* The command line alone would not do: a kernel that lacks the feature ignores the argument. */
static void check_nohz_full(struct audit *audit)
{
    if (sysroot_exists(audit->root, CPU_FOLDER "/nohz_full"))
        want_booted_with(audit, "nohz_full=", sysroot_cores(audit->root, CPU_FOLDER "/nohz_full"));
    else if (sysroot_exists(audit->root, CPU_FOLDER "/isolated"))
        note(audit, RT_WARN, "the kernel cannot stop a busy core's tick",
             "boot one with CONFIG_NO_HZ_FULL=y");
}

static void check_rcu_nocbs(struct audit *audit)
{
    struct line list = boot_value(audit, "rcu_nocbs");
    cpu_set_t listed = audit->topology.online;
    cpu_set_t implied = sysroot_cores(audit->root, CPU_FOLDER "/nohz_full");
    if (!sysroot_exists(audit->root, "/proc/cmdline"))
        note_unreadable(audit, "/proc/cmdline");
    else if (!strcmp(list.text, "all") || cores_parse_list(&listed, list.text))
        want_booted_with(audit, "rcu_nocbs=", cores_or(listed, implied));
    else if (!cores_count(cores_without(audit->polled, implied)))
        want_booted_with(audit, "rcu_nocbs=", implied);
    else
        note(audit, RT_UNKNOWN, PATH("rcu_nocbs=%s", list.text), "write it as a plain list, such as 2-5,8");
}

static void check_clock_source(struct audit *audit)
{
    const char *path = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    struct line source = sysroot_line(audit->root, path);
    if (!source.found)
        note_unreadable(audit, path);
    else if (has_word("tsc arch_sys_counter", source.text))
        NOTE_PASS(audit, "%s", source.text);
    else
        note(audit, has_word("hpet acpi_pm jiffies", source.text) ? RT_FAIL : RT_WARN, source.text,
             PATH("see 'dmesg | grep -i tsc' for why the TSC is not used, or %s",
                  boot_fix("clocksource=tsc").text));
}

static void check_tsc(struct audit *audit)
{
    struct line flags = sysroot_field(audit->root, "/proc/cpuinfo", "flags");
    if (!sysroot_exists(audit->root, "/proc/cpuinfo"))
        note_unreadable(audit, "/proc/cpuinfo");
    else if (!flags.found)
        NOTE_PASS(audit, "not an x86 processor");
    else if (has_word(flags.text, "constant_tsc") && has_word(flags.text, "nonstop_tsc"))
        NOTE_PASS(audit, "constant_tsc and nonstop_tsc");
    else
        note(audit, RT_WARN, "the processor lacks constant_tsc or nonstop_tsc",
             "give a virtual machine the invtsc feature; otherwise use a newer processor");
}

/* The mask governs both lockup detectors, which stay on watch over the other cores. */
static void check_watchdogs(struct audit *audit)
{
    if (!sysroot_number(audit->root, "/proc/sys/kernel/watchdog", 1))
        NOTE_PASS(audit, "the lockup detectors are off");
    else if (!want_off_quiet_cores(audit, "/proc/sys/kernel/watchdog_cpumask", AS_LIST))
        note_unreadable(audit, "/proc/sys/kernel/watchdog_cpumask");
}

const struct check kernel_checks[] = {
    {"preempt_rt", check_preempt_rt, "other kernels have long stretches that no thread can preempt"},
    {"isolcpus", check_isolcpus, "the scheduler moves other tasks onto cores that are not isolated"},
    {"nohz_full", check_nohz_full, "the timer tick interrupts a core 100 to 1000 times a second"},
    {"rcu_nocbs", check_rcu_nocbs, "RCU callbacks run in bursts on the core that queued them"},
    {"clock_source", check_clock_source,
     "the poll loops read the clock, which takes microseconds from a slow source"},
    {"tsc", check_tsc, "a TSC that follows the core's frequency or sleep cannot keep time"},
    {"watchdogs", check_watchdogs, "the lockup detectors interrupt each core that they watch"},
    {0},
};
