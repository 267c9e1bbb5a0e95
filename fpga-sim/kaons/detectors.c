#include "fpga-sim/kaons/detectors.h"

/* A detector's sensitive area lies between a round hole about the beam and an edge, whose nearest points are
 * at outer_mm. */
struct aperture {
    float z_mm, inner_mm, outer_mm;
    enum { EDGE_ROUND, EDGE_OCTAGON, EDGE_SQUARE } edge;
};

static const struct aperture rich_entry = {219600, 100, 1100, EDGE_ROUND},
                             rich_mirror = {236873, 100, 1100, EDGE_ROUND},
                             lkr = {CALORIMETER_Z_MM, 150, 1130, EDGE_OCTAGON},
                             muv3 = {246800, 103, 1320, EDGE_SQUARE};
static const float pipe_radius_mm = 84, mirror_radius_mm = 1300, vessel_radius_mm = 1600;

static const double muv3_efficiency = 0.995, muon_range_gev = 3, pion_punch_through = 0.01;
static const double lkr_efficiency = 0.999, lkr_resolution = 0.05, lkr_ionisation_gev = 0.6;
static const double pion_shower_share = 0.7;

/* The pipe, and every detector's hole, follow the nominal beam through the magnet. `at` is behind it. */
static struct position from_beam(const struct apparatus *apparatus, struct waypoint at, float z_mm)
{
    waypoint_go_straight(&at, z_mm);
    struct position beam = beam_position(apparatus, z_mm);
    beam.x_mm += apparatus->kick_gev / apparatus->beam_gev * (z_mm - MAGNET_Z_MM);
    return (struct position){at.x_mm - beam.x_mm, at.y_mm - beam.y_mm};
}

static bool lies_between(struct position at, float inner_mm, float outer_mm)
{
    float distance2 = at.x_mm * at.x_mm + at.y_mm * at.y_mm;
    return distance2 >= inner_mm * inner_mm && distance2 < outer_mm * outer_mm;
}

static bool crosses(const struct apparatus *apparatus, const struct waypoint *line, struct aperture aperture)
{
    struct position at = from_beam(apparatus, *line, aperture.z_mm);
    float x_mm = fabsf(at.x_mm), y_mm = fabsf(at.y_mm);
    float out_mm = aperture.edge == EDGE_ROUND ? hypotf(x_mm, y_mm) : fmaxf(x_mm, y_mm);
    if (aperture.edge == EDGE_OCTAGON)
        out_mm = fmaxf(out_mm, (x_mm + y_mm) * (float)M_SQRT1_2);
    return out_mm < aperture.outer_mm && !lies_between(at, 0, aperture.inner_mm);
}

static struct waypoint waypoint_at(const struct apparatus *apparatus, const struct charged_particle *particle,
                                   float z_mm)
{
    struct waypoint at = flight_start(particle);
    flight_advance(apparatus, particle, &at, z_mm);
    return at;
}

static unsigned reach_undecayed(const struct apparatus *apparatus, struct charged_particle particle)
{
    particle.kinks.count = 0;
    struct track flight = flight_of(apparatus, &particle);
    struct waypoint line = waypoint_at(apparatus, &particle, lkr.z_mm);
    return flight_in_acceptance(&flight) * REACHES_STRAWS |
           (crosses(apparatus, &line, rich_entry) && crosses(apparatus, &line, rich_mirror)) * REACHES_RICH |
           crosses(apparatus, &line, lkr) * REACHES_LKR | crosses(apparatus, &line, muv3) * REACHES_MUV3;
}

static double deposit_gev(struct random *random, enum track_kind kind, double momentum_gev)
{
    if (kind == TRACK_ELECTRON)
        return momentum_gev;
    if (kind == TRACK_MUON || random_unit(random) > pion_shower_share)
        return lkr_ionisation_gev;
    double share = random_unit(random) / 2;
    return momentum_gev * (share + random_unit(random) / 2);
}

static double measured_gev(struct random *random, double energy_gev)
{
    return random_unit(random) < lkr_efficiency ? energy_gev * (1 + lkr_resolution * random_normal(random))
                                                : 0;
}

static double muv3_chance(enum track_kind kind, double momentum_gev)
{
    if (momentum_gev < muon_range_gev)
        return 0;
    return kind == TRACK_MUON ? muv3_efficiency : kind == TRACK_PION ? pion_punch_through : 0;
}

