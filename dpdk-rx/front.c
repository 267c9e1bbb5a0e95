#include "dpdk-rx/front.h"

#include <string.h>

enum { ARP_FRAME_BYTES = 64 };

struct arp_reply {
    struct port *port;
    size_t length;
    uint8_t bytes[ARP_FRAME_BYTES];
};

void front_open(struct front *front)
{
    queue_open(&front->arp_replies, 1 << 13, sizeof(struct arp_reply));
}

void front_close(struct front *front)
{
    queue_close(&front->arp_replies);
}

void front_note_arp(struct front *front, struct port *port, const struct port_packet *packet)
{
    struct arp_reply *reply = queue_reserve(&front->arp_replies);
    if (!reply || !packet->bytes)
        return;
    struct udp_endpoint self = {.ip = front->ip};
    memcpy(self.mac, port_mac(port), MAC_BYTES);
    reply->port = port;
    reply->length = MIN(packet->length, ARP_FRAME_BYTES);
    memcpy(reply->bytes, packet->bytes, reply->length);
    if (arp_answer(reply->bytes, reply->length, &self))
        queue_push(&front->arp_replies, sizeof(*reply));
}

void front_note_vlan(struct front *front, size_t port, const struct port_packet *packet)
{
    if ((front->knows_vlan[port] = packet->bytes))
        port_set_vlan(front->ports[port], vlan_tags_of(packet->bytes, packet->length));
}

void front_send_replies(struct front *front, unsigned transmit_queue)
{
    for (size_t i = 0; i < front->port_count; i++)
        port_announce_if_wanted(front->ports[i], transmit_queue);
    /* If the port does not take one, the peer will repeat its request. */
    for (struct arp_reply *reply; (reply = queue_peek(&front->arp_replies, NULL));
         queue_pop(&front->arp_replies))
        port_send_copy(reply->port, transmit_queue, reply->bytes, reply->length);
}
