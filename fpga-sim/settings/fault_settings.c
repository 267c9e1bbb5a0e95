#include "fpga-sim/settings/fault_settings.h"

#include "common/geometry/geometry.h"

#define AT(field) offsetof(struct fault_settings, field)

const struct value_spec fault_settings_table[] = {
    {"fault_seed", VALUE_COUNT, AT(fault_seed), "N", "1",
     "the same seed gives the same faults and channel offsets", 0, 1e15},
    {"loss_share", VALUE_NUMBER, AT(loss_share), "SHARE", "0", "packets lost", 0, 1},
    {"burst_share", VALUE_NUMBER, AT(loss_run_share), "SHARE", "0", "packets that begin a burst of loss", 0,
     1},
    {"burst_packets", VALUE_COUNT, AT(loss_run_packets), "N", "10", "lost in a row on that link", 1, 1e9},
    {"flip_share", VALUE_NUMBER, AT(flip_share), "SHARE", "0", "packets with one bit flipped on the wire", 0,
     1},
    {"duplicate_share", VALUE_NUMBER, AT(duplicate_share), "SHARE", "0", "packets sent twice", 0, 1},
    {"reorder_share", VALUE_NUMBER, AT(reorder_share), "SHARE", "0", "packets held back", 0, 1},
    {"reorder_frames", VALUE_COUNT, AT(reorder_frames), "N", "2", "for so many frames", 1, 1000},
    {"down_board", VALUE_COUNT, AT(down_board), "N", "0", "the board whose link goes down", 0,
     BOARDS_MAX - 1},
    {"down_from_frame", VALUE_COUNT, AT(down_from_frame), "N", "0", "at this frame", 0, UINT32_MAX},
    {"down_frames", VALUE_COUNT, AT(down_frames), "N", "0", "for so many", 0, UINT32_MAX},
    {0},
};
