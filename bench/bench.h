/* A group of benchmarks. bench.c has the table of them. */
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
};

struct bench_group {
    const char *name;
    /* Adds its keys to `results`. */
    int (*run)(const struct bench *bench, json_t *results);
    /* Shows those keys to a person, on standard output. */
    void (*print)(const json_t *results);
};

extern const struct bench_group finders_bench, tracks_bench, latency_bench, rates_bench, monitor_bench,
    levels_bench;

static inline double number_or_nan(const json_t *row, const char *key)
{
    const json_t *number = json_object_get(row, key);
    return json_is_number(number) ? json_number_value(number) : NAN;
}
