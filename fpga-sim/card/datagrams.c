/* For raw hits the card only ends UDP, and puts each datagram where the GPU can read it. */
#include "fpga-sim/card/nic_state.h"

#include <string.h>

static void count(struct nic *nic, enum packet_fate fate, uint64_t packets)
{
    counter_add(&nic->registers->counters.intake.packets_in, packets);
    counter_add(&nic->registers->counters.intake.packets[fate], packets);
}

static enum packet_fate write_datagram(struct card_datagrams *ring, const struct udp_datagram *datagram)
{
    const uint64_t written = ring->written, taken = ring->taken;
    const struct card_datagram *last = &ring->datagram[(written - 1) % CARD_DATAGRAMS];
    const uint64_t place =
        payload_place(roundup(last->place + last->length, CACHE_LINE_BYTES), datagram->length);
    if (written - taken == CARD_DATAGRAMS ||
        (written > taken && place - ring->datagram[taken % CARD_DATAGRAMS].place > PAYLOADS_UNSEEN_BYTES))
        return PACKET_OVERFULL;
    memcpy(ring->payloads + place % RAW_PAYLOAD_BYTES, datagram->payload, datagram->length);
    ring->datagram[written % CARD_DATAGRAMS] =
        (struct card_datagram){place, datagram->length, datagram->to.port};
    ring->written = written + 1;
    return PACKET_USED;
}

bool nic_pass_datagram(struct nic *nic, const uint8_t *bytes, size_t length, struct udp_datagram *datagram)
{
    enum packet_fate fate =
        reassembly_unwrap(&nic->reassembly, bytes, length, nic->registers->setup.ip, datagram);
    if (fate == PACKET_USED)
        fate = (uint16_t)(datagram->to.port - nic->registers->setup.udp_port) < QUEUES_MAX
                   ? write_datagram(nic->datagrams, datagram)
                   : PACKET_FOREIGN;
    count(nic, fate, fate == PACKET_FRAGMENT ? reassembly_take_lost(&nic->reassembly, false) : 1);
    return fate == PACKET_USED;
}

void nic_close_datagrams(struct nic *nic)
{
    count(nic, PACKET_FRAGMENT, reassembly_take_lost(&nic->reassembly, true));
    fragments_release(&nic->reassembly.fragments);
    nic->reassembly = (struct reassembly){0};
    nic->datagrams = NULL;
}
