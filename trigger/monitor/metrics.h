/* Writes Prometheus's text format. Every name gets "warptrig_" in front. */
#pragma once

#include "trigger/books/books.h"
#include "trigger/links/links.h"

#include <stdio.h>

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Comes before the values of that name. A name that ends in _total is a counter's, and any other a gauge's.
 */
void metrics_family(FILE *file, const char *name, const char *help);

/* After the value come labels and their texts in pairs, and then NULL. */
__attribute__((sentinel)) void metrics_value(FILE *file, const char *name, double value, ...);

/* A family of one value, without labels. */
void metrics_single(FILE *file, const char *name, const char *help, double value);

/* Those that every level has. */
void metrics_reading_age(FILE *file, int64_t read_ns);
void metrics_spills(FILE *file, uint64_t spills);
void metrics_links(FILE *file, const struct link_states *links);
void metrics_books(FILE *file, const struct books *books, enum level level);

struct histogram;

/* In seconds, with a bucket for each power of two of nanoseconds from 1 us to 1 s. */
void metrics_histogram(FILE *file, const char *name, const char *help, const struct histogram *histogram,
                       double sum_ns);
