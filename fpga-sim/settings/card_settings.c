#include "fpga-sim/settings/card_settings.h"

#define AT(field) offsetof(struct card_settings, field)

const struct value_spec card_settings_table[] = {
    {"card", VALUE_TEXT, AT(card), "NAME", "card0", "by which the trigger finds the card's model", 0, 0},

    {"links", VALUE_COUNT, AT(links), "N", "4", "Ethernet links into the card", 1, CARD_LINKS_MAX},
    {"link_gbps", VALUE_CHOICE, AT(link_gbps), "1|10", "10", "line rate of each", 0, 0},
    {"board_buffer_kb", VALUE_COUNT, AT(board_buffer_kb), "KIB", "1024", "what may wait for a busy link", 10,
     CARD_BUFFER_KB_MAX},
    {"fifo_kb", VALUE_COUNT, AT(fifo_kb), "KIB", "256", "each link's FIFO in the card", 10,
     CARD_BUFFER_KB_MAX},
    {"clock_mhz", VALUE_NUMBER, AT(clock_mhz), "MHZ", "250", "the pipeline's clock", 10, 1000},
    {"word_bytes", VALUE_COUNT, AT(word_bytes), "BYTES", "32", "what the pipeline moves in a cycle", 4, 128},

    {"pcie_generation", VALUE_COUNT, AT(pcie_generation), "N", "2", "from 1 to 5", 1, 5},
    {"pcie_lanes", VALUE_CHOICE, AT(pcie_lanes_log2), "1|2|4|8|16", "8", "width of the PCIe link", 0, 0},
    {"pcie_payload", VALUE_CHOICE, AT(pcie_payload_log2), "128|256|512|1024", "256",
     "most bytes in one PCIe packet", 0, 0},
    {"pcie_overhead_bytes", VALUE_COUNT, AT(pcie_overhead_bytes), "BYTES", "24",
     "header, checksum and framing of each", 0, 64},
    {"pcie_upkeep_percent", VALUE_NUMBER, AT(pcie_upkeep_percent), "X", "5",
     "of the link, for acknowledgements and flow control", 0, 50},
    {"pcie_flight_ns", VALUE_NUMBER, AT(pcie_flight_ns), "NS", "400", "from the card to host memory", 0, 1e5},

    {"card_seed", VALUE_COUNT, AT(card_seed), "N", "1", "the same seed gives the same faults", 0, 1e15},
    {"card_link_down_chance", VALUE_NUMBER, AT(card_link_down_chance), "P", NULL,
     "that a link goes down, at each packet", 0, 1},
    {"card_link_down_us", VALUE_NUMBER, AT(card_link_down_us), "US", "1000", "for so long", 0.001, 1e9},
    {"card_stall_chance", VALUE_NUMBER, AT(card_stall_chance), "P", NULL, "that DMA stalls, after each frame",
     0, 1},
    {"card_stall_us", VALUE_NUMBER, AT(card_stall_us), "US", "100", "for so long", 0.001, 1e6},
    {"card_reset_chance", VALUE_NUMBER, AT(card_reset_chance), "P", NULL,
     "that the card resets itself, after each frame", 0, 1},
    {0},
};
