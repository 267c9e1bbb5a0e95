/* What the card's model did, for people and for programs. */
#pragma once

#include "common/base/histogram.h"
#include "formats/wire/card_registers.h"

#include <stdio.h>

/* The last is the host's thread that runs the model's pipeline. */
#define NIC_PART_NAMES "link|unpack|merge|pcie|cpu"
enum nic_part { PART_LINK, PART_UNPACK, PART_MERGE, PART_PCIE, PART_CPU, PART_COUNT };

/* The first three follow the packet that completes a frame, and the next two that frame. "behind" is how long
 * after its modelled time the frame was really written. */
#define NIC_LATENCY_NAMES "link|fifo|unpack|merge|dma|total|behind"
enum {
    LATENCY_LINK,
    LATENCY_FIFO,
    LATENCY_UNPACK,
    LATENCY_MERGE,
    LATENCY_DMA,
    LATENCY_TOTAL,
    LATENCY_BEHIND,
    LATENCY_COUNT
};

/* It holds no pointers, so that it can pass between processes. */
struct nic_report {
    struct card_registers registers; /* a copy, for its counters */
    bool ran;                        /* if not, all else is zero */
    bool in_real_time;               /* if not, there is no PART_CPU and no LATENCY_BEHIND */
    double rate_hz;                  /* of the beam in virtual time; else 0 */
    double load[PART_COUNT];         /* the share of the time for which each was busy */
    struct histogram latency[LATENCY_COUNT];
};

/* Of the card's own parts, so never PART_CPU. */
enum nic_part nic_busiest_part(const struct nic_report *report);

/* Whether it dropped a packet, or some part had more work than there was time. */
bool nic_is_saturated(const struct nic_report *report);

/* A new object. */
json_t *nic_report_json(const struct nic_report *report);
void nic_report_print(FILE *file, const struct nic_report *report);
