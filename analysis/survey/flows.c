#include "analysis/survey/flows.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static_assert(sizeof(struct flow_key) == 40, "keys compare as bytes, so they have no padding");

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
