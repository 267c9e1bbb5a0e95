/* What each part of the card takes, from the settings. docs/card.md gives the same rules. */
#pragma once

#include "fpga-sim/settings/models.h"

enum {
    ETHERNET_FRAME_BYTES_MIN = 60,
    ETHERNET_EXTRA_BYTES = 4 + 8 + 12, /* checksum, preamble and the gap after a frame */
    PACKET_CYCLES = 8,                 /* to parse the headers and find the frame's buffer */
    EVENT_CYCLES = 2,                  /* to find the earliest cluster */
    MERGE_DEPTH_CYCLES = 32,           /* until a frame's first word reaches the DMA engine */
};

struct nic_timing {
    double wire_byte_ns, cycle_ns, pcie_byte_ns;
    size_t pcie_payload_bytes;
};

static inline struct nic_timing nic_timing_of(const struct card_settings *settings)
{
    /* A PCIe lane's bits a nanosecond, after its line code: 8b/10b, and from the third generation
     * 128b/130b. */
    const double pcie_lane_gbps[] = {2.5 * 0.8, 5 * 0.8, 8 * 128 / 130.0, 16 * 128 / 130.0, 32 * 128 / 130.0};
    double pcie_gbps = pcie_lane_gbps[settings->pcie_generation - 1] * (1 << settings->pcie_lanes_log2) *
                       (1 - settings->pcie_upkeep_percent / 100);
    return (struct nic_timing){
        .wire_byte_ns = settings->link_gbps == LINK_10_GBE ? 0.8 : 8,
        .cycle_ns = 1000 / settings->clock_mhz,
        .pcie_byte_ns = 8 / pcie_gbps,
        .pcie_payload_bytes = 128U << settings->pcie_payload_log2,
    };
}

static inline double nic_wire_ns(const struct nic_timing *timing, size_t frame_bytes)
{
    return (MAX(frame_bytes, ETHERNET_FRAME_BYTES_MIN) + ETHERNET_EXTRA_BYTES) * timing->wire_byte_ns;
}
