#include "fpga-sim/settings/models.h"

static_assert(sizeof(struct model_settings) <= SETTINGS_MODEL_BYTES, "struct settings carries them");

#define KAONS(field) offsetof(struct kaon_settings, field)
#define CARD(field) offsetof(struct card_settings, field)
#define BOARDS(field) offsetof(struct board_settings, field)
#define FAULTS(field) offsetof(struct fault_settings, field)

static const struct value_spec kaon_table[] = {
    {"beam", VALUE_CHOICE, KAONS(beam), "rings|kaons|crowd", "rings",
     "what is simulated: a mix of rings, kaon decays, or a collision's crowd of rings", 0, 0},
    {"decay", VALUE_CHOICE, KAONS(decay), DECAY_NAMES, "mix",
     "forces this channel, and with it the kaon beam", 0, 0},
    {"forced_share", VALUE_NUMBER, KAONS(forced_share), "SHARE", "1",
     "of the particles; the others are the mix", 0, 1},
    {"halo_share", VALUE_NUMBER, KAONS(halo_share), "SHARE", "0.3", "of the mix that is halo muons", 0, 1},
    {"beam_spread", VALUE_NUMBER, KAONS(beam_spread), "SHARE", "0.01", "rms of the kaons' momentum", 0, 0.1},
    {"beam_divergence_mrad", VALUE_NUMBER, KAONS(beam_divergence_mrad), "MRAD", "0.1",
     "rms of their slope, in x and in y", 0, 10},
    {"decay_in_flight", VALUE_SWITCH, KAONS(decay_in_flight), NULL, "yes",
     "pions and muons decay on their way through the detectors", 0, 0},
    {"crowd_rings", VALUE_NUMBER, KAONS(crowd_rings), "N", "45",
     "mean in a crowd, whose strays are [finder]'s stray_hits", 0.1, 400},
    {0},
};

static const struct value_spec card_table[] = {
    {"card", VALUE_TEXT, CARD(card), "NAME", "card0", "by which the trigger finds the card's model", 0, 0},

    {"links", VALUE_COUNT, CARD(links), "N", "4", "Ethernet links into the card", 1, CARD_LINKS_MAX},
    {"link_gbps", VALUE_CHOICE, CARD(link_gbps), "1|10", "10", "line rate of each", 0, 0},
    {"board_buffer_kb", VALUE_COUNT, CARD(board_buffer_kb), "KIB", "1024", "what may wait for a busy link",
     10, CARD_BUFFER_KB_MAX},
    {"fifo_kb", VALUE_COUNT, CARD(fifo_kb), "KIB", "256", "each link's FIFO in the card", 10,
     CARD_BUFFER_KB_MAX},
    {"clock_mhz", VALUE_NUMBER, CARD(clock_mhz), "MHZ", "250", "the pipeline's clock", 10, 1000},
    {"word_bytes", VALUE_COUNT, CARD(word_bytes), "BYTES", "32", "what the pipeline moves in a cycle", 4,
     128},

    {"pcie_generation", VALUE_COUNT, CARD(pcie_generation), "N", "2", "from 1 to 5", 1, 5},
    {"pcie_lanes", VALUE_CHOICE, CARD(pcie_lanes_log2), "1|2|4|8|16", "8", "width of the PCIe link", 0, 0},
    {"pcie_payload", VALUE_CHOICE, CARD(pcie_payload_log2), "128|256|512|1024", "256",
     "most bytes in one PCIe packet", 0, 0},
    {"pcie_overhead_bytes", VALUE_COUNT, CARD(pcie_overhead_bytes), "BYTES", "24",
     "header, checksum and framing of each", 0, 64},
    {"pcie_upkeep_percent", VALUE_NUMBER, CARD(pcie_upkeep_percent), "X", "5",
     "of the link, for acknowledgements and flow control", 0, 50},
    {"pcie_flight_ns", VALUE_NUMBER, CARD(pcie_flight_ns), "NS", "400", "from the card to host memory", 0,
     1e5},

    {"card_seed", VALUE_COUNT, CARD(card_seed), "N", "1", "the same seed gives the same faults", 0, 1e15},
    {"card_link_down_chance", VALUE_NUMBER, CARD(card_link_down_chance), "P", NULL,
     "that a link goes down, at each packet", 0, 1},
    {"card_link_down_us", VALUE_NUMBER, CARD(card_link_down_us), "US", "1000", "for so long", 0.001, 1e9},
    {"card_stall_chance", VALUE_NUMBER, CARD(card_stall_chance), "P", NULL,
     "that DMA stalls, after each frame", 0, 1},
    {"card_stall_us", VALUE_NUMBER, CARD(card_stall_us), "US", "100", "for so long", 0.001, 1e6},
    {"card_reset_chance", VALUE_NUMBER, CARD(card_reset_chance), "P", NULL,
     "that the card resets itself, after each frame", 0, 1},
    {0},
};

// clang-format off
#define SIDE_ROWS(name, source) \
    {name "_offset_ns", VALUE_NUMBER, BOARDS(side[source].offset_ns), "NS", "0", \
     "how late its primitives are stamped", -L0TP_OFFSET_MAX_NS, L0TP_OFFSET_MAX_NS}, \
    {name "_delay_frames", VALUE_COUNT, BOARDS(side[source].delay_frames), "N", "0", \
     "empty packets that lead its spill", 0, L0TP_SKIP_MAX}
