/* What the polling threads really had. */
#pragma once

#include "common/base/base.h"

#include <jansson.h>

enum { RT_TASKS_MAX = 64, RT_NAMES_BYTES = RT_TASKS_MAX * 13 };

struct rt_thread {
    char tasks[RT_NAMES_BYTES]; /* their names, joined by + */
    unsigned core;
    bool is_fifo;
    int nice; /* counts only under the normal scheduler */
    uint64_t page_faults, involuntary_switches;
};

/* Zeroed is empty. */
struct rt_threads {
    size_t count;
    struct rt_thread thread[RT_TASKS_MAX];
};

/* A new object, and a new array of them. */
json_t *rt_thread_json(const struct rt_thread *thread);
json_t *rt_threads_json(const struct rt_threads *threads);

/* A line of a summary; nothing without threads. */
void rt_threads_print(FILE *file, const struct rt_threads *threads);
