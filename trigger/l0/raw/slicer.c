#include "trigger/l0/raw/slicer.h"

#include "common/base/prefetch.h"
#include "common/frame_ring/host.h"

#include <string.h>

enum { MESSAGES_BYTES = 1 << 22 };

void slicer_open(struct slicer *slicer, const struct settings *settings, uint8_t *payloads)
{
    front_end_open(&slicer->front_end, settings);
    slicer->ip = settings->network.ip;
    slicer->payloads = payloads;
    fragments_reserve(&slicer->reassembly.fragments);
    queue_open(&slicer->sliced, MESSAGES_BYTES, sizeof(struct sliced) + sizeof(slicer->slices.slice));
}

void slicer_close(struct slicer *slicer)
{
    front_end_close(&slicer->front_end);
    fragments_release(&slicer->reassembly.fragments);
    queue_close(&slicer->sliced);
}

static void count(struct slicer *slicer, enum packet_fate fate, uint64_t packets)
{
    counter_add(&slicer->counts.packets_in, packets);
    counter_add(&slicer->counts.packets[fate], packets);
}

/* The circle is far larger than the cache, and an ordinary store would first fetch each line. */
static void copy_past_cache(uint8_t *to, const uint8_t *from, size_t bytes)
{
    alignas(CACHE_LINE_BYTES) uint32_t line[LINE_WORDS] = {0};
    size_t at = 0;
    for (; at + sizeof(line) <= bytes; at += sizeof(line))
        write_line((uint32_t *)(to + at), memcpy(line, from + at, sizeof(line)), 0);
    if (at < bytes)
        write_line((uint32_t *)(to + at), memcpy(line, from + at, bytes - at), 0);
    frame_ring_finish_writes();
}

static uint64_t keep_payload(struct slicer *slicer)
{
    const struct slices *slices = &slicer->slices;
    uint64_t place =
        payload_place(atomic_load_explicit(&slicer->bytes_taken, memory_order_relaxed), slices->bytes);
    atomic_store_explicit(&slicer->bytes_taken, place + roundup(slices->bytes, CACHE_LINE_BYTES),
                          memory_order_relaxed);
    copy_past_cache(slicer->payloads + place % RAW_PAYLOAD_BYTES, slices->payload, slices->bytes);
    return place;
}

/* `place` is NULL for a payload that is not in the circle yet. False if the framer is too far behind to be
 * told. */
static bool pass_on(struct slicer *slicer, const uint64_t *place, bool is_packet, int64_t now_ns)
{
    const struct slices *slices = &slicer->slices;
    struct sliced *message = queue_reserve(&slicer->sliced);
    if (!message)
        return false;
    prefetch_ahead(message, sizeof(*message) + slices->count * sizeof(struct slice), TO_WRITE);
    *message = (struct sliced){now_ns,
                               place ? *place : keep_payload(slicer),
                               slices->hits_untimed,
                               slices->hits_outside,
                               slices->count,
                               is_packet};
    memcpy(message->slice, slices->slice, slices->count * sizeof(struct slice));
    queue_push(&slicer->sliced, sizeof(*message) + slices->count * sizeof(struct slice));
    return true;
}

static bool take(struct slicer *slicer, const struct udp_datagram *datagram, const uint64_t *place,
                 int64_t now_ns)
{
    enum packet_fate fate = front_end_slice(&slicer->front_end, datagram, &slicer->slices);
    if (fate == PACKET_USED && !pass_on(slicer, place, true, now_ns))
        fate = PACKET_OVERFULL;
    if (fate != PACKET_USED)
        count(slicer, fate, 1);
    return fate == PACKET_USED;
}

bool slicer_datagram(struct slicer *slicer, const struct udp_datagram *datagram, int64_t now_ns)
{
    return take(slicer, datagram, NULL, now_ns);
}

bool slicer_poll_card(struct slicer *slicer, struct card_datagrams *ring)
{
    const uint64_t first = atomic_load_explicit(&ring->taken, memory_order_relaxed), end = ring->written;
    const int64_t now_ns = first < end ? clock_ns() : 0;
    for (uint64_t number = first; number < end; number++) {
        const struct card_datagram own = ring->datagram[number % CARD_DATAGRAMS];
        const size_t at = own.place % RAW_PAYLOAD_BYTES;
        const struct udp_datagram datagram = {
            .to.port = own.udp_port,
            .payload = ring->payloads + at,
            .length = MIN(own.length, MIN(RAW_PAYLOAD_BYTES - at, RAW_DATAGRAM_BYTES_MAX))};
        atomic_store_explicit(&slicer->bytes_taken, own.place, memory_order_relaxed);
        take(slicer, &datagram, &own.place, now_ns);
        atomic_store_explicit(&ring->taken, number + 1, memory_order_release);
    }
    return first < end;
}

bool slicer_packet(struct slicer *slicer, const uint8_t *bytes, size_t length, int64_t now_ns,
                   struct udp_datagram *datagram)
{
    enum packet_fate fate = reassembly_unwrap(&slicer->reassembly, bytes, length, slicer->ip, datagram);
    if (fate == PACKET_USED)
        return slicer_datagram(slicer, datagram, now_ns);
    count(slicer, fate, fate == PACKET_FRAGMENT ? reassembly_take_lost(&slicer->reassembly, false) : 1);
    return false;
}

void slicer_flush(struct slicer *slicer, int64_t now_ns)
{
    count(slicer, PACKET_FRAGMENT, reassembly_take_lost(&slicer->reassembly, true));
    while (front_end_flush(&slicer->front_end, &slicer->slices))
        count(slicer, PACKET_OVERFULL, !pass_on(slicer, NULL, false, now_ns));
}
