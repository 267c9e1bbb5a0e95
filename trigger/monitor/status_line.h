/* One line on standard error that says how the run is going, rewritten in place. Zeroed is ready. */
#pragma once

#include "trigger/monitor/reading.h"

struct status_line {
    bool shown;
    int64_t at_ns; /* this and the next are of the last reading */
    struct books books;
};

/* Whether standard error is a terminal, and the process is in its foreground. */
bool status_line_is_wanted(void);

void status_line_show(struct status_line *line, const struct reading *reading);
void status_line_erase(struct status_line *line);
