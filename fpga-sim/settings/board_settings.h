/* The [boards] section of the settings: how the modelled detector and its boards differ from the geometry. */
#pragma once

#include "common/base/value.h"

enum { BOARD_OFFSET_MAX_NS = 500 };

/* The sources that make primitives of their own: the boards' hit count, the muon veto and the calorimeter. */
enum side_source { SIDE_CLASSIC, SIDE_MUV3, SIDE_LKR, SIDE_SOURCES };

struct board_settings {
    double board_link_gbps; /* 0 for no limit */
    uint64_t board_buffer_bytes;
    struct value_numbers board_offsets_ns;
    double channel_offsets_ns;
    struct value_numbers dead_channels, hot_channels;
    double hot_share;
    struct value_numbers spot_offsets_mm;
    uint64_t classic_hits;
    struct side_settings {
        double offset_ns;
        uint64_t delay_frames;
    } side[SIDE_SOURCES];
};

extern const struct value_spec board_settings_table[];
