#include "pcap-replay/feed.h"

#include "common/base/error.h"
#include "common/input/input.h"
#include "formats/accepted/reader.h"
#include "formats/wire/mtp.h"
#include "formats/wire/route.h"
#include "pcap-replay/capture/capture.h"

#include <net/ethernet.h>
#include <pcap/dlt.h>

enum { PACKETS_A_TOP_UP = 1024 };

static int open_reader(struct capture_reader **reader, const struct feed_config *config)
{
    int status = capture_open_all(reader, config->paths);
    return status || !config->filter ? status : capture_set_filter(*reader, config->filter);
}

static int begin_pass(struct feed *feed)
{
    const struct feed_config *config = &feed->config;
    capture_close(feed->reader);
    feed->reader = NULL;
    if (feed->passes++ && input_is_pipe(config->paths.item[0]))
        return FAIL(ESPIPE,
                    "%s is too large for --buffer, and a pipe cannot be read twice: save it as a file",
                    feed->name);
    return open_reader(&feed->reader, config);
}

/* True if it is an MTP, which then does not go on the tape. */
static bool take_answer(struct feed *feed, const struct udp_datagram *datagram)
{
    struct mtp_header header;
    struct primitive primitives[MTP_PRIMITIVES_MAX];
    if (!feed->tape.numbering.runs || datagram->to.port != feed->config.settings->network.l0tp_port ||
        !mtp_decode(datagram->payload, datagram->length, &header, primitives))
        return false;
    if (feed->config.take_answer)
        feed->config.take_answer(feed->config.context, datagram->payload, datagram->length);
    feed->counts.answers += feed->passes == 1;
    return true;
}

/* Writes the Ethernet header that other link types lack. Returns its length. */
static size_t make_header(const struct feed *feed, const struct capture_packet *packet, uint8_t *frame)
{
    struct route route = route_of(&feed->config.settings->network);
    struct ether_header header = {.ether_type = htons(packet->ethertype)};
    memcpy(header.ether_dhost, route.trigger.mac, MAC_BYTES);
    memcpy(header.ether_shost, route.boards.mac, MAC_BYTES);
    memcpy(frame, &header, sizeof(header));
    return sizeof(header);
}

static bool is_sendable(const struct capture_packet *packet)
{
    return packet->link_type == DLT_EN10MB ? packet->captured_bytes >= ETHER_HDR_LEN : packet->ethertype;
}

/* What its IP header says; SIZE_MAX without one. */
static size_t ip_bytes(const struct capture_packet *packet)
{
    enum { IPV6_HEADER_BYTES = 40 };
    const uint8_t *header = packet->bytes + packet->network_offset;
    if (packet->captured_bytes < packet->network_offset + IPV6_HEADER_BYTES)
        return SIZE_MAX;
    size_t ipv4_bytes = header[2] << 8 | header[3], ipv6_payload_bytes = header[4] << 8 | header[5];
    /* A sender that leaves segmenting to its NIC may write 0. */
    return packet->ethertype == ETHERTYPE_IP && ipv4_bytes ? ipv4_bytes
           : packet->ethertype == ETHERTYPE_IPV6 && ipv6_payload_bytes
               ? IPV6_HEADER_BYTES + ipv6_payload_bytes
               : SIZE_MAX;
}

/* The length of the frame that is sent for it. One that is too long only by what follows its IP packet, such
 * as an FCS that the file does not announce, goes without that. */
static int measure(struct feed *feed, const struct capture_packet *packet, size_t *length)
{
    bool is_ethernet = packet->link_type == DLT_EN10MB;
    struct vlan_tags tags =
        is_ethernet ? vlan_tags_of(packet->bytes, packet->captured_bytes) : (struct vlan_tags){0};
    size_t mtu = feed->config.settings->network.mtu, header_bytes = ETHER_HDR_LEN + vlan_bytes(tags);
    size_t own_header_bytes = is_ethernet ? header_bytes : packet->network_offset;
    *length = header_bytes + packet->captured_bytes - own_header_bytes;
    if (*length > header_bytes + mtu && ip_bytes(packet) <= mtu)
        *length = header_bytes + MIN(packet->network_offset + ip_bytes(packet) - own_header_bytes, mtu + 1);
    if (*length > header_bytes + mtu)
        return FAIL(EMSGSIZE,
                    "%s: packet %ju has %zu bytes, too many for an MTU of %zu: raise --mtu at both ends, or "
                    "leave it out with --filter 'less %zu'",
                    feed->name, (uintmax_t)packet->number, *length, mtu, mtu + own_header_bytes);
    size_t excused = mtu + ETHER_HDR_LEN + (ntohl(tags.tag[0]) >> 16 == ETHERTYPE_VLAN ? VLAN_TAG_BYTES : 0);
    feed->counts.bytes_over_mtu = MAX(feed->counts.bytes_over_mtu, *length - MIN(*length, excused));
    return 0;
}

static int take(struct feed *feed, const struct capture_packet *packet, uint8_t *frame)
{
    bool counts = feed->passes == 1;
    if (!is_sendable(packet)) {
        feed->counts.unsendable += counts;
        return 0;
    }
    size_t length;
    int status = measure(feed, packet, &length);
    if (status)
        return status;
    size_t made = packet->link_type == DLT_EN10MB ? 0 : make_header(feed, packet, frame);
    memcpy(frame + made, packet->bytes + (made ? packet->network_offset : 0), length - made);
    struct udp_datagram answer;
    if (udp_parse_ethernet(frame, length, false, &answer) == UDP_OK && take_answer(feed, &answer))
        return 0;
    feed->counts.cut += counts && packet->captured_bytes < packet->wire_bytes;
    rewrite_packet(&feed->config.rewrite, frame, length);
    tape_add(&feed->tape, packet->elapsed_ns, length);
    return 0;
}

