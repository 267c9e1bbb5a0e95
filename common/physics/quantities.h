/* What a trigger menu can cut on. Compiles as C and as CUDA. */
#pragma once

#include "common/event/event.h"
#include "common/physics/kinematics.h"

/* docs/menu.md says what each means. At L2, `tracks` and `l0_mask` are the event's too. */
// clang-format off
#define EVENT_QUANTITIES(X) X(hits) X(rings) X(electrons)
#define L0_QUANTITIES(X) \
    EVENT_QUANTITIES(X) \
    X(radius_mm) X(ring_hits) X(beta) X(slope_x_mrad) X(slope_y_mrad) \
    X(momentum_gev) X(angle_mrad) X(missing_mass2_gev2)
#define L2_QUANTITIES(X) L0_QUANTITIES(X) X(tracks) X(charge) X(vertex_z_m) X(approach_mm) X(mass_gev) X(l0_mask)
// clang-format on

#define QUANTITY_COUNTED(name) +1 // NOLINT(bugprone-macro-parentheses)
enum {
    EVENT_QUANTITY_COUNT = EVENT_QUANTITIES(QUANTITY_COUNTED),
    L0_QUANTITY_COUNT = L0_QUANTITIES(QUANTITY_COUNTED),
    QUANTITY_COUNT = L2_QUANTITIES(QUANTITY_COUNTED)
};

/* The value of what was not measured. It lies in no range that a menu can state. */
#define UNMEASURED (-INFINITY)

/* One candidate: a ring at L0, a track with its ring at L2, or nothing in an event that has none. */
union quantities {
    struct {
#define QUANTITY_FIELD(name) float name;
        L2_QUANTITIES(QUANTITY_FIELD)
    };
    float value[QUANTITY_COUNT];
};

SHARED_FN bool is_electron_like(const struct apparatus *apparatus, const struct ring *ring)
{
    return ring->radius_mm >= apparatus->electron_radius_mm;
}

/* Every other quantity is UNMEASURED. */
SHARED_FN union quantities quantities_of_counts(unsigned hits, unsigned rings, unsigned electrons)
{
    union quantities quantities;
    for (int i = 0; i < QUANTITY_COUNT; i++)
        quantities.value[i] = UNMEASURED;
    quantities.hits = hits;
    quantities.rings = rings;
    quantities.electrons = electrons;
    return quantities;
}

SHARED_FN union quantities event_quantities(const struct apparatus *apparatus, unsigned hit_count,
                                            const struct event_rings *rings)
{
    unsigned electrons = 0;
    for (unsigned i = 0; i < rings->count; i++)
        electrons += is_electron_like(apparatus, &rings->ring[i]);
    return quantities_of_counts(hit_count, rings->count, electrons);
}

/* Sets what follows from a pion's momentum and its direction before the magnet. */
SHARED_FN void quantities_set_pion(union quantities *quantities, const struct apparatus *apparatus,
                                   float momentum_gev, struct slopes slopes)
{
    float angle2 = decay_angle2(apparatus, slopes);
    quantities->momentum_gev = momentum_gev;
    quantities->angle_mrad = 1000 * sqrtf(angle2);
    quantities->missing_mass2_gev2 = missing_mass2_gev2(apparatus, PION_GEV, momentum_gev, angle2);
}

/* Sets all that a ring says by itself, taking it for a positive pion's. */
SHARED_FN void quantities_set_ring(union quantities *quantities, const struct apparatus *apparatus,
                                   const struct ring *ring)
{
    float inverse_gamma2 = radius_inverse_gamma2(apparatus, ring->radius_mm);
    float momentum_gev = momentum_at_speed_gev(apparatus, PION_GEV, inverse_gamma2);
    struct slopes slopes = centre_slopes(apparatus, ring->x_mm, ring->y_mm);
    quantities->radius_mm = ring->radius_mm;
    quantities->ring_hits = ring->hits;
    quantities->beta = sqrtf(1 - inverse_gamma2);
    quantities->slope_x_mrad = 1000 * slopes.x;
    quantities->slope_y_mrad = 1000 * slopes.y;
    slopes.x -= apparatus->kick_gev / momentum_gev;
    quantities_set_pion(quantities, apparatus, momentum_gev, slopes);
}
