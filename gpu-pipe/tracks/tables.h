/* What the tracker knows before it sees an event. Compiles as C and as CUDA, and holds no pointers.
 * Positions across a view count from the centre of its gap, and z from the magnet. */
#pragma once

#include "common/physics/kinematics.h"
#include "common/physics/physics_settings.h"
#include "common/settings/straw_settings.h"
#include "common/straws/straws.h"

#include <stdalign.h>

enum { STAGES = 6, VIEW_PAIRS = 6 }; /* the pairs of four chambers, and of four views */
enum { LINE_X, LINE_SLOPE_X, LINE_Y, LINE_SLOPE_Y, LINE_TERMS };
enum { MEET, SECOND, THIRD, CONDITIONS }; /* of the fit, in solve.h */

/* Numbers two views of a chamber, the first below the second. */
SHARED_FN int view_pair(int first, int second)
{
    return first + second - !first;
}

/* The line before the magnet, as a linear function of four views' positions and the change of slope. */
struct seed_solution {
    alignas(16) float per_mm[4][LINE_TERMS], per_bend[LINE_TERMS], offset[LINE_TERMS];
};

/* A search that starts from points in two chambers. */
struct stage {
    int chamber[2], other[2];
    struct seed_solution solution[VIEW_PAIRS][VIEW_PAIRS];
};

/* lane_lookup() may read 32 floats from an array, however short, so the last member must not be one of those.
 */
struct tracker_tables {
    float across_x[STRAW_VIEWS], across_y[STRAW_VIEWS], z_mm[STRAW_VIEWS];
    float centre_mm[STRAW_VIEWS], first_wire_mm[STRAW_VIEWS], plane_z_mm[VIEW_PLANES][STRAW_VIEWS];
    float chamber_z_mm[STRAW_CHAMBERS];
    float inverse_gap_mm[STRAW_CHAMBERS - 1]; /* from each chamber to the next */
    /* What a chamber's x adds to the first condition, and its y to the others. */
    float lever[CONDITIONS][STRAW_CHAMBERS];
    struct apparatus apparatus;
    float window_ns, inverse_resolution_mm;
    float pair_slack_mm, pair_slack_ns; /* in the sum of two drift distances, and in their times */
    float bend_max, scatter_per_bend;   /* a bend is the change of slope in the magnet */
    int first_fine, span_fine;          /* the times of the hits that a wanted track can leave */
    struct stage stage[STAGES];
};

C_API_BEGIN

int tracker_tables_make(struct tracker_tables *tables, const struct straw_settings *straws,
                        const struct physics_settings *physics, struct apparatus apparatus);

C_API_END
