/* The [physics] section of the settings: what turns a ring or a track into kinematics. */
#pragma once

#include "common/base/value.h"
#include "common/physics/kinematics.h"

struct physics_settings {
    double beam_gev, beam_slope_x_mrad, beam_slope_y_mrad;
    double kick_gev;
    double refractive_index;
    double axis_x_mm, axis_y_mm;
    double electron_share;
};

extern const struct value_spec physics_settings_table[];

C_API_BEGIN

/* The focal length is the one at which that refractive index gives radius_max_mm. */
struct apparatus apparatus_of(const struct physics_settings *physics, double radius_max_mm);

C_API_END
