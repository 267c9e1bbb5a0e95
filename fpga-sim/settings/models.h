/* The models' sections of the settings file. */
#pragma once

#include "common/settings/settings.h"
#include "formats/wire/card_registers.h"

/* The rings' parametric mix, decays of kaons, or collisions of heavy ions. */
enum beam_kind { BEAM_RINGS, BEAM_KAONS, BEAM_CROWD };

/* As a setting, DECAY_NONE forces none: the beam is the natural mix. */
#define DECAY_NAMES "mix|pinunu|munu|pipi0|pipipi|pipi0pi0|pi0enu|pi0munu|halo"
enum decay_channel {
    DECAY_NONE,
    DECAY_PI_NU_NU,
    DECAY_MU_NU,
    DECAY_PI_PI0,
    DECAY_PI_PI_PI,
    DECAY_PI_PI0_PI0,
    DECAY_PI0_E_NU,
    DECAY_PI0_MU_NU,
    DECAY_HALO, /* no decay: a muon that comes with the beam */
    DECAY_FILE, /* a user's own, which no setting names */
    DECAY_CHANNELS,
};

/* [kaons]: the simulated beam. */
struct kaon_settings {
    enum beam_kind beam;
    enum decay_channel decay;
    double forced_share, halo_share;
    double beam_spread, beam_divergence_mrad;
    bool decay_in_flight;
    double crowd_rings;
};

static inline bool beam_has_kaons(const struct kaon_settings *settings)
{
    return settings->beam == BEAM_KAONS || settings->decay;
}

enum { CARD_BUFFER_KB_MAX = 1024 };

/* [card]: the smart network card and its model. */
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

enum { BOARD_OFFSET_MAX_NS = 500, RAW_OFFSET_MAX_NS = 100000 }; /* the second is for raw hits */

/* The sources that make primitives of their own: the boards' hit count, the muon veto and the calorimeter. */
enum side_source { SIDE_CLASSIC, SIDE_MUV3, SIDE_LKR, SIDE_SOURCES };

/* [boards]: how the modelled detector and its boards differ from the geometry. */
struct board_settings {
    double board_link_gbps; /* 0 for no limit */
    uint64_t board_buffer_bytes;
    struct value_numbers board_offsets_ns;
    double channel_offsets_ns;
    struct value_numbers dead_channels, hot_channels;
    double hot_share;
    struct value_numbers spot_offsets_mm;
    double dark_hz, dead_time_ns, width_spread_ns, true_slew_a_width,
        fine_spread; /* of raw hits, as the next */
    uint64_t first_frame;
    uint64_t classic_hits;
    struct side_settings {
        double offset_ns;
        uint64_t delay_frames;
    } side[SIDE_SOURCES];
};

/* [faults]: what goes wrong on the boards' links. A share is of the packets. A loss run, whose keys are
 * burst_share and burst_packets, is packets lost in a row. */
struct fault_settings {
    uint64_t fault_seed;
    double loss_share, loss_run_share, flip_share, duplicate_share, reorder_share;
    uint64_t loss_run_packets, reorder_frames;
    uint64_t down_board, down_from_frame, down_frames;
};

struct __attribute__((may_alias)) model_settings {
    struct kaon_settings kaons;
    struct card_settings card;
    struct board_settings boards;
    struct fault_settings faults;
};

/* Every section of the file, at its defaults. */
void settings_default(struct settings *settings);

/* As with strchr(), the result is writable only if the argument is. */
static inline struct model_settings *models_of(const struct settings *whole)
{
    return (struct model_settings *)whole->model_storage;
}
