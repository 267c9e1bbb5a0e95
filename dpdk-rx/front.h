/* The receive loop of one queue, at either level: it polls the ports, answers ARP, and announces the ports.
 * Never blocks. */
#pragma once

#include "common/base/clock.h"
#include "dpdk-rx/port.h"
#include "dpdk-rx/tap.h"

struct front {
    struct port *const *ports; /* open by the first poll */
    size_t port_count;
    unsigned queue;
    uint32_t ip;
    struct tap *tap; /* may be NULL */
    struct queue arp_replies;
    bool knows_vlan[VALUE_LIST_MAX]; /* by port */
};

/* For a front whose other members are set. */
void front_open(struct front *front);
void front_close(struct front *front);

/* Queues the reply, if the packet asks for our address. */
void front_note_arp(struct front *front, struct port *port, const struct port_packet *packet);

/* The port then announces itself on the VLAN of this packet, its first of use. */
void front_note_vlan(struct front *front, size_t port, const struct port_packet *packet);

/* For the thread that owns that transmit queue, which need not be the one that polls. */
void front_send_replies(struct front *front, unsigned transmit_queue);

/* Takes an Ethernet frame, or NULL for one that is too long. False for one that it has no use for. */
typedef bool front_taker(void *context, const uint8_t *frame, size_t length, int64_t now_ns);

/* Gives `take` at most `most` packets of each port; false if there were none. Inline, so that `take` is too.
 */
static inline bool front_poll(struct front *front, unsigned most, front_taker *take, void *context)
{
    bool received = false;
    for (struct port *const *port = front->ports; port < front->ports + front->port_count; port++) {
        struct port_packet packets[PORT_PACKETS_MAX];
        unsigned count = port_receive(*port, front->queue, packets, most);
        int64_t now_ns = count ? clock_ns() : 0;
        for (const struct port_packet *packet = packets; packet < packets + count; packet++) {
            if (front->tap) /* first, so that no answer overtakes it */
                tap_packet(front->tap, now_ns, packet->bytes, packet->length);
            if (!take(context, packet->bytes, packet->length, now_ns))
                front_note_arp(front, *port, packet);
            else if (!front->knows_vlan[port - front->ports])
                front_note_vlan(front, port - front->ports, packet);
        }
        port_free(packets, count);
        received |= count > 0;
    }
    return received;
}
