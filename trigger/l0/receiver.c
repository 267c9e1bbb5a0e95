#include "trigger/l0/datapath_state.h"

#include <string.h>

/* Short enough that boards on different ports stay well within lag_frames of each other. */
enum { BURST = 16 };

/* The transmitter sends it, as one thread does all the sending. */
static void answer_arp(struct receiver *receiver, struct port *port, const struct port_packet *packet)
{
    struct arp_reply *reply = queue_reserve(&receiver->arp_replies);
    if (!reply || !packet->bytes)
        return;
    struct udp_endpoint self = {.ip = receiver->intake.ip};
    memcpy(self.mac, port_mac(port), MAC_BYTES);
    reply->port = port;
    reply->length = MIN(packet->length, ARP_FRAME_BYTES);
    memcpy(reply->bytes, packet->bytes, reply->length);
    if (arp_answer(reply->bytes, reply->length, &self))
        queue_push(&receiver->arp_replies, sizeof(*reply));
}

static bool receive_burst(struct receiver *receiver, struct port *port)
{
    struct port_packet packets[BURST];
    unsigned count = port_receive(port, receiver->queue, packets, BURST);
    int64_t now_ns = count ? clock_ns() : 0;
    struct tap *taps = receiver->datapath->config.taps;
    for (unsigned i = 0; i < count; i++) {
        if (taps) /* first, so that no answer overtakes it */
            tap_packet(&taps[receiver->queue], now_ns, packets[i].bytes, packets[i].length);
        struct udp_datagram datagram;
        if (!intake_packet(&receiver->intake, packets[i].bytes, packets[i].length, now_ns, &datagram)) {
            answer_arp(receiver, port, &packets[i]);
            continue;
        }
        if (!atomic_load_explicit(&receiver->knows_sender, memory_order_relaxed)) {
            receiver->sender = datagram.from;
            receiver->knows_sender = true;
        }
        intake_poll(&receiver->intake, now_ns);
    }
    port_free(packets, count);
    return count;
}

bool receiver_poll(void *state)
{
    struct receiver *receiver = state;
    const struct datapath *datapath = receiver->datapath;
    if (atomic_load_explicit(&datapath->draining, memory_order_relaxed)) {
        intake_flush(&receiver->intake, clock_ns());
        receiver->stopped = true;
        return false;
    }

    bool received = false;
    for (size_t i = 0; i < datapath->config.port_count; i++)
        received |= receive_burst(receiver, datapath->config.ports[i]);
    return received || intake_poll(&receiver->intake, clock_ns());
}