/* A datagram is wrapped anew, so that a port's checks give it the fate that the reception chose. */
static int receive(struct feed *feed, const struct capture_packet *packet, uint8_t *frame)
{
    enum { HEADERS_BYTES_MAX = 128, IP_CHECKSUM_AT = ETHER_HDR_LEN + 10 };
    struct udp_datagram datagram;
    uint64_t pieces = capture_counts(feed->reader)->fate[CAPTURE_LONE_FRAGMENT];
    if (!capture_unwrap(feed->reader, packet, &datagram)) {
        struct capture_packet headers = *packet;
        headers.captured_bytes = MIN(packet->captured_bytes, packet->network_offset + HEADERS_BYTES_MAX);
        return capture_counts(feed->reader)->fate[CAPTURE_LONE_FRAGMENT] > pieces
                   ? 0
                   : take(feed, &headers, frame);
    }
    if (take_answer(feed, &datagram))
        return 0;
    enum packet_fate fate = reception_fate(feed->config.reception, packet, &datagram);
    bool fits = fate == PACKET_USED && datagram.length <= TAPE_FRAME_BYTES_MAX - UDP_FRAME_HEADER_BYTES;
    size_t payload_bytes = fits ? datagram.length : 0;
    memcpy(frame + UDP_FRAME_HEADER_BYTES, datagram.payload, payload_bytes);
    datagram.to.ip =
        fate == PACKET_FOREIGN ? ~feed->config.settings->network.ip : feed->config.settings->network.ip;
    size_t length = udp_wrap(frame, &datagram.from, &datagram.to, payload_bytes);
    frame[IP_CHECKSUM_AT] ^= fate == PACKET_BAD_CHECKSUM;
    tape_add(&feed->tape, packet->elapsed_ns, length);
    return 0;
}

static int end_pass(struct feed *feed)
{
    if (!feed->tape.instants && !feed->config.reception)
        return FAIL(ENODATA, "%s holds no packet to send%s ('warptrig inspect' shows what it does hold)",
                    feed->name, feed->config.filter ? " that the filter matches" : "");
    tape_end_lap(&feed->tape);
    if (feed->tape.streams && feed->config.loops)
        return begin_pass(feed);
    capture_close(feed->reader);
    feed->reader = NULL;
    return 0;
}

int feed_top_up(struct feed *feed)
{
    struct tape *tape = &feed->tape;
    for (int i = 0; i < PACKETS_A_TOP_UP; i++) {
        if (feed->reader && !tape->streams && tape->used > feed->config.buffer_bytes / 2)
            tape_start_streaming(tape, feed->config.buffer_bytes);
        uint8_t *frame = feed->reader ? tape_reserve(tape) : NULL;
        if (!frame)
            return 0;
        struct capture_packet packet;
        int status = capture_next_packet(feed->reader, &packet);
        if (feed->passes == 1)
            feed->counts.capture = *capture_counts(feed->reader);
        uint64_t clock_steps = tape->clock_steps;
        if (status > 0)
            status = feed->config.reception ? receive(feed, &packet, frame) : take(feed, &packet, frame);
        else if (!status)
            status = end_pass(feed);
        if (status)
            return status;
        if (tape->clock_steps > clock_steps && feed->passes == 1)
            fprintf(stderr,
                    "warptrig: %s: its clock was set forward before packet %ju, so that gap is left out\n",
                    feed->name, (uintmax_t)packet.number);
    }
    return 1;
}

static int fill(struct feed *feed)
{
    int status = begin_pass(feed);
    if (status)
        return status;
    while ((status = feed_top_up(feed)) > 0)
        continue;
    return status;
}

/* So that a capture that streams is not refused halfway. */
static int measure_all(struct feed *feed)
{
    struct capture_reader *reader = NULL;
    struct capture_packet packet;
    size_t length;
    int status = open_reader(&reader, &feed->config);
    while (!status && (status = capture_next_packet(reader, &packet)) > 0)
        status = is_sendable(&packet) ? measure(feed, &packet, &length) : 0;
    capture_close(reader);
    return status;
}

int feed_open(struct feed *feed, const struct feed_config *config)
{
    feed->config = *config;
    struct paths paths = feed->config.paths;
    paths_name(paths, feed->name);
    for (size_t i = 0; i < paths.count; i++)
        if (mep_is_file(paths.item[i]))
            return FAIL(EINVAL,
                        "%s is a file of MEPs, and no capture: 'warptrig trigger --level l1' reads it",
                        paths.item[i]);
    feed->config.buffer_bytes = queue_capacity_within(config->buffer_bytes);
    tape_take_input(&feed->tape, config->settings);
    feed->tape.mep_port = config->mep_port;
    int status = fill(feed);
    bool is_partly_read = feed->tape.streams && !feed->tape.whole;
    return status || !is_partly_read || config->reception || input_is_pipe(paths.item[0]) ? status
                                                                                          : measure_all(feed);
}

int feed_rewind(struct feed *feed)
{
    if (!feed->tape.streams)
        return 0;
    tape_restart_stream(&feed->tape);
    return fill(feed);
}

void feed_close(struct feed *feed)
{
    capture_close(feed->reader);
    tape_free(&feed->tape);
}
