/* What a kaon decays to. */
#pragma once

#include "fpga-sim/kaons/decay.h"
#include "fpga-sim/kaons/four_momentum.h"

enum product {
    PI_PLUS,
    PI_MINUS,
    PI_ZERO,
    MU_PLUS,
    MU_MINUS,
    POSITRON,
    ELECTRON,
    PHOTON,
    NEUTRINO,
    PRODUCTS
};

extern const struct product_kind {
    int32_t pdg_id;
    double mass_gev;
    int charge;
    enum track_kind track; /* if it has a charge */
    unsigned photons;      /* that it is, or decays to at once */
} product_kinds[PRODUCTS];

/* Of one decay, in the kaon's frame. They must make no more tracks and photons than a `struct decay` holds.
 */
struct products {
    unsigned count;
    enum product product[DECAY_TRACKS_MAX + DECAY_PHOTONS_MAX];
    struct four_momentum momentum[DECAY_TRACKS_MAX + DECAY_PHOTONS_MAX];
};

/* For a channel of the model's own, other than the halo. */
void products_draw(struct random *random, enum decay_channel drawn, struct products *products);

/* Gives them a random orientation, and adds them to `decay` as the tracks and photons of that kaon. */
void products_launch(struct random *random, struct products *products, struct four_momentum kaon,
                     struct decay *decay);
