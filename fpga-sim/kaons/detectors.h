/* What lies behind the straws: the RICH's radiator and mirrors, the calorimeter and the muon veto. */
#pragma once

#include "common/base/random.h"
#include "fpga-sim/kaons/decay.h"

#define CALORIMETER_Z_MM 241093.0F

/* Fills in the tracks' reach, the acceptance, and what the vetoes saw. */
void detectors_respond(const struct apparatus *apparatus, struct random *random, struct decay *decay);

/* The straight way through the RICH's gas of a track, or of one of its daughters. */
struct passage {
    struct position entry, mirror; /* where its line meets the gas's ends, from the centre of the beam pipe */
    float from_share, to_share;    /* of that line, which it flies */
    struct slopes slopes;
    float momentum_gev, mass_gev;
};

/* Returns how many there are: none for a track that stays in the pipe, or outside the vessel, and more than
 * one if it decays in the gas. */
unsigned radiator_passages(const struct apparatus *apparatus, const struct charged_particle *particle,
                           struct passage passages[KINKS_MAX + 1]);

/* The disk, 0 or 1, to which the mirrors send a photon that leaves the track at that share of its line and
 * at those slopes to it. -1 if the pipe stops it or it misses them. */
int radiator_disk(struct passage passage, double share, struct slopes slopes);
