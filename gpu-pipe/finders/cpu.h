/* The CPU back end: the finders and the tracker, compiled once for each set of vector instructions. */
#pragma once

#include "common/event/batch.h"
#include "gpu-pipe/finders/points/tables.h"
#include "gpu-pipe/tracks/cpu_track.h"

typedef void cpu_find_fn(int finder, const struct finder_tables *tables, const struct hit *hits,
                         unsigned hit_count, struct event_rings *rings);
cpu_find_fn cpu_find_avx512, cpu_find_avx2, cpu_find_portable;

struct cpu_build {
    const char *name;
    cpu_find_fn *find;
    cpu_track_fn *track;
};

/* The builds that this CPU can run, fastest first, ending with a row that has no name. */
const struct cpu_build *cpu_builds(void);

/* Shares the events among up to `threads` threads, of which the caller's is one. */
typedef void cpu_share_fn(const void *job, size_t first_event, size_t end_event);
void cpu_share(cpu_share_fn *run, const void *job, size_t events, unsigned threads);

/* A finder on a batch, shared in that way. */
void cpu_run(cpu_find_fn *find, int finder, const struct finder_tables *tables, unsigned threads,
             const struct event_batch *batch, struct event_rings *rings);
