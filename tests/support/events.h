/* What the offline tests share: the built-in detector, and files of events on it. */
#pragma once

#include "bench/stopwatch.h"
#include "common/base/error.h"
#include "tests/support/support.h"
#include "trigger/files/source.h"

extern struct geometry geometry;
extern struct settings settings;

/* What read_events() read last. */
extern struct event_batch events;
extern uint64_t event_numbers[];

/* A cmocka set-up: the default geometry and settings. */
int use_defaults(void **state);

/* Reads the whole file through a source, a few events at a time. */
int read_events(const char *path);

#define assert_refused(status, message) (assert_true((status) < 0), assert_contains(error_message(), message))

/* Writes NAME.m2egp and NAME.truth.csv. */
void write_simulated(const char *name, unsigned count);

/* On the GPU where there is one, and then checked against the CPU. Rings are matched as
 * NA62's are, whatever the detector. Closes the finder. */
struct score score_simulated(struct finder *finder, struct rich_load load, size_t count);
