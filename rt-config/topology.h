/* Which cores a host has, and which of them are best to poll on. */
#pragma once

#include "rt-config/cores.h"
#include "rt-config/thread.h"

struct topology {
    cpu_set_t online;
    cpu_set_t allowed;  /* by the cgroup */
    cpu_set_t isolated; /* by isolcpus, by a cpuset partition, or as TuneD does it */
    cpu_set_t ordinary; /* where this process's other threads may run */
    unsigned count;
    unsigned ranked[CPU_SETSIZE];   /* the ordinary and the isolated cores, best first */
    unsigned physical[CPU_SETSIZE]; /* by core: a number that it shares with its SMT siblings alone */
    int node[CPU_SETSIZE];          /* by core: its NUMA node */
};

/* `root` is "" for this host, or a folder with another's sys/ and proc/. `near` is as for rt_plan().
 * With a folder it sets an environment variable for hwloc, so no other thread may be reading the environment.
 */
int topology_load(struct topology *topology, const char *root, const char *const *near);

/* `cores` and their SMT siblings. */
cpu_set_t topology_with_siblings(const struct topology *topology, cpu_set_t cores);

/* Plans as rt_plan() does, while other processes poll on `taken`, but claims and moves nothing. */
int topology_plan(const struct topology *topology, struct rt_plan *plan, const struct host_settings *host,
                  unsigned wanted, cpu_set_t taken);

cpu_set_t rt_plan_cores(const struct rt_plan *plan);
