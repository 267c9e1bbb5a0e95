/* The [farm] section of the settings: how the software levels get their events. */
#pragma once

#include "common/base/value.h"

enum { SHARES_MAX = 255 };

/* Typed as "2/3". */
struct farm_share {
    char text[VALUE_PHRASE_BYTES];
    unsigned index, count; /* the first is below the second */
};

struct farm_settings {
    char sources[VALUE_TEXT_BYTES];
    uint64_t mep_port;
    int deal_events_log2;
    struct farm_share share;
    double event_timeout_ms, burst_gap_ms;
    uint64_t farm_workers; /* 0 to choose */
    uint64_t farm_buffer_mb;
};

extern const struct value_spec farm_settings_table[];

/* Fills the share from its text. For struct settings_section. */
int farm_settings_parse(void *settings, size_t offset);
