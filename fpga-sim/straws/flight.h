/* A charged particle's ideal flight through the spectrometer. */
#pragma once

#include "common/straws/straws.h"

/* A decay in flight. The charged daughter goes on from there. */
struct kink {
    float z_mm, momentum_gev, mass_gev;
    struct slopes turn; /* the daughter's slopes less its parent's */
};

enum { KINKS_MAX = 2 }; /* a pion to a muon, and that to an electron */

struct kinks {
    unsigned count;
    struct kink kink[KINKS_MAX]; /* by rising z */
};

struct charged_particle {
    int charge;
    float momentum_gev, mass_gev;
    float x_mm, y_mm, z_mm; /* its origin, before the first chamber */
    struct slopes slopes;   /* there */
    float time_ns;          /* after the trigger's time, with the time of flight taken off */
    struct kinks kinks;
};

/* The slope in x of a track with these slopes and momentum, once `kick_gev` is added to its px. A particle
 * that the magnet turns back gets a slope that leaves every acceptance. */
static inline float kicked_slope_x(struct slopes slopes, float momentum_gev, float kick_gev)
{
    float slope_x2 = slopes.x * slopes.x;
    float pz2 = momentum_gev * momentum_gev / (1 + slope_x2 + slopes.y * slopes.y);
    float px = slopes.x * sqrtf(pz2) + kick_gev;
    return px / sqrtf(MAX(pz2 * (1 + slope_x2) - px * px, 1e-12F));
}

/* A particle, or the daughter that has taken its place, on its way. */
struct waypoint {
    double x_mm, y_mm, z_mm;
    struct slopes slopes;
    float momentum_gev, mass_gev;
    unsigned kinks_passed;
};

static inline struct waypoint flight_start(const struct charged_particle *particle)
{
    return (struct waypoint){particle->x_mm,         particle->y_mm,     particle->z_mm,   particle->slopes,
                             particle->momentum_gev, particle->mass_gev, .kinks_passed = 0};
}

static inline void waypoint_go_straight(struct waypoint *at, double z_mm)
{
    at->x_mm += at->slopes.x * (z_mm - at->z_mm);
    at->y_mm += at->slopes.y * (z_mm - at->z_mm);
    at->z_mm = z_mm;
}

/* Carries `at` downstream to that z, through the magnet and the particle's kinks. */
static inline void flight_advance(const struct apparatus *apparatus, const struct charged_particle *particle,
                                  struct waypoint *at, double z_mm)
{
    for (;; at->kinks_passed++) {
        const struct kink *kink = &particle->kinks.kink[at->kinks_passed];
        bool decays = at->kinks_passed < particle->kinks.count && kink->z_mm <= z_mm;
        double stop_mm = decays ? kink->z_mm : z_mm;
        if (at->z_mm < MAGNET_Z_MM && stop_mm >= MAGNET_Z_MM) {
            waypoint_go_straight(at, MAGNET_Z_MM);
            at->slopes.x =
                kicked_slope_x(at->slopes, at->momentum_gev, (float)particle->charge * apparatus->kick_gev);
        }
        waypoint_go_straight(at, stop_mm);
        if (!decays)
            return;
        at->slopes = (struct slopes){at->slopes.x + kink->turn.x, at->slopes.y + kink->turn.y};
        at->momentum_gev = kink->momentum_gev;
        at->mass_gev = kink->mass_gev;
    }
}

/* What a perfect tracker would see if nothing scattered or decayed; track_position() carries it to any z. The
 * vertex is the origin. */
static inline struct track flight_of(const struct apparatus *apparatus,
                                     const struct charged_particle *particle)
{
    return (struct track){
        .x_mm = particle->x_mm + particle->slopes.x * (TRACK_Z_MM - particle->z_mm),
        .y_mm = particle->y_mm + particle->slopes.y * (TRACK_Z_MM - particle->z_mm),
        .slopes = particle->slopes,
        .slope_x_after = kicked_slope_x(particle->slopes, particle->momentum_gev,
                                        (float)particle->charge * apparatus->kick_gev),
        .momentum_gev = particle->momentum_gev,
        .vertex_z_mm = particle->z_mm,
        .time_ns = particle->time_ns,
        .charge = (int8_t)particle->charge,
    };
}

static inline bool flight_in_acceptance(const struct track *flight)
{
    bool inside = true;
    for (int chamber = 0; chamber < STRAW_CHAMBERS; chamber++) {
        struct position at = track_position(flight, straw_chambers[chamber].z_mm);
        float from_hole_mm = at.x_mm - straw_chambers[chamber].hole_x_mm, y2 = at.y_mm * at.y_mm;
        inside &= from_hole_mm * from_hole_mm + y2 > ACCEPTANCE_INNER_MM * ACCEPTANCE_INNER_MM;
        inside &= at.x_mm * at.x_mm + y2 < ACCEPTANCE_OUTER_MM * ACCEPTANCE_OUTER_MM;
    }
    return inside;
}
