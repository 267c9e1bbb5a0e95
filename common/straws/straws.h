/* NA62's straw spectrometer: two chambers, the magnet, two more. A chamber has the views u, v, x and y, and a
 * view has four staggered planes of straws, with a gap for the beam. Compiles as C and as CUDA.
 *
 * The tracker and the model number the straws 512 * view + cell, where views count along the beam and cells
 * across the view, whatever their plane, so that neighbouring cells' wires are 4.4 mm apart. Without a
 * straw_map that is the readout channel too. */
#pragma once

#include "common/base/clock.h"
#include "common/straws/track.h"

enum {
    STRAW_CHAMBERS = 4,
    CHAMBER_VIEWS = 4,
    STRAW_VIEWS = STRAW_CHAMBERS * CHAMBER_VIEWS,
    VIEW_PLANES = 4,
    VIEW_CELLS = 122 * VIEW_PLANES,
    VIEW_CHANNELS = 512,
    STRAW_BOARD_CHANNELS = 256,
    STRAW_BOARDS = 32,
    STRAW_CHANNELS = STRAW_BOARDS * STRAW_BOARD_CHANNELS,
};

/* The boards count steps of 8 fine units, and read 16 periods. */
enum { STRAW_STEP_FINE = 8, STRAW_PERIODS = 16 };

enum { STRAW_UNCONNECTED = UINT16_MAX };

struct straw_map {
    uint16_t straw[STRAW_CHANNELS]; /* by readout channel, each once at most; or STRAW_UNCONNECTED */
};

#define STRAW_RADIUS_MM 4.875F
#define STRAW_LENGTH_MM 2100.0F
#define CELL_PITCH_MM 4.4F
#define BEAM_GAP_MM 63.8F /* half its width */
#define MAGNET_Z_MM 196995.0F

/* The acceptance: in each chamber, this far from the beam hole and this near to the axis. */
#define ACCEPTANCE_INNER_MM 75.0F
#define ACCEPTANCE_OUTER_MM 1000.0F

struct position {
    float x_mm, y_mm;
};

struct straw_chamber {
    float z_mm, hole_x_mm;
};

/* A view measures across_x * x + across_y * y. */
struct straw_view {
    float z_mm;
    float across_x, across_y;
    float first_wire_mm, gap_centre_mm;
    float plane_z_mm[VIEW_PLANES]; /* from z_mm, by cell modulo 4 */
};

C_API_BEGIN

extern const struct straw_chamber straw_chambers[STRAW_CHAMBERS];
extern const struct straw_view straw_views[STRAW_VIEWS];

C_API_END

SHARED_FN float straw_wire_mm(const struct straw_view *view, int cell)
{
    return view->first_wire_mm + CELL_PITCH_MM * (float)cell;
}

SHARED_FN bool straw_exists(const struct straw_view *view, int cell)
{
    return cell >= 0 && cell < VIEW_CELLS &&
           fabsf(straw_wire_mm(view, cell) - view->gap_centre_mm) > BEAM_GAP_MM;
}

/* The drift relation, our own: electrons slow down away from the wire, and take 150 ns from the wall. */
#define DRIFT_NS_PER_MM 12.0F
#define DRIFT_NS_PER_MM2 3.85F
#define SIGNAL_MM_PER_NS 280.0F /* along the wire; times are calibrated for its middle */

SHARED_FN float drift_time_ns(float radius_mm)
{
    return (DRIFT_NS_PER_MM + DRIFT_NS_PER_MM2 * radius_mm) * radius_mm;
}

/* The rms angle by which that much material scatters a fast particle, times its momentum (Highland). */
static inline double scattering_gev(double radiation_lengths)
{
    return radiation_lengths > 0 ? 0.0136 * sqrt(radiation_lengths) * (1 + 0.038 * log(radiation_lengths))
                                 : 0;
}

/* The nominal beam runs through the centre of the first chamber's hole. For z before the magnet. */
#define BEAM_X_MM 101.2F

SHARED_FN struct position beam_position(const struct apparatus *apparatus, float z_mm)
{
    struct position at = {BEAM_X_MM + apparatus->beam.x * (z_mm - TRACK_Z_MM),
                          apparatus->beam.y * (z_mm - TRACK_Z_MM)};
    return at;
}

/* On either side of the magnet, which is taken as one kick at its centre. */
SHARED_FN struct position track_position(const struct track *track, float z_mm)
{
    float behind_mm = z_mm > MAGNET_Z_MM ? z_mm - MAGNET_Z_MM : 0;
    struct position at = {track->x_mm + track->slopes.x * (z_mm - TRACK_Z_MM) +
                              (track->slope_x_after - track->slopes.x) * behind_mm,
                          track->y_mm + track->slopes.y * (z_mm - TRACK_Z_MM)};
    return at;
}
