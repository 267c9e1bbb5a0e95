#include "common/settings/finder_settings.h"

#define AT(field) offsetof(struct finder_settings, field)

const struct value_spec finder_settings_table[] = {
    {"finder", VALUE_WORD, AT(finder), "NAME", "multi", "ring finder: multi, fit, hough, pomh or domh", 0, 0},
    {"backend", VALUE_CHOICE, AT(backend), BACKEND_NAMES, "auto", "auto takes CUDA where there is a GPU", 0,
     0},
    {"no_hit_times", VALUE_SWITCH, AT(no_hit_times), NULL, NULL, "do not use hit times to tell rings apart",
     0, 0},
    {"radius_min_mm", VALUE_NUMBER, AT(radius_min_mm), "MM", "90", "smallest ring sought", 0.1, 1e5},
    {"radius_max_mm", VALUE_NUMBER, AT(radius_max_mm), "MM", "190.6",
     "ring of a particle at the speed of light", 0.1, 1e5},
    {"electron_hits", VALUE_NUMBER, AT(electron_hits), "N", "13.2", "mean hits on that ring", 3, 200},
    {"stray_hits", VALUE_NUMBER, AT(stray_hits), "N", "4", "mean hits an event that belong to no ring", 0.1,
     WARPTRIG_HITS_MAX},
    {"ring_blur", VALUE_NUMBER, AT(ring_blur), "SHARE", "0.012",
     "rms scatter of photons about a ring, over radius_max_mm", 0, 0.1},
    {"time_gap_ns", VALUE_NUMBER, AT(time_gap_ns), "NS", "0.4",
     "a longer pause between hits separates piled-up particles", 0.1, 25},
    {0},
};
