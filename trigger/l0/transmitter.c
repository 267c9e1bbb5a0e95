#include "trigger/l0/datapath_state.h"

#include <string.h>

enum {
    /* The L0TP counts packets, so a late answer is better than none. Only a dead link is given up on. */
    DEADLINES_BEFORE_GIVING_UP = 20,
    POLLS_BETWEEN_CHORES = 64,
};

/* Fills in what the settings left open. A frame has been built, so some receiver knows a sender. */
static void address_answers(struct datapath *datapath)
{
    static const uint8_t no_mac[MAC_BYTES];
    struct udp_endpoint *l0tp = &datapath->transmitter.l0tp;
    for (unsigned queue = 0; queue < datapath->queues && !datapath->transmitter.addressed; queue++) {
        const struct receiver *receiver = &datapath->receiver[queue];
        if (!receiver->knows_sender)
            continue;
        if (!l0tp->ip)
            l0tp->ip = receiver->sender.ip;
        if (!memcmp(l0tp->mac, no_mac, MAC_BYTES))
            memcpy(l0tp->mac, receiver->sender.mac, MAC_BYTES);
        if (datapath->config.settings->network.l0tp_vlan == L0TP_VLAN_BOARDS)
            datapath->transmitter.vlan = receiver->sender_vlan;
        datapath->transmitter.addressed = true;
    }
}

static void send_answer(struct datapath *datapath, int64_t now_ns, bool first_try)
{
    struct transmitter *transmitter = &datapath->transmitter;
    struct card *card = datapath->config.card;
    if (card ? card_send(card, transmitter->next.length)
             : port_send(datapath->config.ports[0], 0, &transmitter->next, 1)) {
        transmitter->next = (struct port_packet){0};
        transmitter->blocked_since_ns = 0;
        if (datapath->config.latency && transmitter->answerer.arrival_ns)
            latency_add(datapath->config.latency, clock_ns() - transmitter->answerer.arrival_ns);
        return;
    }
    counter_add(&transmitter->answerer.counts.mtps_delayed, first_try);
    if (!transmitter->blocked_since_ns)
        transmitter->blocked_since_ns = now_ns;
    if (now_ns - transmitter->blocked_since_ns >
            DEADLINES_BEFORE_GIVING_UP * transmitter->answerer.stream.config.deadline_ns ||
        (!card && datapath->draining && !port_is_up(datapath->config.ports[0]))) {
        counter_add(&transmitter->answerer.counts.mtps_unsent, 1);
        transmitter->next.length = 0;
    }
}

static void do_chores(struct datapath *datapath)
{
    struct transmitter *transmitter = &datapath->transmitter;
    bool stopped = !datapath->config.card || card_is_drained(datapath->config.card);
    stopped &= !datapath->raw || datapath->has_framed_all;
    for (unsigned queue = 0; queue < datapath->queues; queue++) {
        front_send_replies(&datapath->receiver[queue].front, 0);
        stopped &= datapath->receiver[queue].stopped;
    }
    if (stopped && !transmitter->next.length && answerer_is_drained(&transmitter->answerer)) {
        stream_end_spill(&transmitter->answerer.stream);
        transmitter->drained = true;
    }
    atomic_store_explicit(&transmitter->in_spill, stream_in_spill(&transmitter->answerer.stream),
                          memory_order_release);
}

/* A poll later, so that the spill's last answer has been tapped. */
static void mark_spill_ends(struct spill_ends *ends, uint64_t spills_ended)
{
    for (uint64_t spill; (spill = atomic_load_explicit(&ends->count, memory_order_relaxed)) < spills_ended;) {
        *spill_end_ns(ends, spill) = clock_ns();
        ends->count = spill + 1;
    }
}

bool transmitter_poll(void *state)
{
    struct datapath *datapath = state;
    struct transmitter *transmitter = &datapath->transmitter;
    struct card *card = datapath->config.card;
    struct port_packet *next = &transmitter->next;
    if (++transmitter->polls % POLLS_BETWEEN_CHORES == 0)
        do_chores(datapath);
    if (datapath->config.ends)
        mark_spill_ends(datapath->config.ends, transmitter->answerer.spills_ended);
    if (!card && !next->buffer && !port_allocate(datapath->config.ports[0], next))
        return false;

    int64_t now_ns = clock_ns();
    bool first_try = !next->length;
    if (first_try && card) { /* which adds the headers itself */
        if (!(next->length = answerer_poll(&transmitter->answerer, now_ns, card_payload(card))))
            return false;
    } else if (first_try) {
        size_t length = answerer_poll(&transmitter->answerer, now_ns, next->bytes + UDP_FRAME_HEADER_BYTES);
        if (!length)
            return false;
        address_answers(datapath);
        length = udp_wrap(next->bytes, &transmitter->self, &transmitter->l0tp, length);
        next->length = vlan_insert(next->bytes, length, transmitter->vlan);
        if (datapath->config.taps)
            tap_packet(&datapath->config.taps[datapath->queues], clock_ns(), next->bytes, next->length);
    }
    send_answer(datapath, now_ns, first_try);
    return !next->length;
}