// clang-format on

static const struct value_spec board_table[] = {
    {"board_link_gbps", VALUE_NUMBER, BOARDS(board_link_gbps), "GBPS", "0",
     "each board's link; 0 for no limit", 0, 400},
    {"board_buffer_bytes", VALUE_COUNT, BOARDS(board_buffer_bytes), "BYTES", "16384",
     "what can wait for that link", 1500, 1e6},
    {"board_offsets_ns", VALUE_NUMBERS, BOARDS(board_offsets_ns), "LIST", NULL,
     "how late each board's clock stamps", 0, RAW_OFFSET_MAX_NS},
    {"channel_offsets_ns", VALUE_NUMBER, BOARDS(channel_offsets_ns), "NS", "0",
     "each channel is early or late by up to this", 0, 4},
    {"dead_channels", VALUE_COUNTS, BOARDS(dead_channels), "LIST", NULL, "these never fire", 0,
     CHANNELS_MAX - 1},
    {"hot_channels", VALUE_COUNTS, BOARDS(hot_channels), "LIST", NULL, "these fire without light", 0,
     CHANNELS_MAX - 1},
    {"hot_share", VALUE_NUMBER, BOARDS(hot_share), "SHARE", "0.2", "in this share of the events", 0, 1},
    {"spot_offsets_mm", VALUE_NUMBERS, BOARDS(spot_offsets_mm), "LIST", NULL,
     "x and y by which disk 0 is really displaced, then disk 1", -100, 100},
    {"dark_hz", VALUE_RATE, BOARDS(dark_hz), "RATE", "0", "raw hits: dark counts of each channel", 0, 1e6},
    {"dead_time_ns", VALUE_NUMBER, BOARDS(dead_time_ns), "NS", "0", "a channel is blind so long after a hit",
     0, 1e4},
    {"width_spread_ns", VALUE_NUMBER, BOARDS(width_spread_ns), "NS", "2",
     "pulses are wider or narrower than width_usual_ns by up to this", 0, 500},
    {"true_slew_a_width", VALUE_NUMBER, BOARDS(true_slew_a_width), "X", "0", "what slew_a_width should be",
     -1, 1},
    {"fine_spread", VALUE_NUMBER, BOARDS(fine_spread), "N", "0",
     "a TRB3 channel's fine counts end up to so far inside the usual ones", 0, 100},
    {"first_frame", VALUE_COUNT, BOARDS(first_frame), "N", "0", "at which the boards' clock starts", 0, 1e10},
    {"classic_hits", VALUE_COUNT, BOARDS(classic_hits), "N", "2", "hits that make a classic primitive", 1,
     255},
    SIDE_ROWS("classic", SIDE_CLASSIC),
    SIDE_ROWS("muv3", SIDE_MUV3),
    SIDE_ROWS("lkr", SIDE_LKR),
    {0},
};

static const struct value_spec fault_table[] = {
    {"fault_seed", VALUE_COUNT, FAULTS(fault_seed), "N", "1",
     "the same seed gives the same faults and channel offsets", 0, 1e15},
    {"loss_share", VALUE_NUMBER, FAULTS(loss_share), "SHARE", "0", "packets lost", 0, 1},
    {"burst_share", VALUE_NUMBER, FAULTS(loss_run_share), "SHARE", "0", "packets that begin a burst of loss",
     0, 1},
    {"burst_packets", VALUE_COUNT, FAULTS(loss_run_packets), "N", "10", "lost in a row on that link", 1, 1e9},
    {"flip_share", VALUE_NUMBER, FAULTS(flip_share), "SHARE", "0", "packets with one bit flipped on the wire",
     0, 1},
    {"duplicate_share", VALUE_NUMBER, FAULTS(duplicate_share), "SHARE", "0", "packets sent twice", 0, 1},
    {"reorder_share", VALUE_NUMBER, FAULTS(reorder_share), "SHARE", "0", "packets held back", 0, 1},
    {"reorder_frames", VALUE_COUNT, FAULTS(reorder_frames), "N", "2", "for so many frames", 1, 1000},
    {"down_board", VALUE_COUNT, FAULTS(down_board), "N", "0", "the board whose link goes down", 0,
     BOARDS_MAX - 1},
    {"down_from_frame", VALUE_COUNT, FAULTS(down_from_frame), "N", "0", "at this frame", 0, UINT32_MAX},
    {"down_frames", VALUE_COUNT, FAULTS(down_frames), "N", "0", "for so many", 0, UINT32_MAX},
    {0},
};

#define AT(section) (offsetof(struct settings, model_storage) + offsetof(struct model_settings, section))

static const struct settings_section sections[] = {
    {"kaons", kaon_table, AT(kaons), NULL},
    {"card", card_table, AT(card), NULL},
    {"boards", board_table, AT(boards), NULL},
    {"faults", fault_table, AT(faults), NULL},
    {0},
};

void settings_default(struct settings *settings)
{
    settings_init(settings, sections);
}
