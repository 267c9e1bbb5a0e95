/* Measures how the host disturbs a thread on each planned core. */
#pragma once

#include "common/base/histogram.h"
#include "rt-config/thread.h"

/* Adds to count[core] the interrupts that /proc/interrupts below `root` shows for it, times `sign`. */
void jitter_add_interrupts(int64_t count[CPU_SETSIZE], const char *root, int sign);

struct jitter_core {
    struct rt_thread thread;
    double seconds;     /* of polling */
    int64_t interrupts; /* in that time */
    struct histogram gaps, wakeups;
};

/* First each thread polls the clock and records the gaps; then it sleeps to absolute deadlines and records
 * how late it wakes, every `interval_ns`. Each part lasts `duration_ns`, or until interrupt_came(). `cores`
 * has room for the plan's. */
int rt_jitter(struct jitter_core *cores, const struct rt_plan *plan, const char *root, int64_t duration_ns,
              int64_t interval_ns);

/* A new object. The delays are counted in rows that start at 0, 1, 2, 5, 10 us and so on. */
json_t *jitter_core_json(const struct jitter_core *core);

/* The same as a table, on standard output. */
void jitter_core_print(const struct jitter_core *core);
