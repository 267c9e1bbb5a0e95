/* This process's limits. They depend on the user, so check as the one who will run the trigger. */
#include "rt-config/audit/check.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>

/* False inside a user namespace, whose capabilities do not lift these limits. */
static bool has_capability(const struct audit *audit, int capability)
{
    struct line effective = sysroot_field(audit->root, "/proc/self/status", "CapEff:");
    struct line users = sysroot_line(audit->root, "/proc/self/uid_map");
    return strtoull(effective.text, NULL, 16) >> capability & 1 &&
           (!users.found || has_word(users.text, "4294967295"));
}

/* The soft limit: the line's first word. */
static struct line limit_of(const struct audit *audit, const char *name)
{
    struct line limit = sysroot_field(audit->root, "/proc/self/limits", name);
    limit.text[strcspn(limit.text, " ")] = '\0';
    return limit;
}

/* The folder of this process's cgroup for the cpu controller, in version 1 or 2. */
static struct path cpu_cgroup(const struct audit *audit)
{
    const char *const keys[] = {":cpu,cpuacct:", ":cpuacct,cpu:", ":cpu:"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct line group = sysroot_field(audit->root, "/proc/self/cgroup", keys[i]);
        if (group.found)
            return path_of("/sys/fs/cgroup/cpu%s", group.text);
    }
    return path_of("/sys/fs/cgroup%s", sysroot_field(audit->root, "/proc/self/cgroup", "::").text);
}

/* The file of that name, in this process's cgroup or one above, whose number is in range; or an empty path.
 */
static struct path find_in_cgroups(const struct audit *audit, const char *name, long long min, long long max)
{
    struct path group = cpu_cgroup(audit);
    for (; strlen(group.text) >= strlen("/sys/fs/cgroup"); *strrchr(group.text, '/') = '\0') {
        struct path path = path_of("%s/%s", group.text, name);
        long long number = sysroot_number(audit->root, path.text, -1);
        if (number >= min && number <= max)
            return path;
    }
    return (struct path){""};
}

/* A sandbox can refuse what every limit allows, so this thread tries it for a moment. */
static bool is_granted_fifo(int priority)
{
    struct sched_param before;
    int policy = sched_getscheduler(0);
    sched_getparam(0, &before);
    bool granted = !sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){priority});
    sched_setscheduler(0, policy, &before);
    return granted;
}

/* The limit must be "unlimited": it counts address space, of which CUDA reserves a vast amount. */
static void check_memlock(struct audit *audit)
{
    struct line limit = limit_of(audit, "Max locked memory");
    if (!limit.found)
        note_unreadable(audit, "/proc/self/limits");
    else if (has_capability(audit, CAP_IPC_LOCK))
        NOTE_PASS(audit, "CAP_IPC_LOCK");
    else if (!strcmp(limit.text, "unlimited"))
        NOTE_PASS(audit, "unlimited");
    else
        note(audit, RT_WARN, PATH("%s bytes", limit.text),
             "use warptrig.service, or add 'USER - memlock unlimited' to /etc/security/limits.conf");
}

static void check_rtprio(struct audit *audit)
{
    unsigned long long priority = audit->host->priority;
    struct line limit = limit_of(audit, "Max realtime priority");
    struct path group_runtime = find_in_cgroups(audit, "cpu.rt_runtime_us", 0, 0);
    if (!priority)
        NOTE_PASS(audit, "SCHED_FIFO is not used");
    else if (!limit.found)
        note_unreadable(audit, "/proc/self/limits");
    else if (group_runtime.text[0])
        note(audit, RT_FAIL, PATH("%s is 0, so the cgroup refuses SCHED_FIFO", group_runtime.text),
             "run in the root cgroup, or give this one and its parents real-time run time");
    else if (has_capability(audit, CAP_SYS_NICE))
        NOTE_PASS(audit, "CAP_SYS_NICE");
    else if (!strcmp(limit.text, "unlimited") || strtoull(limit.text, NULL, 10) >= priority)
        NOTE_PASS(audit, "the limit is %s", limit.text);
    else
        note(
            audit, RT_FAIL, PATH("the limit is %s, below priority %llu", limit.text, priority),
            PATH("use warptrig.service, or add 'USER - rtprio %llu' to /etc/security/limits.conf", priority));
    if (priority && !*audit->root && !is_granted_fifo(priority))
        note(audit, RT_FAIL, "the limits allow SCHED_FIFO, but it is refused",
             "run outside the container or sandbox");
}

/* Without a quota, these files read "max PERIOD" and "-1". */
static void check_cgroup_quota(struct audit *audit)
{
    if (!sysroot_exists(audit->root, "/proc/self/cgroup") || !sysroot_exists(audit->root, "/sys/fs/cgroup"))
        return;
    const char *const files[] = {"cpu.max", "cpu.cfs_quota_us"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct path quota = find_in_cgroups(audit, files[i], 1, LLONG_MAX);
        if (quota.text[0])
            note(audit, RT_FAIL, PATH("%s is %s", quota.text, sysroot_line(audit->root, quota.text).text),
                 "drop the quota (systemd's CPUQuota=, Docker's --cpus), and limit by cores instead");
    }
    NOTE_PASS(audit, "none");
}

const struct check limit_checks[] = {
    {"memlock", check_memlock, "memory that is not locked can be paged out, and vfio needs it for DMA"},
    {"rtprio", check_rtprio, "without SCHED_FIFO any task can take a poll loop's core for milliseconds"},
    {"cgroup_quota", check_cgroup_quota, "a group that has used its quota is stopped until the period ends"},
    {0},
};
