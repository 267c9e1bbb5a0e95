/* What a live trigger needs of its host. `run` and the `rt` commands both plan from this. */
#pragma once

#include "common/settings/settings.h"
#include "trigger/books/books.h"

struct trigger_shape {
    const struct settings *settings;
    enum level level;
    bool on_gpu, with_card;
    unsigned cores_for_others; /* CPU workers leave these, beside the one for housekeeping */
};

/* How many poll loops it starts, given a core for each. `root` is as in rt-config/sysroot.h. */
int trigger_count_tasks(unsigned *tasks, const struct trigger_shape *shape, const char *root);

/* L0: how many of them judge or feed each queue's events, when there are so many cores for all. */
unsigned trigger_pipe_tasks(const struct trigger_shape *shape, long cores);
