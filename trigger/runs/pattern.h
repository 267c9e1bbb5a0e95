/* A file name in which %r stands for the run and %b for the burst. %4b has at least four digits. */
#pragma once

#include "common/event/burst.h"
#include "rt-config/sysroot.h"

/* `field` is 'r' or 'b'. */
bool pattern_has(const char *pattern, char field);
bool pattern_has_any(const char *pattern);

struct path pattern_name(const char *pattern, struct burst_id id);

/* The same, unless that file holds data: then with the burst before its ending, as in "all.b12.mep". */
struct path pattern_new_name(const char *pattern, struct burst_id id);

/* One more than the highest burst of that run which has a file, finished or not; 0 if none has. */
uint32_t pattern_first_free(const char *pattern, uint32_t run);

/* Fails unless files can be made in the folder that all its names share. */
int pattern_check(const char *pattern);

/* Makes the folders of such a name that have a field in the pattern. */
void pattern_make_folders(const char *pattern, const char *name);
