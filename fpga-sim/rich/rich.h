/* A seeded model of the RICH: particles make rings, and their photons make hits. */
#pragma once

#include "common/base/random.h"
#include "common/event/batch.h"
#include "common/geometry/geometry.h"
#include "common/settings/finder_settings.h"
#include "fpga-sim/kaons/decay.h"

enum { RICH_RINGS_MAX = 16 };

/* The hits of one simulated event lie at most this far apart in time. */
#define RICH_SPREAD_FINE 8

struct rich_load {
    unsigned rings_min, rings_max; /* evenly between the two; both 0 for the beam's own mix of 0 to 4 */
    double stray_hits;             /* mean an event */
};

/* Events like NA62's: 22 hits on average. */
#define RICH_TYPICAL ((struct rich_load){.stray_hits = 1})

struct rich_track {
    enum track_kind kind;
    float momentum_gev;
};

/* In the kaon beam, entry i is that of decay.track[i], and has a radius of 0 if that gives no light. Of a
 * track that decays in the gas, it has the ring with more hits. */
struct rich_truth {
    unsigned count;
    struct ring ring[RICH_RINGS_MAX]; /* `hits` counts the tubes that the ring fired */
    struct rich_track track[RICH_RINGS_MAX];
    struct decay decay;              /* that made them, in the kaon beam */
    const struct event_rings *crowd; /* if not NULL, these are the rings, and `count` is 0 */
};

struct rich_model;

/* The ring of a particle at the speed of light comes from `optics`. `geometry` must outlive the model. */
struct rich_model *rich_open(const struct geometry *geometry, const struct finder_settings *optics,
                             uint64_t seed);
void rich_close(struct rich_model *model);

/* The same model for another thread. It shares the tables of `model`, which must outlive it. */
struct rich_model *rich_fork(const struct rich_model *model);

/* An event depends on nothing but this, which the caller may set and draw from. */
struct random *rich_random(struct rich_model *model);

/* Simulates one event into `hits`, and returns their number. A tube fires once. `truth` may be NULL. */
unsigned rich_event(struct rich_model *model, struct rich_load load, struct hit hits[SMALL_HITS_MAX],
                    struct rich_truth *truth);

/* The same for the tracks of truth->decay. Stray hits come only with a track that crosses the gas. */
unsigned rich_decay(struct rich_model *model, const struct apparatus *apparatus, double stray_hits,
                    struct hit hits[SMALL_HITS_MAX], struct rich_truth *truth);

/* A collision of heavy ions, after CBM's: many rings at once, slightly elliptical, among noise and blobs. */
struct crowd_load {
    double rings, stray_hits; /* means */
    bool is_even;             /* they are spread evenly, and do not crowd towards the detector's centre */
};

/* As rich_event(). `truth` gets the rings that left any hit. */
unsigned rich_crowd(struct rich_model *model, struct crowd_load load, struct hit hits[EVENT_HITS_MAX],
                    struct event_rings *truth);
