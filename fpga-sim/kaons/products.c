/* The kinematics of each decay channel. */
#include "fpga-sim/kaons/decay.h"

enum product { PI_PLUS, PI_MINUS, PI_ZERO, MU_PLUS, POSITRON, NEUTRINO, PHOTON };

static const double mass_gev[] = {
    [PI_PLUS] = PION_GEV,      [PI_MINUS] = PION_GEV, [PI_ZERO] = PI0_GEV, [MU_PLUS] = MUON_GEV,
    [POSITRON] = ELECTRON_GEV, [NEUTRINO] = 0,        [PHOTON] = 0,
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

/* The squared mass of all but the first product. */
static double recoil_gev2(const struct channel *channel, const double energy[3])
{
    return square(KAON_GEV) + square(mass_gev[channel->product[0]]) - 2 * KAON_GEV * energy[0];
}

/* A pion, a lepton and a neutrino, through a vector current with linear form factors. */
static double semileptonic_density(const struct channel *channel, const double energy[3])
{
    const double vector_slope = 0.0297, scalar_slope = 0.0195, ceiling_gev3 = 0.025;
    double kaon = KAON_GEV, pion2 = square(mass_gev[channel->product[0]]);
    double lepton2 = square(mass_gev[channel->product[1]]), transfer = recoil_gev2(channel, energy);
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
        centre_gev2 += square(mass_gev[channel->product[i]]) / 3;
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

/* From the rest frame of `parent` to the frame in which that is given. */
static struct four_momentum boosted(struct four_momentum child, struct four_momentum parent,
                                    double parent_gev)
{
    double energy =
        (parent.energy * child.energy + parent.x * child.x + parent.y * child.y + parent.z * child.z) /
        parent_gev;
    double share = (child.energy + energy) / (parent.energy + parent_gev);
    return (struct four_momentum){energy, child.x + share * parent.x, child.y + share * parent.y,
                                  child.z + share * parent.z};
}

/* Lays momenta that lie in the plane y = 0 in a random orientation. */
static void tumble(struct random *random, struct four_momentum *momenta, int count)
{
    double spin = random_between(random, 0, 2 * M_PI), turn = random_between(random, 0, 2 * M_PI);
    double cos_tilt = random_between(random, -1, 1), sin_tilt = sqrt(1 - cos_tilt * cos_tilt);
    for (struct four_momentum *p = momenta; p < momenta + count; p++) {
        double x = p->x * cos(spin), y = p->x * sin(spin), tilted_x = x * cos_tilt + p->z * sin_tilt;
        *p = (struct four_momentum){p->energy, tilted_x * cos(turn) - y * sin(turn),
                                    tilted_x * sin(turn) + y * cos(turn), p->z * cos_tilt - x * sin_tilt};
    }
}

static void two_bodies(double parent_gev, const enum product product[2], struct four_momentum momenta[2])
{
    double first2 = square(mass_gev[product[0]]);
    double energy = (square(parent_gev) + first2 - square(mass_gev[product[1]])) / (2 * parent_gev);
    double momentum = sqrt(energy * energy - first2);
    momenta[0] = (struct four_momentum){energy, .z = momentum};
    momenta[1] = (struct four_momentum){parent_gev - energy, .z = -momentum};
}

/* Phase space is uniform in any two of the energies, wherever the three momenta can close a triangle. */
static void three_bodies(struct random *random, const struct channel *channel,
                         struct four_momentum momenta[3])
{
    double released = KAON_GEV;
    for (int i = 0; i < 3; i++)
        released -= mass_gev[channel->product[i]];
    for (;;) {
        double a = random_unit(random), b = random_unit(random);
        double shares[3] = {MIN(a, b), fabs(a - b), 1 - MAX(a, b)}, energy[3], momentum2[3];
        for (int i = 0; i < 3; i++) {
            energy[i] = mass_gev[channel->product[i]] + released * shares[i];
            momentum2[i] = square(energy[i]) - square(mass_gev[channel->product[i]]);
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

/* What flies backwards gets slopes that miss every detector. */
static struct slopes slopes_of(struct four_momentum p)
{
    double z = fmax(p.z, 1e-6 * p.energy);
    return (struct slopes){p.x / z, p.y / z};
}

static void add_photons(struct random *random, struct four_momentum pion, struct decay *decay)
{
    struct four_momentum photons[2];
    two_bodies(PI0_GEV, (enum product[]){PHOTON, PHOTON}, photons);
    tumble(random, photons, 2);
    for (int i = 0; i < 2; i++) {
        struct four_momentum p = boosted(photons[i], pion, PI0_GEV);
        decay->photon[decay->photon_count++] = (struct decay_photon){p.energy, slopes_of(p)};
    }
}

static void add_track(enum product product, struct four_momentum p, struct decay *decay)
{
    decay->track[decay->track_count++] = (struct decay_track){
        .kind = product == POSITRON  ? TRACK_ELECTRON
                : product == MU_PLUS ? TRACK_MUON
                                     : TRACK_PION,
        .charge = product == PI_MINUS ? -1 : 1,
        .momentum_gev = sqrt(p.x * p.x + p.y * p.y + p.z * p.z),
        .slopes = slopes_of(p),
    };
}

void products_draw(struct random *random, struct four_momentum kaon, struct decay *decay)
{
    const struct channel *channel = &channels[decay->channel];
    struct four_momentum momenta[3];
    int count = channel->density ? 3 : 2;
    if (count == 3)
        three_bodies(random, channel, momenta);
    else
        two_bodies(KAON_GEV, channel->product, momenta);
    tumble(random, momenta, count);

    for (int i = 0; i < count; i++) {
        struct four_momentum p = boosted(momenta[i], kaon, KAON_GEV);
        if (channel->product[i] == PI_ZERO)
            add_photons(random, p, decay);
        else if (channel->product[i] != NEUTRINO)
            add_track(channel->product[i], p, decay);
    }
}
