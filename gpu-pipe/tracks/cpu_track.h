/* The tracker for one event, compiled once for each set of vector instructions. cpu_builds() chooses. */
#pragma once

#include "common/straws/track.h"

struct tracker_tables;

typedef void cpu_track_fn(const struct tracker_tables *tables, const struct straw_hit *hits,
                          unsigned hit_count, enum event_flaw flaw, struct event_tracks *tracks);
cpu_track_fn cpu_track_avx512, cpu_track_avx2, cpu_track_portable;
