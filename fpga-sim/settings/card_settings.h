/* The [card] section of the settings: the smart network card and its model. */
#pragma once

#include "common/base/value.h"
#include "formats/wire/card_registers.h"

enum { CARD_BUFFER_KB_MAX = 1024 };

struct card_settings {
    char card[VALUE_TEXT_BYTES];

    uint64_t links;
    enum { LINK_1_GBE, LINK_10_GBE } link_gbps;
    uint64_t board_buffer_kb, fifo_kb;
    double clock_mhz;
    uint64_t word_bytes;

    uint64_t pcie_generation;
    int pcie_lanes_log2, pcie_payload_log2; /* a payload is 128 << pcie_payload_log2 bytes */
    uint64_t pcie_overhead_bytes;
    double pcie_upkeep_percent, pcie_flight_ns;

    uint64_t card_seed;
    double card_link_down_chance, card_link_down_us;
    double card_stall_chance, card_stall_us;
    double card_reset_chance;
};

extern const struct value_spec card_settings_table[];
