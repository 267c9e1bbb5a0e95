#include "common/physics/kinematics.h"

#include "common/physics/physics_settings.h"

struct apparatus apparatus_of(const struct physics_settings *physics, double radius_max_mm)
{
    double index2 = physics->refractive_index * physics->refractive_index;
    return (struct apparatus){
        .beam_gev = physics->beam_gev,
        .beam = {physics->beam_slope_x_mrad / 1000, physics->beam_slope_y_mrad / 1000},
        .kick_gev = physics->kick_gev,
        .radius_max_mm = radius_max_mm,
        .electron_radius_mm = physics->electron_share * radius_max_mm,
        .focal_mm = radius_max_mm / sqrt(index2 - 1),
        .axis_x_mm = physics->axis_x_mm,
        .axis_y_mm = physics->axis_y_mm,
        .threshold_inverse_gamma2 = 1 - 1 / index2,
    };
}
