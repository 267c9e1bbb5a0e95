/* Puts IPv4 and IPv6 fragments together, in any order and in bounded memory. */
#pragma once

#include "common/base/base.h"

#include <netinet/in.h>

enum {
    FRAGMENTS_PENDING_MAX = 256, /* datagrams at once, at 64 KiB each; one more pushes out the oldest */
    /* Packets within which a datagram must be whole. IPv4's identifier comes round after 65536, and what is
     * left of a datagram must be gone by then, or it would be taken for part of a new one (RFC 4963). */
    FRAGMENTS_SPAN_MAX = 16384,
};

struct fragment {
    struct fragment_key {
        uint32_t identifier;
        struct in6_addr from, to;
    } key;
    uint64_t packet_number;
    const uint8_t *bytes;
    size_t offset, length;
    bool last;
};

/* Starts zeroed. */
struct fragments {
    size_t pending;
    uint64_t dropped;                                 /* datagrams that were given up */
    struct assembly *assembly[FRAGMENTS_PENDING_MAX]; /* the pending ones, oldest first; then spare ones */
};

struct reassembled {
    const uint8_t *bytes; /* valid until the next fragment */
    size_t length;
    unsigned pieces; /* 0 while the datagram is not whole */
};

/* Whether IP allows a fragment of that place and size. Only those may be added. */
bool fragment_is_valid(const struct fragment *fragment);

/* A repeated fragment is ignored. One that contradicts those before it starts its datagram afresh. */
struct reassembled fragments_add(struct fragments *fragments, const struct fragment *fragment);

/* Allocates now all that it can ever need. */
void fragments_reserve(struct fragments *fragments);
void fragments_release(struct fragments *fragments);
