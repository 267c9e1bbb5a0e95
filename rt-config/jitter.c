#include "rt-config/jitter.h"

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/interrupt.h"
#include "rt-config/sysroot.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum part { STARTING, POLLING, SLEEPING };

struct probe {
    _Alignas(CACHE_LINE_BYTES) const _Atomic enum part *part;
    _Atomic enum part reached; /* the latest part in which it has read the clock */
    int64_t interval_ns;
    int64_t last_ns, due_ns; /* 0 before the first */
    struct histogram gaps, wakeups;
};

/* The first line says which core each column is: offline cores have none. ERR and MIS are not per core. */
void jitter_add_interrupts(int64_t count[CPU_SETSIZE], const char *root, int sign)
{
    FILE *file = fopen(PATH("%s/proc/interrupts", root), "re");
    if (!file)
        return;
    cpu_set_t columns = {0};
    char *line = NULL;
    size_t room = 0;
    if (getline(&line, &room, file) > 0)
        for (char *rest = line; (rest = strstr(rest, "CPU"));)
            CPU_SET(strtoul(rest + 3, &rest, 10), &columns);
    while (getline(&line, &room, file) > 0) {
        char *rest = strchr(line, ':');
        if (!rest++ || strstr(line, "ERR:") || strstr(line, "MIS:"))
            continue;
        FOR_EACH_CORE (core, columns)
            count[core] += sign * strtoll(rest, &rest, 10);
    }
    free(line);
    fclose(file);
}

/* After a long delay it skips the deadlines that have passed, so that one delay counts once. */
static void time_wakeup(struct probe *probe)
{
    if (!probe->due_ns)
        probe->due_ns = probe->last_ns;
    while (probe->due_ns <= probe->last_ns)
        probe->due_ns += probe->interval_ns;
    struct timespec due = {probe->due_ns / NS_PER_S, probe->due_ns % NS_PER_S};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) == EINTR)
        continue;
    probe->last_ns = clock_ns();
    histogram_add(&probe->wakeups, probe->last_ns - probe->due_ns);
    atomic_store_explicit(&probe->reached, SLEEPING, memory_order_relaxed);
}

/* Reads `part` before the clock, so that a gap which spans the end of the polling is still counted. */
static bool probe_step(void *state)
{
    struct probe *probe = state;
    if (!probe->due_ns) {
        bool polling = atomic_load_explicit(probe->part, memory_order_relaxed) == POLLING;
        int64_t now_ns = clock_ns();
        if (probe->last_ns)
            histogram_add(&probe->gaps, now_ns - probe->last_ns);
        else
            atomic_store_explicit(&probe->reached, POLLING, memory_order_relaxed);
        probe->last_ns = now_ns;
        if (polling)
            return true;
    }
    time_wakeup(probe);
    return true;
}

/* Without this wait, a thread that never gets its core would record no delay, and pass. */
static void await_probes(const struct probe *probes, unsigned count, enum part part)
{
    for (unsigned i = 0; i < count; i++)
        while (probes[i].reached < part)
            clock_sleep_ns(NS_PER_S / 1000);
}

/* Returns how long it waited. */
static int64_t wait_out_part(int64_t duration_ns)
{
    int64_t start_ns = clock_ns();
    for (int64_t left_ns; (left_ns = start_ns + duration_ns - clock_ns()) > 0 && !interrupt_came();)
        clock_sleep_ns(MIN(left_ns, NS_PER_S / 10));
    return clock_ns() - start_ns;
}

int rt_jitter(struct jitter_core *cores, const struct rt_plan *plan, const char *root, int64_t duration_ns,
              int64_t interval_ns)
{
    _Atomic enum part part = POLLING;
    struct probe *probes = allocate(plan->core_count, sizeof(*probes));
    struct rt_task tasks[RT_TASKS_MAX];
    for (unsigned i = 0; i < plan->core_count; i++) {
        probes[i].part = &part;
        probes[i].interval_ns = interval_ns;
        tasks[i] = (struct rt_task){"jitter", probe_step, &probes[i]};
    }
    struct rt_crew *crew;
    int status = rt_start(&crew, plan, tasks, plan->core_count);
    if (status) {
        free(probes);
        return status;
    }

    int64_t interrupts[CPU_SETSIZE] = {0};
    await_probes(probes, plan->core_count, POLLING);
    jitter_add_interrupts(interrupts, root, -1);
    double seconds = (double)wait_out_part(duration_ns) / NS_PER_S;
    jitter_add_interrupts(interrupts, root, 1);
    part = SLEEPING;
    await_probes(probes, plan->core_count, SLEEPING);
    wait_out_part(duration_ns);

    struct rt_threads threads;
    rt_stop(crew, &threads);
    for (unsigned i = 0; i < plan->core_count; i++)
        cores[i] = (struct jitter_core){threads.thread[i], seconds, interrupts[plan->core[i]], probes[i].gaps,
                                        probes[i].wakeups};
    free(probes);
    return 0;
}

static const int row_starts_us[] = {0, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000};

static json_int_t count_in_row(const struct histogram *delays, size_t row)
{
    size_t end =
        row + 1 < COUNT_OF(row_starts_us) ? histogram_bin(1000 * row_starts_us[row + 1]) : HISTOGRAM_BINS;
    json_int_t count = 0;
    for (size_t bin = histogram_bin(1000 * row_starts_us[row]); bin < end; bin++)
        count += delays->bin[bin];
    return count;
}

static json_t *delays_json(const struct histogram *delays)
{
    json_t *object = histogram_json_us(delays), *rows = json_array();
    for (size_t row = 0; row < COUNT_OF(row_starts_us); row++)
        json_array_append_new(
            rows, json_pack("{si sI}", "from_us", row_starts_us[row], "count", count_in_row(delays, row)));
    json_object_update_new(object,
                           json_pack("{sI so}", "samples", (json_int_t)delays->count, "histogram", rows));
    return object;
}

json_t *jitter_core_json(const struct jitter_core *core)
{
    json_t *object = rt_thread_json(&core->thread);
    json_object_update_new(object, json_pack("{sf sI so so}", "seconds", core->seconds, "interrupts",
                                             (json_int_t)core->interrupts, "gap_us", delays_json(&core->gaps),
                                             "wakeup_us", delays_json(&core->wakeups)));
    return object;
}

void jitter_core_print(const struct jitter_core *core)
{
    const struct rt_thread *thread = &core->thread;
    printf("Core %u, policy %s: %jd interrupts in %.1f s of polling; %ju involuntary switches and %ju page "
           "faults in all\n",
           thread->core, thread->is_fifo ? "fifo" : "other", core->interrupts, core->seconds,
           thread->involuntary_switches, thread->page_faults);
    printf("  %-10s%14s%14s\n", "us", "polling gaps", "wake-ups");
    for (size_t row = 0; row < COUNT_OF(row_starts_us); row++)
        printf("  from %-5d%14lld%14lld\n", row_starts_us[row], count_in_row(&core->gaps, row),
               count_in_row(&core->wakeups, row));
    printf("  %-10s%14.1f%14.1f\n\n", "longest", core->gaps.max_ns / 1e3, core->wakeups.max_ns / 1e3);
}
