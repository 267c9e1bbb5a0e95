/* The CPU back end: the finders and the tracker, compiled once for each set of vector instructions. */
#pragma once

#include "common/straws/track.h"
#include "gpu-pipe/finders/points/tables.h"
#include "gpu-pipe/tracks/tables.h"

typedef void cpu_find_fn(int finder, const struct finder_tables *tables, const struct hit *hits,
                         unsigned hit_count, struct event_rings *rings);
cpu_find_fn cpu_find_avx512, cpu_find_avx2, cpu_find_portable;

typedef void cpu_track_fn(const struct tracker_tables *tables, const struct straw_hit *hits,
                          unsigned hit_count, enum event_flaw flaw, struct event_tracks *tracks);
cpu_track_fn cpu_track_avx512, cpu_track_avx2, cpu_track_portable;

struct cpu_build {
    const char *name;
    cpu_find_fn *find;
    cpu_track_fn *track;
};

/* The builds that this CPU can run, fastest first, ending with a row that has no name. */
const struct cpu_build *cpu_builds(void);

/* Calls `run` for each event, on up to `threads` threads, of which the caller's is one. */
typedef void cpu_event_fn(const void *owner, const struct event_batch *batch, size_t event, void *results);
void cpu_run(cpu_event_fn *run, const void *owner, const struct event_batch *batch, void *results,
             unsigned threads);
