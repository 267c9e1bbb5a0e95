/* What a menu keeps: the counts from stretches of simulated beam. docs/efficiency.md defines each figure. */
#pragma once

#include "analysis/efficiency/record.h"
#include "fpga-sim/boards/links.h"

enum load { LOAD_ISOLATED, LOAD_FULL, LOADS };
enum mass_source { MASS_FROM_TRACKS, MASS_FROM_RINGS, MASS_SOURCES };

enum { MOMENTUM_BINS = 30, MASS2_BINS = 4000, RADIUS_POINTS = 3000 };
#define MOMENTUM_BIN_GEV 2.5
#define MASS2_LOW_GEV2 (-0.2)
#define MASS2_BIN_GEV2 1e-4

enum { SIGNAL_OPEN = -1 };

/* The channel that the summary is about, and the mask and accept line that are meant for it. */
struct signal {
    enum decay_channel channel; /* DECAY_NONE while it is open */
    int mask, line;             /* or SIGNAL_OPEN, which the line stays if the menu has none */
};

struct study_config {
    const struct settings *settings;
    const struct geometry *geometry;
    const struct file_channel *file; /* may be NULL */
    uint64_t events, seed;
    double rate_hz, stray_hits;
    struct signal signal;
    unsigned threads;
};

struct sample {
    uint64_t count, kept[SELECTIONS];
};

/* Values past either end count in the last bin on that side. */
struct mass2_spectrum {
    uint64_t count, bin[MASS2_BINS];
};

/* Holds only uint64_t, so that those of several threads add up in any order. */
struct counts {
    /* Of the natural mix at the full rate. A decision counts for the nearest particle that lit the RICH, or
     * for DECAY_NONE. */
    uint64_t frames, events, events_unjudged;
    uint64_t fired[DECAY_CHANNELS][SELECTIONS];
    struct link_tally links;

    struct sample accepted[LOADS][DECAY_CHANNELS];
    struct sample surviving[LOADS][DECAY_CHANNELS]; /* those of them in which no track decays in flight */
    struct sample signal[LOADS][MOMENTUM_BINS];     /* that aims at every detector, by its fastest track */

    /* Of isolated particles. Only the channels that are measured have more than `drawn`. */
    struct measurements {
        uint64_t drawn;
        struct mass2_spectrum mass2[MASS_SOURCES]; /* of those in acceptance, as are the counts below */
        uint64_t judged, taken_for_pions;          /* of lone tracks that survive, by the signal's line */
    } measured[DECAY_CHANNELS];
};

/* Of the first isolated particles of one channel. */
struct radii {
    size_t count;
    struct {
        float momentum_gev, radius_mm; /* the true momentum, and the radius that was found */
    } point[RADIUS_POINTS];
};

/* Starts zeroed but for its config. */
struct study {
    struct study_config config;
    struct counts counts;
    struct radii radii[DECAY_CHANNELS];
    uint64_t stretch_frames; /* of the mix's first stretch */
};

/* Settles what is open of the config's signal, and counts. The threads change nothing in the result. */
int study_run(struct study *study);

static inline bool channel_is_measured(enum decay_channel channel)
{
    return channel == DECAY_PI_NU_NU || channel == DECAY_MU_NU || channel == DECAY_PI_PI0;
}

/* The others are too rare for the mix, and are laid over it. */
static inline bool channel_is_in_mix(enum decay_channel channel)
{
    return channel != DECAY_PI_NU_NU && channel != DECAY_FILE;
}

#define FOR_CHANNELS(study, channel)                  \
    for (enum decay_channel channel = DECAY_PI_NU_NU; \
         (channel) < ((study)->config.file ? DECAY_CHANNELS : DECAY_FILE); (channel)++)

#define CHANNEL_NAMES DECAY_NAMES "|file"
static inline const char *channel_name(enum decay_channel channel)
{
    return value_choice_name(CHANNEL_NAMES, channel);
}
