/* The [monitor] section of the settings. */
#pragma once

#include "common/base/value.h"

struct monitor_settings {
    bool monitor;
    uint32_t monitor_ip;
    uint64_t monitor_port;
    double monitor_sample_hz;
};

extern const struct value_spec monitor_settings_table[];
