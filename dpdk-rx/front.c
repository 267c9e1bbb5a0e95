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

void front_send_replies(struct front *front, unsigned transmit_queue)
{
    struct port_packet packet;
    for (struct arp_reply *reply; (reply = queue_peek(&front->arp_replies, NULL));
         queue_pop(&front->arp_replies)) {
        if (!port_allocate(reply->port, &packet))
            return;
        memcpy(packet.bytes, reply->bytes, packet.length = reply->length);
        if (!port_send(reply->port, transmit_queue, &packet, 1))
            port_free(&packet, 1); /* the peer will repeat its request */
    }
}
