/* From rings and tracks to speeds, momenta and masses. Compiles as C and as CUDA.
 * z runs along the beam line, a slope is dx/dz or dy/dz, and c is 1. */
#pragma once

#include "common/base/base.h"

#include <math.h>

#define ELECTRON_GEV 0.00051099895F
#define MUON_GEV 0.1056583755F
#define PI0_GEV 0.1349768F
#define PION_GEV 0.13957039F
#define KAON_GEV 0.493677F

struct slopes {
    float x, y;
};

/* The beam, the magnet and the RICH's optics. */
struct apparatus {
    float beam_gev;
    struct slopes beam;
    float kick_gev;
    float radius_max_mm, electron_radius_mm;
    float focal_mm, axis_x_mm, axis_y_mm;
    float threshold_inverse_gamma2; /* 1 - 1/n^2: a faster particle gives light */
};

/* 1 - beta^2, which keeps the digits that beta loses. 0 for a radius at or past the limit. */
SHARED_FN float radius_inverse_gamma2(const struct apparatus *apparatus, float radius_mm)
{
    float share = radius_mm / apparatus->radius_max_mm;
    return apparatus->threshold_inverse_gamma2 * fmaxf((1 - share) * (1 + share), 0);
}

/* The ring of such a particle; 0 below the threshold. */
SHARED_FN float particle_radius_mm(const struct apparatus *apparatus, float mass_gev, float momentum_gev)
{
    float inverse_gamma2 = mass_gev * mass_gev / (mass_gev * mass_gev + momentum_gev * momentum_gev);
    return apparatus->radius_max_mm *
           sqrtf(fmaxf(1 - inverse_gamma2 / apparatus->threshold_inverse_gamma2, 0));
}

/* At most the beam's, which no product of a decay exceeds. */
SHARED_FN float momentum_at_speed_gev(const struct apparatus *apparatus, float mass_gev, float inverse_gamma2)
{
    return inverse_gamma2 > 0
               ? fminf(mass_gev * sqrtf((1 - inverse_gamma2) / inverse_gamma2), apparatus->beam_gev)
               : apparatus->beam_gev;
}

SHARED_FN float mass_at_speed_gev(float momentum_gev, float inverse_gamma2)
{
    return momentum_gev * sqrtf(inverse_gamma2 / (1 - inverse_gamma2));
}

/* The direction in the RICH, behind the magnet, of the particle whose ring has that centre. */
SHARED_FN struct slopes centre_slopes(const struct apparatus *apparatus, float x_mm, float y_mm)
{
    struct slopes slopes = {(x_mm - apparatus->axis_x_mm) / apparatus->focal_mm,
                            (y_mm - apparatus->axis_y_mm) / apparatus->focal_mm};
    return slopes;
}

/* The square of the angle between the beam and a track before the magnet. */
SHARED_FN float decay_angle2(const struct apparatus *apparatus, struct slopes track)
{
    float x = track.x - apparatus->beam.x, y = track.y - apparatus->beam.y;
    return x * x + y * y;
}

/* Of the nominal kaon less that particle, for angles far below a radian. The products of the energies and of
 * the momenta agree to five digits, so their difference is taken from the difference of their squares. */
SHARED_FN float missing_mass2_gev2(const struct apparatus *apparatus, float mass_gev, float momentum_gev,
                                   float angle2)
{
    float kaon2 = KAON_GEV * KAON_GEV, mass2 = mass_gev * mass_gev;
    float momenta = apparatus->beam_gev * momentum_gev;
    float excess =
        kaon2 * momentum_gev * momentum_gev + mass2 * (apparatus->beam_gev * apparatus->beam_gev + kaon2);
    float energies = sqrtf(momenta * momenta + excess);
    return kaon2 + mass2 - 2 * excess / (energies + momenta) - momenta * angle2;
}
