/* Counts by name, kept in the order in which the names first came. */
#pragma once

#include "common/base/base.h"

#include <jansson.h>

/* Zeroed is empty. */
struct tally {
    size_t names;
    struct tally_row *first, *last;
    void *tree;
};

/* Copies the name. */
void tally_add(struct tally *tally, const char *name, uint64_t count);
void tally_free(struct tally *tally);

/* A new object. */
json_t *tally_json(const struct tally *tally);

/* One line, without the counts that are 0 or named `except`. Prints nothing if that leaves none. */
void tally_print(const char *label, const struct tally *tally, const char *except);
