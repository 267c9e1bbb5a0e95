/* The groups of benchmarks. cli/bench.c has the table of them. */
#pragma once

#include "common/base/error.h"
#include "common/geometry/geometry.h"
#include "common/settings/settings.h"

#include <jansson.h>
#include <math.h>

struct bench {
    const struct settings *settings;
    const struct geometry *geometry;
    uint64_t events; /* the most that one measurement may use */
    uint64_t seed, spills;
    bool prints; /* tables for a person, on standard output */
};

/* Each measures, adds its keys to `results`, and then prints if it is asked to. */
int bench_finders(const struct bench *bench, json_t *results);
int bench_tracks(const struct bench *bench, json_t *results);
int bench_raw(const struct bench *bench, json_t *results);
int bench_latency(const struct bench *bench, json_t *results);
int bench_rates(const struct bench *bench, json_t *results);
int bench_monitor(const struct bench *bench, json_t *results);
int bench_levels(const struct bench *bench, json_t *results);

/* Puts a new, empty array in `results`, which owns it. */
static inline json_t *bench_add_rows(json_t *results, const char *key)
{
    json_t *rows = json_array();
    json_object_set_new(results, key, rows);
    return rows;
}
