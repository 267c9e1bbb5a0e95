#include "formats/raw/plugin_host.h"

#include "common/base/error.h"

#include <stdlib.h>
#include <string.h>

/* A listed edge's time has 47 bits, which is 3.8 hours. */
static const int64_t span_max_ps = 3600 * 1000000000000LL, time_max_ps = INT64_MAX / 2;

struct plugin_host {
    struct front_clock clock;
    warptrig_decode_fn *decode;
    size_t state_bytes;
    unsigned sender_count, senders_flushed;
    struct warptrig_datagram
        sender[SOURCES_MAX + 1]; /* without a payload; the last is tried for a stranger */
    char *states;
    struct warptrig_slice slice;
    uint64_t edges[2 * WARPTRIG_SLICE_HITS_MAX];
};

struct plugin_host *plugin_host_open(const struct network_settings *network, struct front_clock clock)
{
    struct plugin_host *host = allocate(1, sizeof(*host));
    host->clock = clock;
    host->decode = network->decode;
    host->state_bytes = roundup(network->decoder_state_bytes, CACHE_LINE_BYTES);
    host->states =
        reallocate(NULL, COUNT_OF(host->sender), host->state_bytes); /* most pages are never touched */
    memset(host->states, 0, host->state_bytes);
    return host;
}

void plugin_host_close(struct plugin_host *host)
{
    if (host)
        free(host->states);
    free(host);
}

/* Shell's method, as qsort() may allocate. */
static void sort(uint64_t *keys, size_t count)
{
    static const size_t gaps[] = {1750, 701, 301, 132, 57, 23, 10, 4, 1};
    for (const size_t *gap = gaps; gap < gaps + COUNT_OF(gaps); gap++)
        for (size_t i = *gap; i < count; i++) {
            uint64_t key = keys[i];
            size_t place = i;
            for (; place >= *gap && keys[place - *gap] > key; place -= *gap)
                keys[place] = keys[place - *gap];
            keys[place] = key;
        }
}

static enum packet_fate list_edges(struct plugin_host *host, struct slices *slices)
{
    const struct warptrig_slice *slice = &host->slice;
    if (slice->start_ps < 0 || slice->end_ps < slice->start_ps || slice->end_ps > time_max_ps ||
        slice->end_ps - slice->start_ps > span_max_ps)
        return PACKET_BAD_HEADER;
    if (slice->hit_count > WARPTRIG_SLICE_HITS_MAX)
        return PACKET_OVERSIZE;
    size_t count = 0;
    int64_t start_fine = clock_time_fine(&host->clock, slice->start_ps);
    for (const struct warptrig_slice_hit *hit = slice->hit; hit < slice->hit + slice->hit_count; hit++) {
        if (hit->channel >> LISTED_CHANNEL_BITS)
            return PACKET_BAD_CLUSTERS;
        if (hit->time_ps < slice->start_ps || hit->time_ps >= slice->end_ps) {
            slices->hits_outside++;
            continue;
        }
        host->edges[count++] = edge_listed(
            (struct raw_edge){clock_time_fine(&host->clock, hit->time_ps) - start_fine, hit->channel, false});
        if (hit->width_ps)
            host->edges[count++] = edge_listed(
                (struct raw_edge){clock_time_fine(&host->clock, hit->time_ps + hit->width_ps) - start_fine,
                                  hit->channel, true});
    }
    sort(host->edges, count);
    slices->payload = (const uint8_t *)host->edges;
    slices->bytes = count * sizeof(*host->edges);
    slices->hits_untimed = slice->hits_untimed;
    slices->count = slice->end_ps > slice->start_ps;
    slices->slice[0] = (struct slice){slice->start_ps,        slice->end_ps - slice->start_ps,
                                      .bytes = slices->bytes, slice->source,
                                      slice->sequence,        slice->part,
                                      slice->has_more,        slice->ends_spill};
    return PACKET_USED;
}

static enum packet_fate decode(struct plugin_host *host, const struct warptrig_datagram *datagram,
                               struct slices *slices)
{
    memset(&host->slice, 0, offsetof(struct warptrig_slice, hit));
    enum warptrig_decoded decoded = host->decode(datagram, &host->slice);
    return decoded == WARPTRIG_DECODED    ? list_edges(host, slices)
           : decoded == WARPTRIG_NOT_MINE ? PACKET_FOREIGN
                                          : PACKET_BAD_LENGTH;
}

enum packet_fate plugin_host_slice(struct plugin_host *host, const struct udp_datagram *datagram,
                                   struct slices *slices)
{
    unsigned index = 0;
    while (index < host->sender_count && (host->sender[index].sender_ip != datagram->from.ip ||
                                          host->sender[index].sender_port != datagram->from.port))
        index++;
    struct warptrig_datagram given = host->sender[index] =
        (struct warptrig_datagram){NULL,
                                   0,
                                   datagram->from.ip,
                                   datagram->from.port,
                                   datagram->to.port,
                                   host->states + index * host->state_bytes};
    given.payload = datagram->payload;
    given.length = datagram->length;
    enum packet_fate fate = decode(host, &given, slices);
    if (fate == PACKET_FOREIGN || index < host->sender_count || !host->state_bytes)
        return fate;
    if (index == SOURCES_MAX)
        return PACKET_UNKNOWN_BOARD;
    memset(host->states + ++host->sender_count * host->state_bytes, 0, host->state_bytes);
    return fate;
}

bool plugin_host_flush(struct plugin_host *host, struct slices *slices)
{
    while (host->senders_flushed < host->sender_count)
        if (decode(host, &host->sender[host->senders_flushed++], slices) == PACKET_USED)
            return true;
    return false;
}

const struct warptrig_slice *plugin_host_latest(const struct plugin_host *host)
{
    return &host->slice;
}
