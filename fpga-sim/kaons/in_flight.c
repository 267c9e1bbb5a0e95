#include "fpga-sim/kaons/in_flight.h"

#include "fpga-sim/kaons/detectors.h"
#include "fpga-sim/kaons/four_momentum.h"

/* The lifetimes, times c. */
static const double life_mm[] = {[TRACK_MUON] = 658638, [TRACK_PION] = 7804.5};

/* Michel's spectrum, for an unpolarised muon at rest: x^2 (3 - 2 x), where x is the share of the greatest
 * momentum. */
static struct four_momentum draw_electron(struct random *random)
{
    double x;
    do
        x = random_unit(random);
    while (random_unit(random) > x * x * (3 - 2 * x));
    double momentum_gev = x * (MUON_GEV * MUON_GEV - ELECTRON_GEV * ELECTRON_GEV) / (2 * MUON_GEV);
    return (struct four_momentum){hypot(momentum_gev, ELECTRON_GEV), .z = momentum_gev};
}

static struct kink draw_kink(struct random *random, enum track_kind kind, const struct waypoint *parent)
{
    struct four_momentum at_rest[2];
    if (kind == TRACK_PION)
        two_bodies(PION_GEV, MUON_GEV, 0, at_rest);
    else
        at_rest[0] = draw_electron(random);
    tumble(random, at_rest, 1);
    struct four_momentum daughter =
        boosted(at_rest[0], four_momentum_along(parent->slopes, parent->momentum_gev, parent->mass_gev),
                parent->mass_gev);
    struct slopes slopes = slopes_of(daughter);
    return (struct kink){parent->z_mm,
                         momentum_of(daughter),
                         kind == TRACK_PION ? MUON_GEV : ELECTRON_GEV,
                         {slopes.x - parent->slopes.x, slopes.y - parent->slopes.y}};
}

void in_flight_draw(const struct apparatus *apparatus, struct random *random, struct decay *decay)
{
    for (unsigned i = 0; i < decay->track_count; i++) {
        struct charged_particle particle = decay_particle(decay, i);
        struct waypoint at = flight_start(&particle);
        for (enum track_kind kind = decay->track[i].kind; kind != TRACK_ELECTRON; kind--) {
            double along_z_gev = four_momentum_along(at.slopes, at.momentum_gev, 0).z;
            float z_mm = at.z_mm - life_mm[kind] * along_z_gev / at.mass_gev * log(random_unit(random));
            if (!(z_mm < CALORIMETER_Z_MM))
                break;
            flight_advance(apparatus, &particle, &at, z_mm);
            particle.kinks.kink[particle.kinks.count++] = draw_kink(random, kind, &at);
            flight_advance(apparatus, &particle, &at, z_mm); /* over the new kink */
        }
        decay->track[i].kinks = particle.kinks;
    }
}
