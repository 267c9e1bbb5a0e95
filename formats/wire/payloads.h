/* The circle in pinned memory where one queue's datagrams of raw hits lie, for the builder to read. A place
 * counts its bytes without end. Compiles as C and as CUDA. */
#pragma once

#include "common/base/base.h"

enum {
    RAW_PAYLOAD_BYTES = 1 << 25,
    PAYLOADS_UNSEEN_BYTES =
        RAW_PAYLOAD_BYTES / 8, /* so far the card may be ahead of what the host has seen */
};

/* Where so many bytes go if the last ended at `place`: a datagram does not wrap. */
static inline uint64_t payload_place(uint64_t place, size_t bytes)
{
    return place % RAW_PAYLOAD_BYTES + bytes > RAW_PAYLOAD_BYTES ? roundup(place, RAW_PAYLOAD_BYTES) : place;
}
