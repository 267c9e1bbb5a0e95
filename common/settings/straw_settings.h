/* The [straws] section of the settings: the tracker, and the model of the straws. */
#pragma once

#include "common/base/value.h"

struct straw_settings {
    double track_window_ns, track_min_gev;
    double straw_resolution_mm, chamber_radiation_lengths;
    double straw_efficiency, straw_early_share, straw_dead_ns, straw_noise_hz;
};

extern const struct value_spec straw_settings_table[];
