/* What the parts of the card's model share. Times of type double are the model's own. */
#pragma once

#include "common/base/queue.h"
#include "common/base/random.h"
#include "formats/wire/reassembly.h"
#include "fpga-sim/boards/link_timing.h"
#include "fpga-sim/card/nic.h"
#include "trigger/l0/events/intake.h"

/* From the wire to the pipeline. */
struct nic_packet {
    double offered_ns, landed_ns; /* when its board had it ready; when the card had all of it */
    size_t length;
    uint8_t bytes[]; /* none if it is too long */
};

struct nic_wire {
    alignas(CACHE_LINE_BYTES) double free_ns, busy_ns, down_until_ns;
    struct random random;
    struct queue packets;
};

/* A packet's stay in a FIFO. */
struct nic_stay {
    double until_ns;
    size_t bytes;
};

struct nic_fifo {
    const struct nic_packet *next; /* the oldest of its wire's packets, once seen */
    struct queue stays;
    size_t bytes;
};

/* A stage that does one thing at a time. */
struct nic_stage {
    double free_ns, busy_ns;
};

enum { NIC_ARP_BYTES = 64 };

struct nic {
    struct nic_config config;
    struct nic_timing timing;
    struct shared_memory registers_map;
    struct card_registers *registers;
    const struct shared_memory *memory;

    struct nic_wire wire[CARD_LINKS_MAX];

    alignas(CACHE_LINE_BYTES) struct nic_fifo fifo[CARD_LINKS_MAX];
    struct nic_stage unpack, merge, dma;
    double dma_started_ns;
    struct random random;
    struct board_map map;
    struct intake intake; /* while the card is running, either this has an assembler or the next is set */
    struct card_datagrams *datagrams;
    struct reassembly reassembly;
    struct histogram latency[LATENCY_COUNT];

    /* From the pipeline to the transmitter. */
    alignas(CACHE_LINE_BYTES) struct card_transmit_ring *_Atomic transmit; /* NULL while it may not send */
    atomic_bool knows_sender;
    struct udp_endpoint sender; /* of the first sound packet */
    struct queue arp_replies;

    alignas(CACHE_LINE_BYTES) struct card_transmit_ring *sending_from; /* NULL for an ARP reply */
};

static inline bool nic_is_running(const struct nic *nic)
{
    return nic->intake.assembler || nic->datagrams;
}

static inline double nic_model_ns(const struct nic *nic, int64_t host_ns)
{
    return (host_ns - nic->config.epoch_ns) * nic->config.speed;
}

static inline int64_t nic_host_ns(const struct nic *nic, double model_ns)
{
    return nic->config.epoch_ns + (int64_t)(model_ns / nic->config.speed);
}

static inline bool nic_fault_strikes(struct random *random, double chance)
{
    return chance && random_unit(random) < chance;
}

/* The card's own addresses. */
struct udp_endpoint nic_self(const struct nic *nic);

/* control.c */
void nic_follow_control(struct nic *nic, int64_t now_ns);
void nic_stop(struct nic *nic, enum card_state state, enum card_error error);

/* datagrams.c; the first is as intake_packet() */
bool nic_pass_datagram(struct nic *nic, const uint8_t *bytes, size_t length, struct udp_datagram *datagram);
void nic_close_datagrams(struct nic *nic);

/* pipeline.c */
void nic_drop_held(struct nic *nic);             /* empties the FIFOs */
void nic_flush(struct nic *nic, int64_t now_ns); /* writes out the frames that wait for more packets */
void nic_publish_counts(struct nic *nic);        /* copies the intake's counters to the registers */
