#include "trigger/l0/datapath_state.h"

#include <string.h>

/* Short enough that boards on different ports stay well within lag_frames of each other. */
enum { PACKETS_A_POLL = 16 };

static inline void note_sender(struct receiver *receiver, const struct udp_datagram *datagram,
                               const uint8_t *bytes, size_t length)
{
    if (!atomic_load_explicit(&receiver->knows_sender, memory_order_relaxed)) {
        receiver->sender = datagram->from;
        receiver->sender_vlan = vlan_tags_of(bytes, length);
        receiver->knows_sender = true;
    }
}

static inline bool take_packet(void *state, const uint8_t *bytes, size_t length, int64_t now_ns)
{
    struct receiver *receiver = state;
    struct udp_datagram datagram;
    if (!intake_packet(&receiver->intake, bytes, length, now_ns, &datagram))
        return false;
    note_sender(receiver, &datagram, bytes, length);
    intake_poll(&receiver->intake, now_ns);
    return true;
}

static inline bool take_raw_packet(void *state, const uint8_t *bytes, size_t length, int64_t now_ns)
{
    struct receiver *receiver = state;
    struct udp_datagram datagram;
    if (!slicer_packet(receiver->slicer, bytes, length, now_ns, &datagram))
        return false;
    note_sender(receiver, &datagram, bytes, length);
    return true;
}

bool receiver_poll(void *state)
{
    struct receiver *receiver = state;
    const struct datapath *datapath = receiver->datapath;
    struct card *card = datapath->config.card;
    bool is_over =
        card ? card_is_drained(card) : atomic_load_explicit(&datapath->draining, memory_order_relaxed);
    if (card && slicer_poll_card(receiver->slicer, card_datagrams(card)))
        return true;
    if (is_over) {
        if (receiver->slicer)
            slicer_flush(receiver->slicer, clock_ns());
        else
            intake_flush(&receiver->intake, clock_ns());
        receiver->stopped = true;
        return false;
    }
    if (receiver->slicer) {
        int64_t now_ns = clock_ns(); /* before the poll, as the thread may be held up after it */
        if (front_poll(&receiver->front, PACKETS_A_POLL, take_raw_packet, receiver))
            return true;
        slicer_idle(receiver->slicer, now_ns);
        return false;
    }
    return front_poll(&receiver->front, PACKETS_A_POLL, take_packet, receiver) ||
           intake_poll(&receiver->intake, clock_ns());
}

bool framer_poll(void *state)
{
    struct datapath *datapath = state;
    bool stopped = atomic_load_explicit(&datapath->draining, memory_order_relaxed);
    for (unsigned queue = 0; queue < datapath->queues && stopped; queue++)
        stopped = datapath->receiver[queue].stopped;
    if (stopped)
        raw_path_flush(datapath->raw);
    bool worked = raw_path_poll(datapath->raw, clock_ns());
    /* A GPU that has failed finishes no job, so its frames are left to their deadlines. */
    if (stopped && !worked && (!raw_path_is_building(datapath->raw) || datapath->builder_has_failed))
        datapath->has_framed_all = true;
    return worked;
}
