/* Runs the other parts' poll loops on fixed cores, in real time where the host allows it. */
#pragma once

#include "common/settings/settings.h"
#include "rt-config/threads_report.h"

#include <sched.h>
#include <stdatomic.h>

struct rt_task {
    const char *name; /* at most 12 characters: "rx0", "tx" */
    /* One short step that never blocks; false when there was nothing to do. */
    bool (*poll)(void *state);
    void *state;
};

/* How many cores the calling thread may use. rt_plan() narrows them. */
unsigned usable_cores(void);

/* The cores that this process may poll on, best first. */
struct rt_plan {
    unsigned core_count; /* at least 1 */
    unsigned core[RT_TASKS_MAX];
    unsigned priority; /* 0 where SCHED_FIFO is unwanted or would leave no core for everything else */
    bool crowded;      /* no core is left for everything else, so the poll loops get no preference */
    bool denied_fifo;  /* SCHED_FIFO was wanted, and is withheld for that reason */
    int node;          /* the first core's NUMA node */
    bool yields;       /* another process polls, or would have to, on the same core: idle threads give way */
    cpu_set_t housekeeping; /* for every other thread */
};

/* Plans for up to `wanted` tasks: host->cores if given, else from the topology, next to the PCI devices
 * `near` ("0000:3b:00.0", ending with NULL; may be NULL). Cores that another running warptrig has planned
 * are avoided while there are others. Moves every thread of the process to the housekeeping cores, and later
 * ones inherit that. Memory that the caller and later threads touch first comes from the plan's node while
 * that has any. A process has one plan: a new one replaces it. */
int rt_plan(struct rt_plan *plan, const struct host_settings *host, unsigned wanted, const char *const *near);

/* The first core of this process's plan; without a plan, the caller's. */
struct home {
    unsigned core, node;
};
struct home plan_home(void);

/* Moves every thread of this process to the plan's housekeeping cores. */
void plan_move_threads(const struct rt_plan *plan);

/* Faults in what the process has mapped so far and locks it; where there is no limit, also what it maps
 * later. False where the host refuses the lock. */
bool memory_make_resident(void);

/* Where the kernel has put a page of this process. */
struct memory_place {
    size_t page_bytes;
    int node;
};
struct memory_place memory_place_of(const void *address);

struct rt_crew;

/* Starts a thread on each planned core; with more tasks than cores, neighbouring tasks take turns in one.
 * Under the normal scheduler they get the lowest nice value, which still lets the kernel's threads run.
 * Where the host refuses SCHED_FIFO or locked memory, one line on standard error says so and it goes on.
 * Memory is faulted in here, so allocate first. Every other thread moves to the housekeeping cores, so a
 * process has one crew at a time. */
int rt_start(struct rt_crew **started, const struct rt_plan *plan, const struct rt_task *tasks, size_t count);

/* Processes that share this flag print that line once between them. NULL ends the sharing. */
void rt_share_notice(atomic_bool *given);

/* Whether each thread has been through its tasks since this was last true. */
bool rt_has_polled(struct rt_crew *crew);

/* Joins the threads and frees the crew. `threads` may be NULL. */
void rt_stop(struct rt_crew *crew, struct rt_threads *threads);
