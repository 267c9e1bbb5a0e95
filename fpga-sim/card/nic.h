/* The model of the smart network card, after docs/card.md. It knows nothing of ports, and every call takes
 * the host's clock as an argument, so the same calls give the same results. */
#pragma once

#include "common/base/shared_memory.h"
#include "fpga-sim/card/report.h"

struct nic_config {
    const struct card_settings *settings;
    uint8_t mac[MAC_BYTES];
    double speed;     /* below 1 slows the whole card */
    int64_t epoch_ns; /* no later than any other time */
    /* Set for real time: each packet is then held until the model lets it pass. */
    int64_t (*clock_ns)(void);
    enum input input; /* tells which board a packet is from, and so which cable */
};

struct nic;

int nic_open(struct nic **opened, const struct nic_config *config);
void nic_close(struct nic *nic);

/* Holds a struct card_registers. */
const struct shared_memory *nic_registers(const struct nic *nic);

/* Resets the card, and gives it `memory` at SLOT_MEMORY_ADDRESS; NULL for none. None of the card's three
 * parts, below, may be running. */
void nic_plug(struct nic *nic, const struct shared_memory *memory);

/* The card's three parts, each for one thread. None blocks, and only a start after a reset allocates. */

/* An Ethernet frame is ready to go down its board's link. `bytes` is NULL for one that is too long. */
void nic_receive(struct nic *nic, const uint8_t *bytes, size_t length, int64_t now_ns);

/* Follows the control register, and moves a few packets through the pipeline. False if it had no work. */
bool nic_step(struct nic *nic, int64_t now_ns);

enum { NIC_FRAME_BYTES_MAX = UDP_FRAME_HEADER_BYTES + MTP_BYTES_MAX };

/* Writes the next Ethernet frame to send, and when it will have left; returns its length, or 0 for none.
 * nic_transmitted() must follow each. */
size_t nic_transmit(struct nic *nic, int64_t now_ns, uint8_t frame[NIC_FRAME_BYTES_MAX], int64_t *due_ns);
void nic_transmitted(struct nic *nic, bool sent);

/* Loads are shares of `duration_ns` of model time. None of the three parts may be running. */
void nic_report(const struct nic *nic, double duration_ns, struct nic_report *report);
