/* Reads a running trigger's settings again. Only [menu], [physics] and the geometry may change. Main thread
 * only. */
#pragma once

#include "cli/command.h"

struct reading_of_settings {
    struct settings whole, file_alone; /* with the flags, and without */
};

/* Notes how all is at the start. */
void reread_open(const struct invocation *invocation, struct reading_of_settings *first);

/* Fails, and names the cause, if anything has changed since `last` that cannot be applied. */
int reread(const struct invocation *invocation, const struct reading_of_settings *last,
           struct reading_of_settings *next);
