#include "analysis/survey/udp_flows.h"

#include <arpa/inet.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static_assert(sizeof(struct flow_key) == 40, "keys compare as bytes, so they have no padding");

const struct content_names content_names[CONTENTS] = {
    [CONTENT_BOARD_STREAM] = {"board_stream", "hits"},
    [CONTENT_MEP] = {"mep", "fragments"},
    [CONTENT_MTP] = {"mtp", "primitives"},
    [CONTENT_OTHER] = {"other", NULL},
};

static int by_key(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct flow_key));
}

static int busiest_first(const void *left, const void *right)
{
    const struct flow *a = left, *b = right;
    return a->datagrams == b->datagrams ? by_key(a, b) : a->datagrams > b->datagrams ? -1 : 1;
}

void flows_add(struct flows *flows, const struct flow_key *key, size_t payload_bytes)
{
    struct flow **found = tfind(key, &flows->tree, by_key);
    if (!found && flows->count < FLOWS_MAX) {
        flows->flow[flows->count].key = *key;
        found = tsearch(&flows->flow[flows->count++], &flows->tree, by_key);
    }
    if (!found) {
        flows->unlisted_datagrams++;
        return;
    }
    (*found)->datagrams++;
    (*found)->payload_bytes += payload_bytes;
}

static void leave_in_place(void *flow)
{
    (void)flow;
}

void flows_finish(struct flows *flows)
{
    tdestroy(flows->tree, leave_in_place);
    qsort(flows->flow, flows->count, sizeof(*flows->flow), busiest_first);
}

struct endpoint_text endpoint_text(const struct in6_addr *address, uint16_t port)
{
    struct endpoint_text endpoint;
    char ip[INET6_ADDRSTRLEN];
    bool is_ipv4 = IN6_IS_ADDR_V4MAPPED(address);
    inet_ntop(is_ipv4 ? AF_INET : AF_INET6, &address->s6_addr[is_ipv4 ? 12 : 0], ip, sizeof(ip));
    snprintf(endpoint.text, sizeof(endpoint.text), is_ipv4 ? "%s:%u" : "[%s]:%u", ip, port);
    return endpoint;
}
