/* The truth about one particle of the kaon beam: what it decayed to, and what the detectors got of that.
 * z runs along the beam line from the target, and a slope is dx/dz or dy/dz. */
#pragma once

#include "fpga-sim/settings/models.h"
#include "fpga-sim/straws/flight.h"

enum { DECAY_TRACKS_MAX = 5, DECAY_PHOTONS_MAX = 8 };

/* The pion momenta that the search for pi nu nu uses. */
enum { ANALYSIS_MIN_GEV = 15, ANALYSIS_MAX_GEV = 35 };

#define TRACK_KIND_NAMES "electron|muon|pion"
enum track_kind { TRACK_ELECTRON, TRACK_MUON, TRACK_PION }; /* each decays to the one before it */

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
    unsigned reach; /* of enum track_reach, had it not decayed */
    struct kinks kinks;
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

    /* Every track aims at every detector, and a lone one has the momentum that the analysis asks for. A
     * decay in flight does not change this. */
    bool in_acceptance;

    /* What the vetoes saw, after their holes and inefficiencies. */
    unsigned muv3_hits;
    float lkr_gev;
};

/* That track of the decay, at time 0. */
static inline struct charged_particle decay_particle(const struct decay *decay, unsigned index)
{
    static const float mass_gev[] = {
        [TRACK_ELECTRON] = ELECTRON_GEV, [TRACK_MUON] = MUON_GEV, [TRACK_PION] = PION_GEV};
    const struct decay_track *track = &decay->track[index];
    return (struct charged_particle){
        .charge = track->charge,
        .momentum_gev = track->momentum_gev,
        .mass_gev = mass_gev[track->kind],
        .x_mm = decay->x_mm,
        .y_mm = decay->y_mm,
        .z_mm = decay->z_mm,
        .slopes = track->slopes,
        .kinks = track->kinks,
    };
}

/* No track decays before the calorimeter. */
static inline bool decay_tracks_survive(const struct decay *decay)
{
    unsigned kinks = 0;
    for (unsigned i = 0; i < decay->track_count; i++)
        kinks += decay->track[i].kinks.count;
    return !kinks;
}
