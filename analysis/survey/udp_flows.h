/* A capture's UDP flows. */
#pragma once

#include "common/base/base.h"

#include <netinet/in.h>

enum { FLOWS_MAX = 65536 };

/* What a datagram's payload decodes as. */
enum content { CONTENT_BOARD_STREAM, CONTENT_MEP, CONTENT_MTP, CONTENT_OTHER, CONTENTS };
extern const struct content_names {
    const char *name, *items; /* `items` is what its packets carry */
} content_names[CONTENTS];

struct flow {
    struct flow_key {
        struct in6_addr from, to; /* an IPv4 address as ::ffff:a.b.c.d */
        uint16_t from_port, to_port;
        enum content content;
    } key;
    uint64_t datagrams, payload_bytes;
};

/* Starts zeroed. */
struct flows {
    size_t count;
    uint64_t unlisted_datagrams; /* of the flows after the first FLOWS_MAX */
    void *tree;
    struct flow flow[FLOWS_MAX];
};

void flows_add(struct flows *flows, const struct flow_key *key, size_t payload_bytes);

/* Puts the busiest first and frees the index. Nothing may be added after it. */
void flows_finish(struct flows *flows);

/* "10.0.0.1:58913" or "[fe80::1]:58913". */
struct endpoint_text {
    char text[INET6_ADDRSTRLEN + sizeof("[]:65535")];
} endpoint_text(const struct in6_addr *address, uint16_t port);
