#include "gpu-pipe/tracks/tables.h"

#include "common/base/error.h"

#include <string.h>

#define KICK_MIN_GEV 0.01
#define RESOLUTION_MIN_MM 0.05 /* the boards' time steps alone give a third of this */

#define PAIR_SIGMAS 2 /* on top of the slack for the time, which few tracks use up */

/* Hits come a little early along the wire, and late where the drift is slow and blurred. */
#define EARLY_NS 5
#define LATE_NS 15

enum { SOLVED_COLUMNS = LINE_TERMS + 4 + 2 };

/* Gauss-Jordan: turns the first columns into the unit matrix. */
static void eliminate(double rows[LINE_TERMS][SOLVED_COLUMNS])
{
    for (int term = 0; term < LINE_TERMS; term++) {
        int pivot = term;
        for (int row = term + 1; row < LINE_TERMS; row++)
            if (fabs(rows[row][term]) > fabs(rows[pivot][term]))
                pivot = row;
        double scale = 1 / rows[pivot][term];
        for (int column = 0; column < SOLVED_COLUMNS; column++) {
            double value = rows[pivot][column] * scale;
            rows[pivot][column] = rows[term][column];
            rows[term][column] = value;
        }
        for (int row = 0; row < LINE_TERMS; row++) {
            double share = row == term ? 0 : rows[row][term];
            for (int column = 0; column < SOLVED_COLUMNS; column++)
                rows[row][column] -= share * rows[term][column];
        }
    }
}

static struct seed_solution solve_seed(const struct tracker_tables *tables, const int views[4])
{
    enum { POSITIONS = LINE_TERMS, BEND = POSITIONS + 4, OFFSET };
    double rows[LINE_TERMS][SOLVED_COLUMNS] = {{0}};
    for (int i = 0; i < 4; i++) {
        double across_x = tables->across_x[views[i]], across_y = tables->across_y[views[i]];
        double z_mm = tables->z_mm[views[i]];
        rows[i][LINE_X] = across_x;
        rows[i][LINE_SLOPE_X] = across_x * z_mm;
        rows[i][LINE_Y] = across_y;
        rows[i][LINE_SLOPE_Y] = across_y * z_mm;
        rows[i][POSITIONS + i] = 1;
        rows[i][BEND] = -across_x * fmax(z_mm, 0);
        rows[i][OFFSET] = tables->centre_mm[views[i]];
    }
    eliminate(rows);
    struct seed_solution solution;
    for (int term = 0; term < LINE_TERMS; term++) {
        for (int i = 0; i < 4; i++)
            solution.per_mm[i][term] = rows[term][POSITIONS + i];
        solution.per_bend[term] = rows[term][BEND];
        solution.offset[term] = rows[term][OFFSET];
    }
    return solution;
}

static void make_stages(struct tracker_tables *tables)
{
    /* Tracks spread out along the beam, so the last chambers have most of their views. */
    static const int chambers[STAGES][4] = {{2, 3, 0, 1}, {1, 3, 0, 2}, {0, 2, 1, 3},
                                            {0, 1, 2, 3}, {0, 3, 1, 2}, {1, 2, 0, 3}};
    static const int pairs[VIEW_PAIRS][2] = {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}};
    for (int index = 0; index < STAGES; index++) {
        const int *order = chambers[index];
        struct stage *stage = &tables->stage[index];
        *stage = (struct stage){.chamber = {order[0], order[1]}, .other = {order[2], order[3]}};
        for (int both = 0; both < VIEW_PAIRS * VIEW_PAIRS; both++) {
            const int *near = pairs[both / VIEW_PAIRS], *far = pairs[both % VIEW_PAIRS];
            int views[4] = {near[0], near[1], far[0], far[1]};
            for (int i = 0; i < 4; i++)
                views[i] += CHAMBER_VIEWS * order[i / 2];
            stage->solution[view_pair(near[0], near[1])][view_pair(far[0], far[1])] =
                solve_seed(tables, views);
        }
    }
}

static void copy_geometry(struct tracker_tables *tables)
{
    for (int index = 0; index < STRAW_VIEWS; index++) {
        const struct straw_view *view = &straw_views[index];
        tables->across_x[index] = view->across_x;
        tables->across_y[index] = view->across_y;
        tables->z_mm[index] = view->z_mm - MAGNET_Z_MM;
        tables->centre_mm[index] = view->gap_centre_mm;
        tables->first_wire_mm[index] = view->first_wire_mm - view->gap_centre_mm;
        for (int plane = 0; plane < VIEW_PLANES; plane++)
            tables->plane_z_mm[plane][index] = view->plane_z_mm[plane];
    }
    for (int chamber = 0; chamber < STRAW_CHAMBERS; chamber++) {
        tables->chamber_z_mm[chamber] = straw_chambers[chamber].z_mm - MAGNET_Z_MM;
        if (chamber)
            tables->inverse_gap_mm[chamber - 1] =
                1 / (tables->chamber_z_mm[chamber] - tables->chamber_z_mm[chamber - 1]);
    }
}

static void make_levers(struct tracker_tables *tables)
{
    const float *z_mm = tables->chamber_z_mm, *per_mm = tables->inverse_gap_mm;
    const float lever[CONDITIONS][STRAW_CHAMBERS] = {
        [MEET] = {-z_mm[1] * per_mm[0], z_mm[0] * per_mm[0], z_mm[3] * per_mm[2], -z_mm[2] * per_mm[2]},
        [SECOND] = {per_mm[0], -per_mm[0] - per_mm[1], per_mm[1], 0},
        [THIRD] = {0, per_mm[1], -per_mm[1] - per_mm[2], per_mm[2]},
    };
    memcpy(tables->lever, lever, sizeof(lever));
}

int tracker_tables_make(struct tracker_tables *tables, const struct straw_settings *straws,
                        const struct physics_settings *physics, struct apparatus apparatus)
{
    double kick_gev = fabs(physics->kick_gev);
    if (kick_gev < KICK_MIN_GEV)
        return FAIL(EINVAL,
                    "kick_gev is %g, but the tracker needs a kick of at least %g GeV/c to measure momenta",
                    physics->kick_gev, KICK_MIN_GEV);
    tables->apparatus = apparatus;
    tables->window_ns = straws->track_window_ns;
    tables->inverse_resolution_mm = 1 / hypot(straws->straw_resolution_mm, RESOLUTION_MIN_MM);
    tables->pair_slack_mm = PAIR_SIGMAS * M_SQRT2 / tables->inverse_resolution_mm;
    tables->pair_slack_ns = hypot(straws->track_window_ns, STRAW_LENGTH_MM / 2 / SIGNAL_MM_PER_NS);
    tables->bend_max = kick_gev / straws->track_min_gev;
    tables->scatter_per_bend = scattering_gev(straws->chamber_radiation_lengths) / kick_gev;
    tables->first_fine = (int)(-(straws->track_window_ns + EARLY_NS) / FINE_NS);
    tables->span_fine =
        (int)((straws->track_window_ns + drift_time_ns(STRAW_RADIUS_MM) + LATE_NS) / FINE_NS) -
        tables->first_fine;
    copy_geometry(tables);
    make_levers(tables);
    make_stages(tables);
    return 0;
}
