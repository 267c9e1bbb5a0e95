/* Copies a poll loop's packets to a thread that records them, and counts those that find no room. */
#pragma once

#include "common/base/counter.h"
#include "common/base/queue.h"

#include <string.h>

/* A message of the queue. */
struct tapped_packet {
    int64_t time_ns; /* of clock_ns() */
    uint8_t bytes[];
};

struct tap {
    struct queue queue; /* for messages of up to UDP_FRAME_BYTES_MAX and their time */
    alignas(CACHE_LINE_BYTES) counter missed;
};

/* `bytes` may be NULL, as from port_receive(). */
static inline void tap_packet(struct tap *tap, int64_t time_ns, const uint8_t *bytes, size_t length)
{
    struct tapped_packet *copy = bytes ? queue_reserve(&tap->queue) : NULL;
    if (!copy) {
        counter_add(&tap->missed, 1);
        return;
    }
    copy->time_ns = time_ns;
    memcpy(copy->bytes, bytes, length);
    queue_push(&tap->queue, sizeof(*copy) + length);
}

/* When the latest spills had their last answer, by their count from the start of the process. */
struct spill_ends {
    _Atomic uint64_t count; /* publishes the times */
    int64_t time_ns[1024];
};

static inline int64_t *spill_end_ns(struct spill_ends *ends, uint64_t spill)
{
    return &ends->time_ns[spill % COUNT_OF(ends->time_ns)];
}
