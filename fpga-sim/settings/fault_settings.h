/* The [faults] section of the settings: what goes wrong on the modelled boards' links. */
#pragma once

#include "common/base/value.h"

/* A share is of the packets. A loss run, whose keys are burst_share and burst_packets, is packets lost in a
 * row. */
struct fault_settings {
    uint64_t fault_seed;
    double loss_share, loss_run_share, flip_share, duplicate_share, reorder_share;
    uint64_t loss_run_packets, reorder_frames;
    uint64_t down_board, down_from_frame, down_frames;
};

extern const struct value_spec fault_settings_table[];
