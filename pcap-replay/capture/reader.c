#include "pcap-replay/capture/capture.h"

#include "common/base/error.h"
#include "common/input/input.h"
#include "pcap-replay/capture/layers.h"
#include "pcap-replay/capture/links.h"
#include "pcap-replay/capture/series.h"
#include "pcap-replay/capture/timeline.h"

#include <net/ethernet.h>
#include <stdlib.h>

const struct capture_fate_name capture_fate_names[CAPTURE_FATES] = {
    [CAPTURE_USED] = {"used", "used"},
    [CAPTURE_FILTERED] = {"filtered", "not matched by the filter"},
    [CAPTURE_UNKNOWN_LINK] = {"unknown_link", "of a link type that cannot be looked into"},
    [CAPTURE_NOT_IP] = {"not_ip", "not IP"},
    [CAPTURE_NOT_UDP] = {"not_udp", "not UDP"},
    [CAPTURE_CUT] = {"cut_by_snap_length", "cut by the snap length"},
    [CAPTURE_MALFORMED] = {"malformed", "with a malformed IP or UDP header"},
    [CAPTURE_LONE_FRAGMENT] = {"lone_fragment", "with an IP fragment that completes no datagram"},
};

struct capture_reader {
    struct capture_series series;
    struct links links;
    struct capture_counts counts;
    struct timeline timeline;
    struct fragments fragments;
};

int capture_open_all(struct capture_reader **result, struct paths paths)
{
    struct capture_reader *reader = allocate(1, sizeof(*reader));
    const struct capture_file *file = &reader->series.file;
    const struct link *first;
    int status = capture_series_open(&reader->series, paths);
    if (!status && file->interface_count)
        status = links_find(&reader->links, file->interface->link, &first);
    if (status)
        capture_close(reader);
    *result = status ? NULL : reader;
    return status;
}

int capture_open(struct capture_reader **result, const char *path)
{
    return capture_open_all(result, ONE_PATH(path));
}

void capture_close(struct capture_reader *reader)
{
    if (!reader)
        return;
    capture_series_close(&reader->series);
    links_release(&reader->links);
    fragments_release(&reader->fragments);
    free(reader);
}

int capture_set_filter(struct capture_reader *reader, const char *expression)
{
    return links_set_filter(&reader->links, expression);
}

static bool matches(const struct bpf_program *filter, const struct capture_record *record)
{
    struct pcap_pkthdr header = {.caplen = record->captured_bytes, .len = record->wire_bytes};
    return pcap_offline_filter(filter, &header, record->bytes);
}

int capture_next_packet(struct capture_reader *reader, struct capture_packet *packet)
{
    struct capture_counts *counts = &reader->counts;
    struct capture_record record;
    const struct link *link;
    for (;; counts->fate[CAPTURE_FILTERED]++) {
        int status = capture_series_next(&reader->series, &record);
        if (status <= 0)
            return status;
        if ((status = links_find(&reader->links, record.link, &link))) {
            error_set("%s: %s", input_name(reader->series.file.path), error_message());
            return status;
        }
        counts->packets++;
        counts->wire_bytes += record.wire_bytes;
        if (!link->filter.bf_insns || matches(&link->filter, &record))
            break;
    }
    counts->fate[CAPTURE_USED]++;
    size_t wire_bytes = MAX(record.wire_bytes, record.captured_bytes);
    packet->bytes = record.bytes;
    packet->wire_bytes = wire_bytes - MIN(wire_bytes, record.fcs_bytes);
    packet->captured_bytes = MIN(record.captured_bytes, packet->wire_bytes);
    packet->number = counts->packets;
    packet->time_ns = record.time_ns;
    packet->elapsed_ns = timeline_advance(&reader->timeline, packet->time_ns, counts);
    packet->link_type = link->type;
    layers_find_network(packet);
    return 1;
}

bool capture_unwrap(struct capture_reader *reader, const struct capture_packet *packet,
                    struct udp_datagram *datagram)
{
    struct capture_counts *counts = &reader->counts;
    struct unwrapped result = layers_unwrap(packet, &reader->fragments, datagram);
    counts->fate[CAPTURE_USED]--;
    counts->fate[CAPTURE_LONE_FRAGMENT] -= result.earlier_pieces;
    counts->fate[result.fate] += 1 + result.earlier_pieces;
    counts->reassembled += result.earlier_pieces > 0;
    counts->udp_datagrams += result.is_datagram;
    if (result.fate == CAPTURE_CUT && !counts->first_cut)
        counts->first_cut = packet->number;
    return result.fate == CAPTURE_USED;
}

bool capture_checksums_hold(const struct capture_packet *packet, const struct udp_datagram *datagram)
{
    struct in6_addr addresses[2]; /* the prefix of a mapped IPv4 address adds nothing to the sum */
    capture_addresses(packet, &addresses[0], &addresses[1]);
    const uint8_t *ipv4_header =
        packet->ethertype == ETHERTYPE_IP ? packet->bytes + packet->network_offset : NULL;
    return udp_captured_checksums_hold(ipv4_header, addresses, sizeof(addresses), datagram);
}

const struct capture_counts *capture_counts(const struct capture_reader *reader)
{
    return &reader->counts;
}

const char *capture_link_name(const struct capture_reader *reader)
{
    return reader->links.count ? reader->links.names : "none";
}
