#include "common/physics/physics_settings.h"

#define AT(field) offsetof(struct physics_settings, field)

const struct value_spec physics_settings_table[] = {
    {"beam_gev", VALUE_NUMBER, AT(beam_gev), "GEV", "75", "the kaons' momentum", 1, 1000},
    {"beam_slope_x_mrad", VALUE_NUMBER, AT(beam_slope_x_mrad), "MRAD", "1.2", "their direction", -100, 100},
    {"beam_slope_y_mrad", VALUE_NUMBER, AT(beam_slope_y_mrad), "MRAD", "0", "the same in y", -100, 100},
    {"kick_gev", VALUE_NUMBER, AT(kick_gev), "GEV", "-0.27", "what the magnet adds to a positive track's px",
     -10, 10},
    {"refractive_index", VALUE_NUMBER, AT(refractive_index), "N", "1.0000627", "of the radiator", 1.000001,
     2},
    {"axis_x_mm", VALUE_NUMBER, AT(axis_x_mm), "MM", "0", "centre of the ring of a track along z", -1e5, 1e5},
    {"axis_y_mm", VALUE_NUMBER, AT(axis_y_mm), "MM", "0", "the same in y", -1e5, 1e5},
    {"electron_share", VALUE_NUMBER, AT(electron_share), "SHARE", "0.97",
     "a ring is electron-like from this share of radius_max_mm", 0, 2},
    {0},
};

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
