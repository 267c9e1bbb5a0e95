#include "pcap-replay/capture/layers.h"

#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <pcap/dlt.h>
#include <pcap/sll.h>
#include <string.h>

enum { LOOPBACK_HEADER_BYTES = 4, VERSION_OF_IPV6 = 6 };

static uint16_t big_endian_16(const uint8_t *bytes)
{
    return bytes[0] << 8 | bytes[1];
}

/* A loopback header's address family differs between systems and byte orders; IP's own version does not. */
static void find_bare_ip(struct capture_packet *packet, size_t offset)
{
    unsigned version = packet->captured_bytes > offset ? packet->bytes[offset] >> 4 : 0;
    packet->network_offset = offset;
    packet->ethertype = version == IPVERSION ? ETHERTYPE_IP : version == VERSION_OF_IPV6 ? ETHERTYPE_IPV6 : 0;
}

/* For any header whose last field is an EtherType, which VLAN tags may follow. */
static void find_after_tags(struct capture_packet *packet, size_t header_bytes)
{
    size_t lead = header_bytes - ETHER_HDR_LEN;
    uint16_t ethertype;
    size_t end = packet->captured_bytes < header_bytes
                     ? 0
                     : ethernet_skip(packet->bytes + lead, packet->captured_bytes - lead, &ethertype);
    packet->network_offset = end ? lead + end : packet->captured_bytes;
    packet->ethertype = end ? ethertype : 0;
}

/* Here the EtherType comes first. If it announces a tag, the tag's own EtherType ends four bytes later. */
static void find_after_cooked_v2(struct capture_packet *packet)
{
    packet->network_offset = SLL2_HDR_LEN;
    packet->ethertype = packet->captured_bytes < SLL2_HDR_LEN ? 0 : big_endian_16(packet->bytes);
    if (packet->ethertype == ETHERTYPE_VLAN || packet->ethertype == ETH_P_8021AD)
        find_after_tags(packet, SLL2_HDR_LEN + 4);
}

void layers_find_network(struct capture_packet *packet)
{
    switch (packet->link_type) {
    case DLT_EN10MB:
        find_after_tags(packet, ETHER_HDR_LEN);
        break;
    case DLT_LINUX_SLL:
        find_after_tags(packet, SLL_HDR_LEN);
        break;
    case DLT_LINUX_SLL2:
        find_after_cooked_v2(packet);
        break;
    case DLT_NULL:
    case DLT_LOOP:
        find_bare_ip(packet, LOOPBACK_HEADER_BYTES);
        break;
    case DLT_RAW:
    case DLT_IPV4:
    case DLT_IPV6:
        find_bare_ip(packet, 0);
        break;
    default:
        packet->ethertype = 0;
        packet->network_offset = 0;
    }
    packet->network_offset = MIN(packet->network_offset, packet->captured_bytes);
}

void capture_addresses(const struct capture_packet *packet, struct in6_addr *from, struct in6_addr *to)
{
    const uint8_t *ip = packet->bytes + packet->network_offset;
    if (packet->ethertype == ETHERTYPE_IPV6) {
        memcpy(from, ip + offsetof(struct ip6_hdr, ip6_src), sizeof(*from));
        memcpy(to, ip + offsetof(struct ip6_hdr, ip6_dst), sizeof(*to));
        return;
    }
    *from = *to = (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xffff)}};
    memcpy(&from->s6_addr32[3], ip + offsetof(struct iphdr, saddr), sizeof(in_addr_t));
    memcpy(&to->s6_addr32[3], ip + offsetof(struct iphdr, daddr), sizeof(in_addr_t));
}

static struct unwrapped passed_over(enum capture_fate fate)
{
    return (struct unwrapped){.fate = fate};
}

/* For a packet that is shorter than its headers say. */
static struct unwrapped too_short(const struct capture_packet *packet, bool begins_datagram)
{
    if (packet->captured_bytes >= packet->wire_bytes)
        return passed_over(CAPTURE_MALFORMED);
    return (struct unwrapped){.fate = CAPTURE_CUT, .is_datagram = begins_datagram};
}

static struct unwrapped unwrap_segment(const uint8_t *segment, size_t length, struct udp_datagram *datagram)
{
    if (udp_parse_segment(segment, length, datagram) != UDP_OK)
        return passed_over(CAPTURE_MALFORMED);
    return (struct unwrapped){.fate = CAPTURE_USED, .is_datagram = true};
}

static struct unwrapped unwrap_fragment(const struct capture_packet *packet, struct fragment *fragment,
                                        struct fragments *fragments, struct udp_datagram *datagram)
{
    if (!fragment_is_valid(fragment))
        return passed_over(CAPTURE_MALFORMED);
    fragment->packet_number = packet->number;
    capture_addresses(packet, &fragment->key.from, &fragment->key.to);
    struct reassembled whole = fragments_add(fragments, fragment);
    if (!whole.pieces)
        return passed_over(CAPTURE_LONE_FRAGMENT);
    struct unwrapped result = unwrap_segment(whole.bytes, whole.length, datagram);
    result.earlier_pieces = whole.pieces - 1;
    return result;
}

