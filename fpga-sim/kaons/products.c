/* The kinematics of each decay channel. */
#include "fpga-sim/kaons/products.h"

const struct product_kind product_kinds[PRODUCTS] = {
    [PI_PLUS] = {211, PION_GEV, .charge = 1, .track = TRACK_PION},
    [PI_MINUS] = {-211, PION_GEV, .charge = -1, .track = TRACK_PION},
    [PI_ZERO] = {111, PI0_GEV, .photons = 2},
    [MU_PLUS] = {-13, MUON_GEV, .charge = 1, .track = TRACK_MUON},
    [MU_MINUS] = {13, MUON_GEV, .charge = -1, .track = TRACK_MUON},
    [POSITRON] = {-11, ELECTRON_GEV, .charge = 1, .track = TRACK_ELECTRON},
    [ELECTRON] = {11, ELECTRON_GEV, .charge = -1, .track = TRACK_ELECTRON},
    [PHOTON] = {22, 0, .photons = 1},
    [NEUTRINO] = {12, .mass_gev = 0},
};

struct channel {
    enum product product[3];
    /* The squared matrix element, from 0 to 1, at those energies in the kaon's frame; NULL for two bodies. */
    double (*density)(const struct channel *channel, const double energy[3]);
    double dalitz_slope;
};

static double square(double value)
{
    return value * value;
}

static double mass_gev(const struct channel *channel, int product)
{
    return product_kinds[channel->product[product]].mass_gev;
}

/* The squared mass of all but the first product. */
static double recoil_gev2(const struct channel *channel, const double energy[3])
{
    return square(KAON_GEV) + square(mass_gev(channel, 0)) - 2 * KAON_GEV * energy[0];
}

/* A pion, a lepton and a neutrino, through a vector current with linear form factors. */
static double semileptonic_density(const struct channel *channel, const double energy[3])
{
    const double vector_slope = 0.0297, scalar_slope = 0.0195, ceiling_gev3 = 0.025;
    double kaon = KAON_GEV, pion2 = square(mass_gev(channel, 0));
    double lepton2 = square(mass_gev(channel, 1)), transfer = recoil_gev2(channel, energy);
    double plus = 1 + vector_slope * transfer / square(PION_GEV);
    double minus = (scalar_slope - vector_slope) * (kaon * kaon - pion2) / square(PION_GEV);
    double pion_lack = (transfer - lepton2) / (2 * kaon); /* below its greatest energy */
    double a = kaon * (2 * energy[1] * energy[2] - kaon * pion_lack) + lepton2 * (pion_lack / 4 - energy[2]);
    double b = lepton2 * (energy[2] - pion_lack / 2), c = lepton2 * pion_lack / 4;
    return (a * plus * plus + b * plus * minus + c * minus * minus) / ceiling_gev3;
}

/* Linear in the energy of the odd pion, which is the first. */
static double three_pion_density(const struct channel *channel, const double energy[3])
{
    double centre_gev2 = square(KAON_GEV) / 3;
    for (int i = 0; i < 3; i++)
        centre_gev2 += square(mass_gev(channel, i)) / 3;
    return (1 + channel->dalitz_slope * (recoil_gev2(channel, energy) - centre_gev2) / square(PION_GEV)) / 2;
}

static const struct channel channels[] = {
    [DECAY_PI_NU_NU] = {{PI_PLUS, NEUTRINO, NEUTRINO}, semileptonic_density, 0},
    [DECAY_MU_NU] = {{MU_PLUS, NEUTRINO}, NULL, 0},
    [DECAY_PI_PI0] = {{PI_PLUS, PI_ZERO}, NULL, 0},
    [DECAY_PI_PI_PI] = {{PI_MINUS, PI_PLUS, PI_PLUS}, three_pion_density, -0.2113},
    [DECAY_PI_PI0_PI0] = {{PI_PLUS, PI_ZERO, PI_ZERO}, three_pion_density, 0.626},
    [DECAY_PI0_E_NU] = {{PI_ZERO, POSITRON, NEUTRINO}, semileptonic_density, 0},
    [DECAY_PI0_MU_NU] = {{PI_ZERO, MU_PLUS, NEUTRINO}, semileptonic_density, 0},
};

/* Phase space is uniform in any two of the energies, wherever the three momenta can close a triangle. */
static void three_bodies(struct random *random, const struct channel *channel,
                         struct four_momentum momenta[3])
{
    double released = KAON_GEV;
    for (int i = 0; i < 3; i++)
        released -= mass_gev(channel, i);
    for (;;) {
        double a = random_unit(random), b = random_unit(random);
        double shares[3] = {MIN(a, b), fabs(a - b), 1 - MAX(a, b)}, energy[3], momentum2[3];
        for (int i = 0; i < 3; i++) {
            energy[i] = mass_gev(channel, i) + released * shares[i];
            momentum2[i] = square(energy[i]) - square(mass_gev(channel, i));
        }
        double first = sqrt(momentum2[0]), along = (momentum2[2] - momentum2[0] - momentum2[1]) / (2 * first);
        if (!(square(along) < momentum2[1]))
            continue;
        double density = channel->density(channel, energy), across = sqrt(momentum2[1] - square(along));
        assert(density <= 1);
        if (random_unit(random) < density) {
            momenta[0] = (struct four_momentum){energy[0], .z = first};
            momenta[1] = (struct four_momentum){energy[1], .x = across, .z = along};
            momenta[2] = (struct four_momentum){energy[2], .x = -across, .z = -first - along};
            return;
        }
    }
}

void products_draw(struct random *random, enum decay_channel drawn, struct products *products)
{
    const struct channel *channel = &channels[drawn];
    products->count = channel->density ? 3 : 2;
    for (unsigned i = 0; i < products->count; i++)
        products->product[i] = channel->product[i];
    if (channel->density)
        three_bodies(random, channel, products->momentum);
    else
        two_bodies(KAON_GEV, mass_gev(channel, 0), mass_gev(channel, 1), products->momentum);
}

static void add_photon(struct four_momentum p, struct decay *decay)
{
    decay->photon[decay->photon_count++] = (struct decay_photon){p.energy, slopes_of(p)};
}

static void add_pi0(struct random *random, struct four_momentum pion, struct decay *decay)
{
    struct four_momentum photons[2];
    two_bodies(PI0_GEV, 0, 0, photons);
    tumble(random, photons, 2);
    for (int i = 0; i < 2; i++)
        add_photon(boosted(photons[i], pion, PI0_GEV), decay);
}

void products_launch(struct random *random, struct products *products, struct four_momentum kaon,
                     struct decay *decay)
{
    tumble(random, products->momentum, products->count);
    for (unsigned i = 0; i < products->count; i++) {
        const struct product_kind *kind = &product_kinds[products->product[i]];
        struct four_momentum p = boosted(products->momentum[i], kaon, KAON_GEV);
        if (kind->charge)
            decay->track[decay->track_count++] =
                (struct decay_track){kind->track, kind->charge, momentum_of(p), .slopes = slopes_of(p)};
        else if (products->product[i] == PI_ZERO)
            add_pi0(random, p, decay);
        else if (products->product[i] == PHOTON)
            add_photon(p, decay);
    }
}
