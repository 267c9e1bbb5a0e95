#include "pcap-replay/replay_state.h"

static void count_primitives(struct replay_result *result, const struct primitive *primitives, unsigned count)
{
    for (const struct primitive *primitive = primitives; primitive < primitives + count; primitive++)
        if (primitive->id & PRIMITIVE_FRAME_UNJUDGED)
            result->frames_unjudged++;
        else if (primitive->id & PRIMITIVE_UNJUDGED)
            result->primitives_unjudged++;
        else
            for (int rings = 0; rings < PRIMITIVE_RING_CLASSES; rings++)
                result->primitives_by_rings[rings] += primitive->id >> rings & PRIMITIVE_RINGS_0;
}

/* The empty MTPs that lead a spill answer no frame. Their numbers also come round when the counter wraps. */
static bool is_leader(const struct listener *listener, uint32_t number)
{
    return number < listener->delay_frames &&
           number != ((listener->ledger.next_number + listener->delay_frames) & MTP_FRAME_MASK);
}

static void hear(struct listener *listener, const struct port_packet *packet, int64_t now_ns)
{
    struct udp_datagram datagram;
    if (!packet->bytes || udp_parse_ethernet(packet->bytes, packet->length, true, &datagram) != UDP_OK ||
        datagram.to.port != listener->udp_port)
        return;
    struct mtp_header header;
    struct primitive primitives[MTP_PRIMITIVES_MAX];
    if (!mtp_decode(datagram.payload, datagram.length, &header, primitives))
        listener->ledger.result->answers_unexpected++;
    else if (!is_leader(listener, header.frame) &&
             ledger_answer(&listener->ledger, header.frame - listener->delay_frames, now_ns))
        count_primitives(listener->ledger.result, primitives, header.count);
}

bool listener_poll(void *state)
{
    struct listener *listener = state;
    struct ledger *ledger = &listener->ledger;
    struct port_packet packets[PORT_PACKETS_MAX];
    unsigned count = port_receive(listener->port, 0, packets, PORT_PACKETS_MAX);
    int64_t now_ns = count ? clock_ns() : 0;
    /* Between spills the port is only kept empty. */
    if (atomic_load_explicit(&listener->running, memory_order_acquire)) {
        bool stop = listener->stop; /* first, so that the last notices are seen */
        for (const struct notice *notice; (notice = queue_peek(&listener->notices, NULL));
             queue_pop(&listener->notices))
            ledger_expect(ledger, notice->place, notice->number, notice->due_ns);
        for (unsigned i = 0; i < count; i++)
            hear(listener, &packets[i], now_ns);
        atomic_store_explicit(&listener->answered, ledger->answered, memory_order_relaxed);
        if (stop)
            atomic_store_explicit(&listener->running, false, memory_order_release);
    }
    port_free(packets, count);
    return count;
}
