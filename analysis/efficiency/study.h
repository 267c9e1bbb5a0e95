/* What a menu keeps: the counts from a set of simulated spills. docs/efficiency.md defines each figure. */
#pragma once

#include "analysis/efficiency/record.h"

enum load { LOAD_ISOLATED, LOAD_FULL, LOADS };
enum mass_source { MASS_FROM_TRACKS, MASS_FROM_RINGS, MASS_SOURCES };

enum { MOMENTUM_BINS = 30, MASS2_BINS = 4000, RADIUS_POINTS = 3000 };
#define MOMENTUM_BIN_GEV 2.5
#define MASS2_LOW_GEV2 (-0.2)
#define MASS2_BIN_GEV2 1e-4

struct study_config {
    const struct settings *settings;
    const struct geometry *geometry;
    uint64_t events, seed;
    double rate_hz, stray_hits;
    unsigned signal_mask, signal_line;
};

struct sample {
    uint64_t count, kept[SELECTIONS];
};

/* Values past either end count in the last bin on that side. */
struct mass2_spectrum {
    uint64_t count, bin[MASS2_BINS];
};

/* Of isolated particles of one channel. Only pi nu nu, mu nu and pi pi0 have more than `drawn`. */
struct measurements {
    uint64_t drawn;
    struct mass2_spectrum mass2[MASS_SOURCES]; /* of those in acceptance, as are the counts below */
    uint64_t judged, taken_for_pions; /* of lone tracks, by the signal's accept line if there is one */
    size_t point_count;
    struct {
        float momentum_gev, radius_mm; /* the true momentum, and the radius that was found */
    } point[RADIUS_POINTS];
};

/* Starts zeroed but for its config. */
struct study {
    struct study_config config;

    /* Of the natural mix at the full rate. A decision counts for the nearest particle that lit the RICH, or
     * for DECAY_NONE. */
    uint64_t frames, events;
    uint64_t fired[DECAY_CHANNELS][SELECTIONS];

    struct sample accepted[LOADS][DECAY_CHANNELS];
    struct sample signal[LOADS][MOMENTUM_BINS]; /* pi nu nu that reaches every detector, by true momentum */
    struct measurements measured[DECAY_CHANNELS];
};

int study_run(struct study *study);

static inline bool channel_is_measured(enum decay_channel channel)
{
    return channel == DECAY_PI_NU_NU || channel == DECAY_MU_NU || channel == DECAY_PI_PI0;
}
