/* What the names of input files tell: their format, and their order. */
#pragma once

#include "common/base/base.h"

#include <limits.h>

/* One or more files that are read as one stream. It owns nothing. */
struct paths {
    size_t count;
    const char *const *item;
};

#define ONE_PATH(path) ((struct paths){1, (const char *const[]){path}})

/* Whether it ends so, in either case, but for a rotation's number and a compressor's ending: "a.csv.2.gz". */
bool path_has_ending(const char *path, const char *ending);

/* A name by which the input can be examined: "-" is /dev/stdin. */
const char *path_of_input(const char *input);

/* Fails if two of them are one file. */
int paths_check_distinct(struct paths paths);

/* What messages call them together: "a.pcap", or "a.pcap and 11 more". */
enum { PATHS_NAME_BYTES = PATH_MAX + 32 };
void paths_name(struct paths paths, char name[PATHS_NAME_BYTES]);

/* A copy of the list, for free(), in the order given; but where that is a shell's order of names that differ
 * only in their numbers (run1 run10 run2), in the order of those numbers. */
const char **paths_in_order(struct paths paths);
