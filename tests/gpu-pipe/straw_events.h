/* What the tracker's tests share. */
#pragma once

#include "bench/track_sample.h"
#include "gpu-pipe/backend/batches.h"
#include "tests/support/support.h"

/* Events of every kind: decays under ever more pile-up, some flawed, and some of their hits spoilt. Free
 * `hits`. */
struct event_batch varied_events(size_t count, uint64_t seed);

/* Runs them, repeated to a batch of `events`, and compares each result with the event's alone on the CPU. */
void check_batch(enum backend backend, unsigned threads, const struct event_batch *distinct, size_t events);
