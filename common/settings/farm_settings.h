/* The [farm] section of the settings: how the software levels get their events. */
#pragma once

#include "common/base/value.h"

struct farm_settings {
    char sources[VALUE_TEXT_BYTES];
    uint64_t mep_port;
    int deal_events_log2;
    double event_timeout_ms, burst_gap_ms;
    uint64_t farm_workers; /* 0 to choose */
    uint64_t farm_buffer_mb;
};

extern const struct value_spec farm_settings_table[];
