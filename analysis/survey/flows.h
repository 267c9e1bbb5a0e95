/* A capture's UDP flows. */
#pragma once

#include "common/base/base.h"

#include <netinet/in.h>

enum { FLOWS_MAX = 65536 };

/* What a datagram's payload decodes as. */
enum content { CONTENT_BOARD_STREAM, CONTENT_MEP, CONTENT_MTP, CONTENT_OTHER, CONTENTS };

struct flow {
    struct flow_key {
        struct in6_addr from, to; /* IPv4 is mapped */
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
