#include "trigger/l0/datapath_state.h"

#include <string.h>

/* Short enough that boards on different ports stay well within lag_frames of each other. */
enum { PACKETS_A_POLL = 16 };

static inline bool take_packet(void *state, const uint8_t *bytes, size_t length, int64_t now_ns)
{
    struct receiver *receiver = state;
    struct udp_datagram datagram;
    if (!intake_packet(&receiver->intake, bytes, length, now_ns, &datagram))
        return false;
    if (!atomic_load_explicit(&receiver->knows_sender, memory_order_relaxed)) {
        receiver->sender = datagram.from;
        receiver->knows_sender = true;
    }
    intake_poll(&receiver->intake, now_ns);
    return true;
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

    return front_poll(&receiver->front, PACKETS_A_POLL, take_packet, receiver) ||
           intake_poll(&receiver->intake, clock_ns());
}
