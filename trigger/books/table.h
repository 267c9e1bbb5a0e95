/* The table of counters, from which the JSON, the summary's text and the metrics are all made. */
#pragma once

#include "trigger/books/books.h"

#include <jansson.h>

struct counter_row {
    const char *name;                           /* as a metric's label; NULL ends the table */
    size_t offset;                              /* in struct books; */
    uint64_t (*sum)(const struct books *books); /* or how to work it out */

    const char *key, *group; /* in the JSON, and the object that it lies in; each may be NULL */
    bool omits_zero;

    enum { COUNTS_ROUTINE, COUNTS_FAULT /* whose loss, if any, another row counts */, COUNTS_LOSS } gravity;
    const char *unit; /* of a row that the monitor lists as a fault */
    const char *what; /* a sentence that the count begins; NULL if a summary leaves it out */

    const char *metric, *help; /* NULL for none */
    bool is_labelled;          /* the metric has other rows too */

    unsigned senders; /* if not 0, the row stands for so many counters, one for each board or sender */
};

/* By enum level. Rows are in the order in which they are shown. */
extern const struct counter_row *const counter_table[];

static inline const counter *counter_row_start(const struct counter_row *row, const struct books *books)
{
    return (const counter *)((const char *)books + row->offset);
}

static inline uint64_t counter_row_value(const struct counter_row *row, const struct books *books)
{
    return row->sum ? row->sum(books) : counter_read(counter_row_start(row, books));
}

/* In these, `sources` names L1's senders, and is NULL at L0. */

/* What L0 counts by number, L1 counts by name. */
struct mep_sender_name books_sender_name(unsigned number, const struct mep_sources *sources);

/* A new object. */
json_t *books_json(const struct books *books, const struct mep_sources *sources);

/* A line for each reason why data was not used or not judged. */
void books_print_causes(FILE *file, const struct books *books, const struct mep_sources *sources);
