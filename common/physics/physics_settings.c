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
