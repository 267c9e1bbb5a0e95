/* The CPU back end: the finders and the tracker, compiled once for each set of vector instructions. */
#pragma once

#include "common/straws/track.h"
#include "gpu-pipe/finders/points/tables.h"
#include "gpu-pipe/tracks/tables.h"

#include <stdalign.h>

enum { CROWD_SPACE_BYTES = 328 << 10 };

/* What a thread needs for an event that is not small. It starts on a cache line, and holds nothing between
 * events. */
struct crowd_space {
    alignas(CACHE_LINE_BYTES) char bytes[CROWD_SPACE_BYTES];
};

/* Fills `rings`, which needs only rings_room(). Without `space` it returns false if the event needs that. */
typedef bool cpu_find_fn(int finder, const struct finder_tables *tables, const struct hit *hits,
                         unsigned hit_count, struct crowd_space *space, struct event_rings *rings);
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

/* Calls `run` for each event, on up to `threads` threads, of which the caller's is one. Each thread has a
 * `*memory` that starts as NULL and is freed in the end. `run` returns false if it lacks memory. */
typedef bool cpu_event_fn(const void *owner, const struct event_batch *batch, size_t event, void *results,
                          void **memory);
int cpu_run(cpu_event_fn *run, const void *owner, const struct event_batch *batch, void *results,
            unsigned threads);
