/* A result file that appears whole or not at all. Main thread only; a struct output must not move. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

struct output {
    FILE *file;
    const char *name;      /* as the user gave it */
    char target[PATH_MAX]; /* where the file will appear; empty when it is written in place */
};

/* NULL, "-" and "/dev/stdout" mean standard output. */
bool output_is_stdout(const char *path);

/* Pipes and devices are written in place. `path` must outlive `output`. */
int output_open(struct output *output, const char *path);

/* With `status` 0, checks every write and puts the file in place; otherwise discards it.
 * Returns `status`, or else its own failure. An output that is zeroed or failed to open is left alone. */
int output_close(struct output *output, int status);

/* Removes every file that is still being written. Runs at exit, and is safe in a signal handler. */
void output_discard_all(void);

/* Whether the two names are alike, or lead to one regular file. */
bool is_same_file(const char *a, const char *b);
