/* The truth about one particle of the kaon beam: what it decayed to, and what the detectors got of that.
 * z runs along the beam line from the target, and a slope is dx/dz or dy/dz. */
#pragma once

#include "common/base/random.h"
#include "common/physics/kinematics.h"
#include "fpga-sim/settings/models.h"

enum { DECAY_TRACKS_MAX = 3, DECAY_PHOTONS_MAX = 4 };

/* The pion momenta that the search for pi nu nu uses. */
enum { ANALYSIS_MIN_GEV = 15, ANALYSIS_MAX_GEV = 35 };

#define TRACK_KIND_NAMES "electron|muon|pion"
enum track_kind { TRACK_ELECTRON, TRACK_MUON, TRACK_PION };

/* The detectors whose sensitive area a track crosses. */
enum track_reach {
    REACHES_STRAWS = 1, /* all four chambers */
    REACHES_RICH = 2,
    REACHES_LKR = 4,
    REACHES_MUV3 = 8,
    REACHES_ALL = 15,
};

/* A charged particle as it leaves the vertex, before the magnet. */
struct decay_track {
    enum track_kind kind;
    int charge;
    float momentum_gev;
    struct slopes slopes;
    unsigned reach; /* of enum track_reach */
};

struct decay_photon {
    float energy_gev;
    struct slopes slopes;
};

struct decay {
    enum decay_channel channel; /* DECAY_NONE outside the kaon beam, and then all else is 0 */
    float x_mm, y_mm, z_mm;     /* the vertex; for a halo muon, where it enters the decay region */
    unsigned track_count, photon_count;
    struct decay_track track[DECAY_TRACKS_MAX];
    struct decay_photon photon[DECAY_PHOTONS_MAX];

    /* Every track reaches every detector, and a lone one has the momentum that the analysis asks for. */
    bool in_acceptance;

    /* What the vetoes saw, after their holes and inefficiencies. */
    unsigned muv3_hits;
    float lkr_gev;
};

/* In GeV. */
struct four_momentum {
    double energy, x, y, z;
};

/* Adds the tracks and photons of decay->channel, which is a kaon's, to `decay`. Neutrinos are left out. */
void products_draw(struct random *random, struct four_momentum kaon, struct decay *decay);
