/* Counts as the summaries show them, and texts in memory. */
#pragma once

#include "common/base/base.h"

#include <stdio.h>

/* With thousands separators. The text lies in one of eight buffers, which are used in turn. */
const char *count_text(uint64_t count);

/* The count and what it counts, indented under a summary's label; nothing if it is 0. */
void print_cause(FILE *file, uint64_t count, const char *what);

/* All that print(object, file) prints, for free(). Without the memory for it, it fails as allocate() does. */
char *printed_text(void (*print)(const void *object, FILE *file), const void *object);
