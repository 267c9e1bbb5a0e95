/* Boosts and rotations, for decays. */
#pragma once

#include "common/base/random.h"
#include "common/physics/kinematics.h"

/* In GeV. */
struct four_momentum {
    double energy, x, y, z;
};

static inline double momentum_of(struct four_momentum p)
{
    return sqrt(p.x * p.x + p.y * p.y + p.z * p.z);
}

static inline struct four_momentum four_momentum_along(struct slopes slopes, double momentum_gev,
                                                       double mass_gev)
{
    double x = slopes.x, y = slopes.y, along_z = momentum_gev / sqrt(1 + x * x + y * y);
    return (struct four_momentum){hypot(momentum_gev, mass_gev), x * along_z, y * along_z, along_z};
}

/* What flies backwards gets slopes that miss every detector. */
static inline struct slopes slopes_of(struct four_momentum p)
{
    double z = fmax(p.z, 1e-6 * p.energy);
    return (struct slopes){p.x / z, p.y / z};
}

/* From the rest frame of `parent` to the frame in which that is given. */
static inline struct four_momentum boosted(struct four_momentum child, struct four_momentum parent,
                                           double parent_gev)
{
    double energy =
        (parent.energy * child.energy + parent.x * child.x + parent.y * child.y + parent.z * child.z) /
        parent_gev;
    double share = (child.energy + energy) / (parent.energy + parent_gev);
    return (struct four_momentum){energy, child.x + share * parent.x, child.y + share * parent.y,
                                  child.z + share * parent.z};
}

/* Turns the momenta, all together, to a random orientation. */
static inline void tumble(struct random *random, struct four_momentum *momenta, unsigned count)
{
    double spin = random_between(random, 0, 2 * M_PI), turn = random_between(random, 0, 2 * M_PI);
    double cos_tilt = random_between(random, -1, 1), sin_tilt = sqrt(1 - cos_tilt * cos_tilt);
    double cos_spin = cos(spin), sin_spin = sin(spin), cos_turn = cos(turn), sin_turn = sin(turn);
    for (struct four_momentum *p = momenta; p < momenta + count; p++) {
        double x = p->x * cos_spin - p->y * sin_spin, y = p->x * sin_spin + p->y * cos_spin;
        double tilted_x = x * cos_tilt + p->z * sin_tilt;
        *p = (struct four_momentum){p->energy, tilted_x * cos_turn - y * sin_turn,
                                    tilted_x * sin_turn + y * cos_turn, p->z * cos_tilt - x * sin_tilt};
    }
}

/* Back to back along z, in the parent's frame. */
static inline void two_bodies(double parent_gev, double first_gev, double second_gev,
                              struct four_momentum momenta[2])
{
    double first2 = first_gev * first_gev;
    double energy = (parent_gev * parent_gev + first2 - second_gev * second_gev) / (2 * parent_gev);
    double momentum = sqrt(energy * energy - first2);
    momenta[0] = (struct four_momentum){energy, .z = momentum};
    momenta[1] = (struct four_momentum){parent_gev - energy, .z = -momentum};
}
