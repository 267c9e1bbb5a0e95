/* The card's way out: MTPs from the host's transmit ring, and ARP replies. */
#include "fpga-sim/card/nic_state.h"

#include <string.h>

struct udp_endpoint nic_self(const struct nic *nic)
{
    struct udp_endpoint self = {.ip = nic->registers->setup.ip, .port = nic->registers->setup.l0tp_port};
    memcpy(self.mac, nic->config.mac, MAC_BYTES);
    return self;
}

/* Where the setup leaves the L0TP's IP or MAC address at zero, that of the first sound packet's sender is
 * used. False if that is needed and no such packet has come. */
static bool find_l0tp(const struct nic *nic, struct udp_endpoint *l0tp)
{
    const struct card_setup *setup = &nic->registers->setup;
    bool has_mac = memcmp(setup->l0tp_mac, (uint8_t[MAC_BYTES]){0}, MAC_BYTES) != 0;
    if (!(has_mac && setup->l0tp_ip) && !nic->knows_sender)
        return false;
    l0tp->ip = setup->l0tp_ip ? setup->l0tp_ip : nic->sender.ip;
    l0tp->port = setup->l0tp_port;
    memcpy(l0tp->mac, has_mac ? setup->l0tp_mac : nic->sender.mac, MAC_BYTES);
    return true;
}

static size_t fetch_mtp(struct nic *nic, uint8_t *frame)
{
    struct card_transmit_ring *transmit = nic->sending_from = nic->transmit;
    if (!transmit)
        return 0;
    uint64_t head = transmit->head;
    if ((int64_t)(nic->registers->transmit_tail - head) <= 0) /* a new card's tail is 0 until the next MTP */
        return 0;
    const struct card_transmit_slot *slot = &transmit->slot[head % CARD_TRANSMIT_SLOTS];
    size_t length = slot->length;
    struct udp_endpoint self = nic_self(nic), l0tp;
    if (length > MTP_BYTES_MAX || !find_l0tp(nic, &l0tp)) {
        nic_transmitted(nic, false);
        return 0;
    }
    memcpy(frame + UDP_FRAME_HEADER_BYTES, slot->payload, length);
    return udp_wrap(frame, &self, &l0tp, length);
}

size_t nic_transmit(struct nic *nic, int64_t now_ns, uint8_t frame[NIC_FRAME_BYTES_MAX], int64_t *due_ns)
{
    size_t length;
    double duration_ns = 0;
    const uint8_t *reply = queue_peek(&nic->arp_replies, &length);
    if (reply) {
        memcpy(frame, reply, length);
        queue_pop(&nic->arp_replies);
        nic->sending_from = NULL;
    } else if ((length = fetch_mtp(nic, frame))) {
        /* The doorbell, the request to read, and the data. */
        duration_ns = 3 * nic->config.settings->pcie_flight_ns + length * nic->timing.pcie_byte_ns;
    }
    *due_ns = now_ns + (int64_t)((duration_ns + nic_wire_ns(&nic->timing, length)) / nic->config.speed);
    return length;
}

void nic_transmitted(struct nic *nic, bool sent)
{
    struct card_counters *counters = &nic->registers->counters;
    if (!nic->sending_from)
        return;
    counter_add(sent ? &counters->mtps_sent : &counters->mtps_unsent, 1);
    nic->sending_from->head++;
}
