/* A progress bar on standard error. It shows on a terminal only, and only once the job has taken a while. */
#pragma once

#include "common/base/base.h"

struct progress {
    const char *unit; /* of what is counted: "events" */
    bool enabled, shown;
    int64_t next_ns;
};

/* A job that prints its results on the terminal as it goes gets no bar. */
struct progress progress_start(const char *unit, bool prints_results);

/* A negative `fraction` is unknown. */
void progress_show(struct progress *progress, double fraction, uint64_t count);
void progress_erase(struct progress *progress);
