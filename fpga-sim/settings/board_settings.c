#include "fpga-sim/settings/board_settings.h"

#include "common/geometry/geometry.h"
#include "common/settings/l0tp_settings.h"

#define AT(field) offsetof(struct board_settings, field)

// clang-format off
#define SIDE_ROWS(name, source)                                                                        \
    {name "_offset_ns", VALUE_NUMBER, AT(side[source].offset_ns), "NS", "0",                           \
     "how late its primitives are stamped", -L0TP_OFFSET_MAX_NS, L0TP_OFFSET_MAX_NS},                  \
    {name "_delay_frames", VALUE_COUNT, AT(side[source].delay_frames), "N", "0",                       \
     "empty packets that lead its spill", 0, L0TP_SKIP_MAX}
// clang-format on

const struct value_spec board_settings_table[] = {
    {"board_link_gbps", VALUE_NUMBER, AT(board_link_gbps), "GBPS", "0", "each board's link; 0 for no limit",
     0, 400},
    {"board_buffer_bytes", VALUE_COUNT, AT(board_buffer_bytes), "BYTES", "16384",
     "what can wait for that link", 1500, 1e6},
    {"board_offsets_ns", VALUE_NUMBERS, AT(board_offsets_ns), "LIST", NULL,
     "how late each board's clock stamps", 0, BOARD_OFFSET_MAX_NS},
    {"channel_offsets_ns", VALUE_NUMBER, AT(channel_offsets_ns), "NS", "0",
     "each channel is early or late by up to this", 0, 4},
    {"dead_channels", VALUE_COUNTS, AT(dead_channels), "LIST", NULL, "these never fire", 0, CHANNELS_MAX - 1},
    {"hot_channels", VALUE_COUNTS, AT(hot_channels), "LIST", NULL, "these fire without light", 0,
     CHANNELS_MAX - 1},
    {"hot_share", VALUE_NUMBER, AT(hot_share), "SHARE", "0.2", "in this share of the events", 0, 1},
    {"spot_offsets_mm", VALUE_NUMBERS, AT(spot_offsets_mm), "LIST", NULL,
     "x and y by which disk 0 is really displaced, then disk 1", -100, 100},
    {"classic_hits", VALUE_COUNT, AT(classic_hits), "N", "2", "hits that make a classic primitive", 1, 255},
    SIDE_ROWS("classic", SIDE_CLASSIC),
    SIDE_ROWS("muv3", SIDE_MUV3),
    SIDE_ROWS("lkr", SIDE_LKR),
    {0},
};
