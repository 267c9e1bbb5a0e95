/* The [finder] section of the settings. */
#pragma once

#include "common/base/value.h"
#include "include/warptrig_plugin.h"

#define FINDER_CUSTOM_NAME "custom"

#define BACKEND_NAMES "auto|cuda|cpu"
enum backend { BACKEND_AUTO, BACKEND_CUDA, BACKEND_CPU };

struct finder_settings {
    char finder[VALUE_TEXT_BYTES];
    enum backend backend;
    bool no_hit_times;
    double radius_min_mm, radius_max_mm;
    double electron_hits, stray_hits;
    double ring_blur, time_gap_ns;
    warptrig_kernel_fn *kernel; /* no key: plugin_load() sets it, and the next */
    warptrig_crowd_kernel_fn *crowd_kernel;
};

extern const struct value_spec finder_settings_table[];
