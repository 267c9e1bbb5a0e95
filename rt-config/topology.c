#include "rt-config/topology.h"

#include "common/base/error.h"
#include "rt-config/sysroot.h"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <stdlib.h>
#include <string.h>

static cpu_set_t from_hwloc(hwloc_topology_t machine, hwloc_const_cpuset_t bitmap)
{
    cpu_set_t cores;
    hwloc_cpuset_to_glibc_sched_affinity(machine, bitmap, &cores, sizeof(cores));
    return cores;
}

static int higher_score_first(const void *a, const void *b, void *state)
{
    const long *score = state;
    long difference = score[*(const unsigned *)b] - score[*(const unsigned *)a];
    return (difference > 0) - (difference < 0);
}

/* Ranks cores by these, each outweighing all that follow: isolated; not the first physical core, where the
 * kernel always keeps some work; near the devices; fast; on a physical core with a high number. */
static void rank(struct topology *topology, hwloc_topology_t machine, const char *root,
                 const char *const *near)
{
    long devices_near[CPU_SETSIZE] = {0}, score[CPU_SETSIZE];
    for (; near && *near; near++) {
        cpu_set_t local = sysroot_cores(root, PATH(PCI_FOLDER "/%s/local_cpulist", *near));
        FOR_EACH_CORE (core, local)
            devices_near[core]++;
    }

    cpu_set_t usable = cores_or(topology->ordinary, cores_and(topology->isolated, topology->allowed));
    for (hwloc_obj_t unit = NULL; (unit = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, unit));) {
        unsigned core = unit->os_index;
        if (core >= CPU_SETSIZE)
            continue;
        hwloc_obj_t physical = hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_CORE, unit);
        topology->physical[core] = (physical ? physical : unit)->logical_index;
        topology->node[core] = MAX(hwloc_bitmap_first(unit->nodeset), 0);
        long speed = hwloc_cpukinds_get_by_cpuset(machine, unit->cpuset, 0) + 1; /* on hybrid processors */
        score[core] = (long)CPU_ISSET(core, &topology->isolated) << 50 |
                      (long)(topology->physical[core] > 0) << 49 | devices_near[core] << 40 | speed << 30 |
                      (long)topology->physical[core] << 15 | (CPU_SETSIZE - core);
        if (CPU_ISSET(core, &usable))
            topology->ranked[topology->count++] = core;
    }
    qsort_r(topology->ranked, topology->count, sizeof(topology->ranked[0]), higher_score_first, score);
}

