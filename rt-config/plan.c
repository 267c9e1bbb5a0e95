/* Plans for this host, around the cores that other running warptrigs have claimed.
 *
 * A claim is a shared lock on one byte of /dev/null. Every user can take and see it, from any network
 * namespace; it ends with its process; and it leaves no file. */
#include "common/base/clock.h"
#include "common/base/error.h"
#include "rt-config/sysroot.h"
#include "rt-config/topology.h"

#include <fcntl.h>
#include <linux/mempolicy.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FIRST_CLAIM_BYTE = 0x77617270 /* "warp" */ };

static int claims = -1;
static bool has_plan;
static struct home home;
static cpu_set_t affinity_before;

static struct flock claim_on(int core, short type)
{
    return (struct flock){.l_type = type, .l_start = FIRST_CLAIM_BYTE + core, .l_len = 1};
}

static cpu_set_t claimed_by_others(cpu_set_t cores)
{
    cpu_set_t taken = {0};
    FOR_EACH_CORE (core, cores) {
        struct flock claim = claim_on(core, F_WRLCK);
        if (!fcntl(claims, F_OFD_GETLK, &claim) && claim.l_type != F_UNLCK)
            CPU_SET(core, &taken);
    }
    return taken;
}

static int plan_and_claim(struct rt_plan *plan, const struct topology *topology,
                          const struct host_settings *host, unsigned wanted)
{
    /* This lock makes processes plan one at a time. The wait is limited, in case its holder is stopped. */
    struct flock turn = claim_on(-1, F_WRLCK);
    for (int waited_ms = 0; waited_ms < 1000 && fcntl(claims, F_OFD_SETLK, &turn); waited_ms++)
        clock_sleep_ns(NS_PER_S / 1000);
    int status = topology_plan(topology, plan, host, wanted, claimed_by_others(topology->online));
    for (unsigned i = 0; !status && i < plan->core_count; i++) {
        struct flock claim = claim_on(plan->core[i], F_RDLCK);
        fcntl(claims, F_OFD_SETLK, &claim);
    }
    turn.l_type = F_UNLCK;
    fcntl(claims, F_OFD_SETLK, &turn);
    return status;
}

void plan_move_threads(const struct rt_plan *plan)
{
    FOR_EACH_NAME (thread, "", "/proc/self/task", "[0-9]*")
        sched_setaffinity(strtol(thread.text, NULL, 10), sizeof(plan->housekeeping), &plan->housekeeping);
}

unsigned usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) ? 1 : CPU_COUNT(&cores);
}

struct home plan_home(void)
{
    if (!has_plan)
        getcpu(&home.core, &home.node);
    return home;
}

/* A kernel without NUMA refuses, and has no need. */
static void prefer_node(int node)
{
    cpu_set_t nodes = cores_only(node); /* a mask of nodes has the same layout */
    syscall(SYS_set_mempolicy, MPOL_PREFERRED, &nodes, CPU_SETSIZE);
}

int rt_plan(struct rt_plan *plan, const struct host_settings *host, unsigned wanted, const char *const *near)
{
    if (claims >= 0) {
        close(claims);
        sched_setaffinity(0, sizeof(affinity_before), &affinity_before);
    }
    sched_getaffinity(0, sizeof(affinity_before), &affinity_before);
    if ((claims = open("/dev/null", O_RDWR | O_CLOEXEC)) < 0)
        return error_from_errno("/dev/null");

    struct topology topology;
    int status = topology_load(&topology, "", near);
    if (!status)
        status = plan_and_claim(plan, &topology, host, wanted);
    if (status)
        return status;
    plan_move_threads(plan);
    prefer_node(plan->node);
    home = (struct home){plan->core[0], plan->node};
    has_plan = true;
    return 0;
}
