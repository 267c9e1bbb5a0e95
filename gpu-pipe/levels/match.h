/* L2's measurement: each track gets the ring of hits around the centre that its direction implies, and
 * becomes a candidate for the menu. */
#pragma once

#include "common/geometry/geometry.h"
#include "common/physics/quantities.h"
#include "formats/mep/level_batch.h"
#include "gpu-pipe/finders/points/tables.h"

struct matcher {
    struct apparatus apparatus;
    struct finder_tables tables;
    float flash_ns; /* one particle's hits lie within this of each other */
};

/* The settings must have passed finder_tables_check(). */
void matcher_open(struct matcher *matcher, const struct finder_settings *settings, struct apparatus apparatus,
                  const struct geometry *geometry);
void matcher_close(struct matcher *matcher);

/* Returns the number of candidates: that of the tracks, or 1. The hits are those of a level_batch.
 * Any number of threads at once; no allocation, lock or system call. */
unsigned match_event(const struct matcher *matcher, const struct hit *hits, unsigned hit_count,
                     const struct event_rings *rings, const struct event_tracks *tracks,
                     union quantities candidates[EVENT_TRACKS_MAX]);
