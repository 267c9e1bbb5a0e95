/* One receive queue's share of the raw path: it checks a packet's headers, leaves the payload where the
 * builder can read it, and tells the framer of its slices. One thread; no allocation, lock or system call
 * after slicer_open(). */
#pragma once

#include "common/base/queue.h"
#include "formats/raw/front_end.h"
#include "formats/wire/card_registers.h"
#include "formats/wire/reassembly.h"

/* A message to the framer. */
struct sliced {
    int64_t arrival_ns;
    uint64_t place; /* of the payload: how many bytes the queue had taken before it */
    uint32_t hits_untimed, hits_outside;
    uint16_t count;
    bool is_packet; /* or else a decoder's last word */
    struct slice slice[];
};

struct slicer {
    struct front_end front_end;
    uint32_t ip;
    uint8_t *payloads;
    struct reassembly reassembly;
    struct slices slices;
    struct intake_counts counts; /* of the packets that end here; the framer counts the others */
    struct queue sliced;
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t bytes_taken;
    alignas(CACHE_LINE_BYTES) _Atomic int64_t idle_ns; /* 0 without a port */
};

/* `slicer` starts zeroed. */
void slicer_open(struct slicer *slicer, const struct settings *settings, uint8_t *payloads);
void slicer_close(struct slicer *slicer);

/* As intake_packet(). */
bool slicer_packet(struct slicer *slicer, const uint8_t *bytes, size_t length, int64_t now_ns,
                   struct udp_datagram *datagram);

/* The same for a datagram that has been unwrapped. */
bool slicer_datagram(struct slicer *slicer, const struct udp_datagram *datagram, int64_t now_ns);

/* The same for all that the card has put in the circle, where it stays. False if there was none. */
bool slicer_poll_card(struct slicer *slicer, struct card_datagrams *ring);

/* The port had no packet waiting. It is said only now and then, as the framer must fetch it each time. */
static inline void slicer_idle(struct slicer *slicer, int64_t now_ns)
{
    enum { EVERY_NS = 16000 };
    if (now_ns - atomic_load_explicit(&slicer->idle_ns, memory_order_relaxed) > EVERY_NS)
        atomic_store_explicit(&slicer->idle_ns, now_ns, memory_order_release);
}

/* No more packets will come. */
void slicer_flush(struct slicer *slicer, int64_t now_ns);