static struct unwrapped unwrap_ipv4(const struct capture_packet *packet, const uint8_t *bytes, size_t length,
                                    struct fragments *fragments, struct udp_datagram *datagram)
{
    struct iphdr ip;
    if (length < sizeof(ip))
        return too_short(packet, false);
    memcpy(&ip, bytes, sizeof(ip));
    /* Asked first, because segmentation offload leaves TCP packets with lengths that cannot be. */
    if (ip.protocol != IPPROTO_UDP)
        return passed_over(CAPTURE_NOT_UDP);

    size_t offset = (ntohs(ip.frag_off) & IP_OFFMASK) * 8UL, header_bytes = ip.ihl * 4UL;
    switch (udp_parse_ipv4(bytes, length, false, datagram)) {
    case UDP_OK:
        return (struct unwrapped){.fate = CAPTURE_USED, .is_datagram = true};
    case UDP_TRUNCATED:
        return too_short(packet, !offset);
    case UDP_FRAGMENT: {
        struct fragment fragment = {.key.identifier = ip.id,
                                    .bytes = bytes + header_bytes,
                                    .offset = offset,
                                    .length = ntohs(ip.tot_len) - header_bytes,
                                    .last = !(ntohs(ip.frag_off) & IP_MF)};
        return unwrap_fragment(packet, &fragment, fragments, datagram);
    }
    default:
        return passed_over(CAPTURE_MALFORMED);
    }
}

/* Extension headers: RFC 8200, section 4. Each is 8 bytes or more, and begins with the next one's type. */
static struct unwrapped unwrap_ipv6(const struct capture_packet *packet, const uint8_t *bytes, size_t length,
                                    struct fragments *fragments, struct udp_datagram *datagram)
{
    struct ip6_hdr ip;
    struct ip6_frag piece = {0};
    if (length < sizeof(ip))
        return too_short(packet, false);
    memcpy(&ip, bytes, sizeof(ip));
    size_t at = sizeof(ip), end = at + ntohs(ip.ip6_plen);
    for (uint8_t type = ip.ip6_nxt, next; type != IPPROTO_UDP; type = next) {
        bool is_option = type == IPPROTO_HOPOPTS || type == IPPROTO_ROUTING || type == IPPROTO_DSTOPTS;
        if (piece.ip6f_offlg || !(is_option || type == IPPROTO_FRAGMENT))
            return passed_over(CAPTURE_NOT_UDP);
        if (at + sizeof(piece) > length)
            return too_short(packet, false);
        if (!is_option)
            memcpy(&piece, bytes + at, sizeof(piece));
        next = bytes[at];
        at += is_option ? 8 * (bytes[at + 1] + 1UL) : sizeof(piece);
    }
    size_t offset = ntohs(piece.ip6f_offlg & IP6F_OFF_MASK);
    bool last = !(piece.ip6f_offlg & IP6F_MORE_FRAG);
    if (bytes[0] >> 4 != VERSION_OF_IPV6 || at > end)
        return passed_over(CAPTURE_MALFORMED);
    if (end > length)
        return too_short(packet, !offset);
    if (!offset && last)
        return unwrap_segment(bytes + at, end - at, datagram);
    struct fragment fragment = {.key.identifier = piece.ip6f_ident,
                                .bytes = bytes + at,
                                .offset = offset,
                                .length = end - at,
                                .last = last};
    return unwrap_fragment(packet, &fragment, fragments, datagram);
}

struct unwrapped layers_unwrap(const struct capture_packet *packet, struct fragments *fragments,
                               struct udp_datagram *datagram)
{
    const uint8_t *bytes = packet->bytes + packet->network_offset;
    size_t length = packet->captured_bytes - packet->network_offset;
    *datagram = (struct udp_datagram){0};
    if (!length)
        return too_short(packet, false);
    if (packet->link_type == DLT_EN10MB) {
        memcpy(datagram->to.mac, packet->bytes, MAC_BYTES);
        memcpy(datagram->from.mac, packet->bytes + MAC_BYTES, MAC_BYTES);
    }
    if (packet->ethertype == ETHERTYPE_IP)
        return unwrap_ipv4(packet, bytes, length, fragments, datagram);
    if (packet->ethertype == ETHERTYPE_IPV6)
        return unwrap_ipv6(packet, bytes, length, fragments, datagram);
    return passed_over(packet->network_offset ? CAPTURE_NOT_IP : CAPTURE_UNKNOWN_LINK);
}