static int discover(hwloc_topology_t machine, const char *root)
{
    /* hwloc's x86 component runs on every core in turn, and would wait behind a thread that spins under
     * SCHED_FIFO. */
    hwloc_topology_set_components(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    if (!*root)
        return hwloc_topology_load(machine) ? error_from_errno("hwloc") : 0;

    /* Where a folder says nothing of the layout, hwloc would describe this host instead. */
    cpu_set_t online = sysroot_cores(root, CPU_FOLDER "/online");
    int last = -1;
    FOR_EACH_CORE (core, online)
        last = core;
    if (last < 0)
        return FAIL(ENOENT, "%s" CPU_FOLDER "/online: no list of cores there, or one of over %d", root,
                    CPU_SETSIZE);
    if (!sysroot_exists(root, CPU_FOLDER "/cpu0/topology"))
        hwloc_topology_set_synthetic(machine, PATH("pu:%d", last + 1));
    setenv("HWLOC_FSROOT", root, true);
    int status = hwloc_topology_load(machine) ? error_from_errno(root) : 0;
    unsetenv("HWLOC_FSROOT");
    return status;
}

/* Before Linux 6.7 no file lists them all, so this looks at the process's cgroup and those above it. */
static cpu_set_t isolated_by_cpuset(const char *root)
{
    cpu_set_t cores = sysroot_cores(root, CGROUP_FOLDER "/cpuset.cpus.isolated");
    struct path group = path_of(CGROUP_FOLDER "%s", sysroot_field(root, "/proc/self/cgroup", "::").text);
    for (; strlen(group.text) >= strlen(CGROUP_FOLDER); *strrchr(group.text, '/') = '\0')
        if (!strcmp(sysroot_line(root, PATH("%s/cpuset.cpus.partition", group.text)).text, "isolated"))
            cores = cores_or(cores, sysroot_cores(root, PATH("%s/cpuset.cpus.effective", group.text)));
    return cores;
}

/* TuneD's cpu-partitioning stops the cores' tick and takes them from init, whose affinity all inherit. */
static cpu_set_t isolated_by_affinity(const char *root)
{
    struct line list = sysroot_field(root, "/proc/1/task/1/status", "Cpus_allowed_list:");
    cpu_set_t of_init;
    return list.found && cores_parse_list(&of_init, list.text)
               ? cores_without(sysroot_cores(root, CPU_FOLDER "/nohz_full"), of_init)
               : (cpu_set_t){0};
}

static cpu_set_t isolated_cores(const char *root)
{
    return cores_or(sysroot_cores(root, CPU_FOLDER "/isolated"),
                    cores_or(isolated_by_cpuset(root), isolated_by_affinity(root)));
}

int topology_load(struct topology *topology, const char *root, const char *const *near)
{
    *topology = (struct topology){.isolated = isolated_cores(root)};
    hwloc_topology_t machine;
    if (hwloc_topology_init(&machine))
        return error_from_errno("hwloc");
    int status = discover(machine, root);
    if (!status) {
        topology->online = from_hwloc(machine, hwloc_topology_get_topology_cpuset(machine));
        topology->allowed = from_hwloc(machine, hwloc_topology_get_allowed_cpuset(machine));
        cpu_set_t affinity = cores_without(topology->allowed, topology->isolated);
        if (!*root)
            sched_getaffinity(0, sizeof(affinity), &affinity);
        topology->ordinary = cores_and(affinity, topology->allowed);
        rank(topology, machine, root, near);
        status = topology->count ? 0 : FAIL(ENODEV, "%s" CPU_FOLDER ": no core to run on", root);
    }
    hwloc_topology_destroy(machine);
    return status;
}

cpu_set_t topology_with_siblings(const struct topology *topology, cpu_set_t cores)
{
    cpu_set_t physical = {0};
    FOR_EACH_CORE (core, cores_and(cores, topology->online))
        CPU_SET(topology->physical[core], &physical);
    FOR_EACH_CORE (core, topology->online)
        if (CPU_ISSET(topology->physical[core], &physical))
            CPU_SET(core, &cores);
    return cores;
}

cpu_set_t rt_plan_cores(const struct rt_plan *plan)
{
    cpu_set_t cores = {0};
    for (unsigned i = 0; i < plan->core_count; i++)
        CPU_SET(plan->core[i], &cores);
    return cores;
}

static int take_listed(const struct topology *topology, struct rt_plan *plan, const char *list,
                       unsigned wanted)
{
    cpu_set_t cores;
    if (!cores_parse_list(&cores, list) || !cores_count(cores))
        return FAIL(EINVAL, "cores: '%s' is not a list such as 2-5,8", list);
    int missing = cores_next(cores_without(cores, topology->allowed), 0);
    if (missing >= 0)
        return FAIL(EINVAL, "cores: there is no core %d here, only %s", missing,
                    cores_list(topology->allowed).text);
    FOR_EACH_CORE (core, cores)
        if (plan->core_count < wanted)
            plan->core[plan->core_count++] = core;
    return 0;
}

/* Takes one core of each idle physical core, best first, but leaves an ordinary one for other threads. */
static void take_best(const struct topology *topology, struct rt_plan *plan, unsigned wanted, cpu_set_t taken)
{
    cpu_set_t busy = topology_with_siblings(topology, taken);
    for (unsigned i = 0; i < topology->count && plan->core_count < wanted; i++) {
        unsigned core = topology->ranked[i];
        cpu_set_t then_busy = topology_with_siblings(topology, cores_or(busy, cores_only(core)));
        if (!CPU_ISSET(core, &busy) && cores_count(cores_without(topology->ordinary, then_busy))) {
            plan->core[plan->core_count++] = core;
            busy = then_busy;
        }
    }
}

/* For when take_best() found none. Tries the physical core that it left, then a free SMT sibling. Failing
 * those it shares the worst core: that was taken last, so its thread does not run under SCHED_FIFO. */
static unsigned last_resort(const struct topology *topology, cpu_set_t taken)
{
    const cpu_set_t avoided[] = {topology_with_siblings(topology, taken), taken};
    for (size_t pass = 0; pass < COUNT_OF(avoided); pass++)
        for (unsigned i = 0; i < topology->count; i++)
            if (!CPU_ISSET(topology->ranked[i], &avoided[pass]))
                return topology->ranked[i];
    return topology->ranked[topology->count - 1];
}

int topology_plan(const struct topology *topology, struct rt_plan *plan, const struct host_settings *host,
                  unsigned wanted, cpu_set_t taken)
{
    *plan = (struct rt_plan){0};
    wanted = MAX(1, MIN(wanted, RT_TASKS_MAX));
    if (host->cores[0]) {
        int status = take_listed(topology, plan, host->cores, wanted);
        if (status)
            return status;
    } else {
        take_best(topology, plan, wanted, taken);
    }
    if (!plan->core_count)
        plan->core[plan->core_count++] = last_resort(topology, taken);

    cpu_set_t own = rt_plan_cores(plan), polled = cores_or(own, taken);
    cpu_set_t spare = cores_without(topology->ordinary, polled);
    plan->housekeeping = cores_without(spare, topology_with_siblings(topology, polled));
    if (!cores_count(plan->housekeeping))
        plan->housekeeping = cores_count(spare) ? spare : own; /* not behind another's SCHED_FIFO thread */
    plan->yields = cores_overlap(own, taken) || cores_count(topology->allowed) == 1;
    plan->crowded = plan->yields || !cores_count(spare);
    plan->denied_fifo = plan->crowded && host->priority;
    plan->node = topology->node[plan->core[0]];
    plan->priority = plan->crowded ? 0 : host->priority;
    return 0;
}