/* The vetoes see whatever the track has become, and nothing decays between them. */
static void meet_vetoes(const struct apparatus *apparatus, struct random *random,
                        const struct charged_particle *particle, enum track_kind kind, struct decay *decay)
{
    struct waypoint at = waypoint_at(apparatus, particle, lkr.z_mm);
    kind -= at.kinks_passed;
    decay->muv3_hits +=
        random_unit(random) < (crosses(apparatus, &at, muv3) ? muv3_chance(kind, at.momentum_gev) : 0);
    if (crosses(apparatus, &at, lkr))
        decay->lkr_gev += measured_gev(random, deposit_gev(random, kind, at.momentum_gev));
}

void detectors_respond(const struct apparatus *apparatus, struct random *random, struct decay *decay)
{
    float lone_gev = decay->track[0].momentum_gev;
    decay->in_acceptance =
        decay->track_count > 1 || (lone_gev >= ANALYSIS_MIN_GEV && lone_gev <= ANALYSIS_MAX_GEV);
    for (unsigned i = 0; i < decay->track_count; i++) {
        struct charged_particle particle = decay_particle(decay, i);
        decay->track[i].reach = reach_undecayed(apparatus, particle);
        decay->in_acceptance &= decay->track[i].reach == REACHES_ALL;
        meet_vetoes(apparatus, random, &particle, decay->track[i].kind, decay);
    }
    for (const struct decay_photon *photon = decay->photon; photon < decay->photon + decay->photon_count;
         photon++) {
        struct waypoint line = {decay->x_mm, decay->y_mm, decay->z_mm, .slopes = photon->slopes};
        if (crosses(apparatus, &line, lkr))
            decay->lkr_gev += measured_gev(random, photon->energy_gev);
    }
}

static bool is_in_gas(const struct apparatus *apparatus, struct waypoint line, float z_mm)
{
    return lies_between(from_beam(apparatus, line, z_mm), pipe_radius_mm, vessel_radius_mm);
}

unsigned radiator_passages(const struct apparatus *apparatus, const struct charged_particle *particle,
                           struct passage passages[KINKS_MAX + 1])
{
    float length_mm = rich_mirror.z_mm - rich_entry.z_mm;
    unsigned count = 0;
    for (struct waypoint at = waypoint_at(apparatus, particle, rich_entry.z_mm);
         at.z_mm < rich_mirror.z_mm;) {
        float end_mm = rich_mirror.z_mm;
        if (at.kinks_passed < particle->kinks.count)
            end_mm = fminf(end_mm, particle->kinks.kink[at.kinks_passed].z_mm);
        if (is_in_gas(apparatus, at, at.z_mm) || is_in_gas(apparatus, at, end_mm))
            passages[count++] = (struct passage){from_beam(apparatus, at, rich_entry.z_mm),
                                                 from_beam(apparatus, at, rich_mirror.z_mm),
                                                 (at.z_mm - rich_entry.z_mm) / length_mm,
                                                 (end_mm - rich_entry.z_mm) / length_mm,
                                                 at.slopes,
                                                 at.momentum_gev,
                                                 at.mass_gev};
        flight_advance(apparatus, particle, &at, end_mm);
    }
    return count;
}

int radiator_disk(struct passage passage, double share, struct slopes slopes)
{
    double length_mm = rich_mirror.z_mm - rich_entry.z_mm;
    double run_x = passage.mirror.x_mm - passage.entry.x_mm + slopes.x * length_mm;
    double run_y = passage.mirror.y_mm - passage.entry.y_mm + slopes.y * length_mm;
    struct position landing = {passage.mirror.x_mm + (1 - share) * slopes.x * length_mm,
                               passage.mirror.y_mm + (1 - share) * slopes.y * length_mm};

    /* Back along the photon's path, to where it is nearest to the pipe. */
    double back = (landing.x_mm * run_x + landing.y_mm * run_y) / (run_x * run_x + run_y * run_y);
    back = fmin(fmax(back, 0), 1 - share);
    struct position nearest = {landing.x_mm - back * run_x, landing.y_mm - back * run_y};
    if (lies_between(nearest, 0, pipe_radius_mm) || !lies_between(landing, 0, mirror_radius_mm))
        return -1;
    return landing.x_mm < 0;
}
