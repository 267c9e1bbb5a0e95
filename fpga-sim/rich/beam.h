/* Particles arriving at random over a spill, each with the hits that it leaves in the RICH. */
#pragma once

#include "common/event/batch_threads.h"
#include "fpga-sim/kaons/kaons.h"
#include "fpga-sim/rich/rich.h"

struct particle {
    int64_t time_fine; /* since the start of the spill; hit times count from here */
    unsigned hit_count;
    struct hit small_hits[SMALL_HITS_MAX];
    struct hit
        *crowd_hits; /* in their place if not NULL; the beam's, as truth.crowd, until its next particle */
    struct rich_truth truth; /* no rings for a given event */
};

/* As with strchr(), the result is writable only if the argument is. */
static inline struct hit *particle_hits(const struct particle *particle)
{
    return particle->crowd_hits ? particle->crowd_hits : (struct hit *)particle->small_hits;
}

/* The index of the first particle at or after that time, among those in time order from `low` to below
 * `high`. */
static inline size_t particle_from(const struct particle *particles, size_t low, size_t high,
                                   int64_t time_fine)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (particles[middle].time_fine < time_fine)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct beam_config {
    const struct geometry *geometry;
    const struct finder_settings *optics;
    struct rich_load load;
    uint64_t seed, events;
    double rate_hz;
    const struct kaon_model *kaons; /* NULL for the load's mix of rings */
    struct crowd_load crowd;        /* in place of either, if it has rings */
    bool isolated;                  /* no two particles come nearer than half their mean spacing */

    /* Where set, fills in a particle's crowd_hits in place of the simulation. */
    int (*given)(void *context, struct particle *particle);
    void *given_context;

    unsigned threads; /* that simulate, with the caller's; the particles do not depend on it */
};

struct beam {
    struct beam_config config;
    struct rich_model *rich;
    struct random random;
    uint64_t frames, events_left;
    double time_fine;
    struct hit *given_hits;

    /* Particles are simulated ahead, a bunch to a job. Job j uses bunch j modulo bunch_count. */
    struct batch_threads makers;
    struct bunch *bunches;
    unsigned bunch_count, bunch_particles;
};

/* The events fill a whole number of frames, at the rate or just above it. `beam` must not move while it is
 * open. */
void beam_open(struct beam *beam, const struct beam_config *config);
void beam_close(struct beam *beam);

/* In time order. 1: got one. 0: the spill is over. -errno: from `given`. */
int beam_next(struct beam *beam, struct particle *particle);
