/* Tables of numbers, as people and spreadsheets save them: docs/files.md lists what is accepted. Streams. */
#pragma once

#include "common/base/error.h"

#include <stdio.h>

enum { CSV_COLUMNS_MAX = 12, CSV_FIELDS_MAX = 1024, CSV_ROW_BYTES = 65536 };

/* A table of these ends with a row that has no name. The first column is a required one that holds numbers.
 */
struct csv_column {
    const char *name;
    bool optional;
};

struct csv {
    FILE *file;
    const char *path;
    const struct csv_column *columns;
    unsigned long line, lines_read; /* `line` is where this row starts */
    char separator, decimal_mark;   /* the mark is 0 until a number has shown it */
    int header_fields;
    int position[CSV_COLUMNS_MAX];     /* among the fields; -1 for a column that the file lacks */
    const char *cell[CSV_COLUMNS_MAX]; /* this row's text by column, trimmed; "" where there is none */
    char row[CSV_ROW_BYTES], split[CSV_ROW_BYTES];
};

/* Reads up to the header. The file, from input_open_text(), stays the caller's; it, `path` and `columns` must
 * outlive `csv`. */
int csv_start(struct csv *csv, FILE *file, const char *path, const struct csv_column *columns);

/* 1: cell[] holds the next row. 0: the end. -errno: failed. */
int csv_next(struct csv *csv);

/* Each converts one cell of this row, and fails on an empty one. */
int csv_number(struct csv *csv, int column, double limit, double *value); /* from -limit to limit */
int csv_whole(struct csv *csv, int column, uint64_t max, uint64_t *value);
int csv_switch(struct csv *csv, int column, bool *value);

/* A whole number that the rows are sorted by: it replaces *value, and must not be below it. */
int csv_rising(struct csv *csv, int column, uint64_t *value);

/* Fails with a message that names the file and this row's line. */
#define CSV_FAIL(csv, format, ...) FAIL(EINVAL, "%s:%lu: " format, (csv)->path, (csv)->line, __VA_ARGS__)

/* Calls `take` for each row of the file at `path`, until it fails. */
int csv_read_file(const char *path, const struct csv_column *columns, int (*take)(struct csv *, void *state),
                  void *state);
