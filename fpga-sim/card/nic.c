/* The model's set-up and its report. */
#include "common/base/error.h"
#include "fpga-sim/card/nic_state.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* More than a board's buffer and a FIFO can hold together. */
    WIRE_QUEUE_BYTES = 4 * CARD_BUFFER_KB_MAX * 1024,
    /* Enough for a FIFO full of the shortest packets: a struct nic_stay is queued in under half of one. */
    STAY_QUEUE_BYTES = CARD_BUFFER_KB_MAX * 1024 / 2,
};

int nic_open(struct nic **opened, const struct nic_config *config)
{
    struct shared_memory registers;
    int status = shared_memory_open(&registers, "warptrig-registers", sizeof(struct card_registers));
    if (status)
        return status;
    struct nic *nic = *opened = allocate(1, sizeof(*nic));
    nic->config = *config;
    nic->timing = nic_timing_of(config->settings);
    nic->registers_map = registers;
    nic->registers = registers.base;
    nic->registers->identity = CARD_IDENTITY;
    nic->registers->version = CARD_VERSION;
    nic->registers->links = config->settings->links;
    memcpy(nic->registers->mac, config->mac, MAC_BYTES);

    nic->random.state = config->settings->card_seed;
    for (unsigned link = 0; link < config->settings->links; link++) {
        nic->wire[link].random.state = random_bits(&nic->random);
        queue_open(&nic->wire[link].packets, WIRE_QUEUE_BYTES,
                   sizeof(struct nic_packet) + UDP_FRAME_BYTES_MAX);
        queue_open(&nic->fifo[link].stays, STAY_QUEUE_BYTES, sizeof(struct nic_stay));
    }
    queue_open(&nic->arp_replies, 1 << 13, NIC_ARP_BYTES);
    return 0;
}

void nic_close(struct nic *nic)
{
    if (!nic)
        return;
    intake_close(&nic->intake);
    fragments_release(&nic->reassembly.fragments);
    for (unsigned link = 0; link < CARD_LINKS_MAX; link++) {
        queue_close(&nic->wire[link].packets);
        queue_close(&nic->fifo[link].stays);
    }
    queue_close(&nic->arp_replies);
    shared_memory_close(&nic->registers_map);
    free(nic);
}

const struct shared_memory *nic_registers(const struct nic *nic)
{
    return &nic->registers_map;
}

void nic_report(const struct nic *nic, double duration_ns, struct nic_report *report)
{
    double busy_ns[PART_COUNT] = {[PART_UNPACK] = nic->unpack.busy_ns,
                                  [PART_MERGE] = nic->merge.busy_ns,
                                  [PART_PCIE] = nic->dma.busy_ns};
    for (unsigned link = 0; link < CARD_LINKS_MAX; link++)
        busy_ns[PART_LINK] = MAX(busy_ns[PART_LINK], nic->wire[link].busy_ns);
    for (int part = 0; part < PART_COUNT; part++)
        report->load[part] = busy_ns[part] / MAX(duration_ns, 1);
    memcpy(&report->registers, nic->registers, sizeof(report->registers));
    memcpy(report->latency, nic->latency, sizeof(report->latency));
    report->in_real_time = nic->config.clock_ns;
    report->rate_hz = 0;
    report->ran = true;
}
