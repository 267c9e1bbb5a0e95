#include "formats/wire/udp.h"

#include <arpa/inet.h>
#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <string.h>

enum { ETHERTYPE_QINQ = 0x88a8, ETHERTYPE_QINQ_OLD = 0x9100 };

/* The Internet checksum's sum (RFC 1071), in words wide enough for the compiler to vectorise. */
static uint64_t sum_words(const void *data, size_t length)
{
    const uint8_t *bytes = data;
    uint64_t sum = 0;
    uint32_t word;
    for (size_t i = 0; i < length / 4; i++) {
        memcpy(&word, bytes + 4 * i, 4);
        sum += word;
    }
    for (size_t i = length & ~3UL; i < length; i++)
        sum += (uint32_t)bytes[i] << 8 * (i % 4);
    return sum;
}

static uint16_t checksum(uint64_t sum)
{
    for (int fold = 0; fold < 4; fold++) /* enough for any packet, and no branch to mispredict */
        sum = (sum & 0xffff) + (sum >> 16);
    return ~sum;
}

WIDEST_VECTORS static uint16_t udp_checksum(const struct iphdr *ip, const uint8_t *segment, size_t length)
{
    return checksum(sum_words(segment, length) + ip->saddr + ip->daddr + htons(IPPROTO_UDP) + htons(length));
}

static void fill_udp_checksum(const struct iphdr *ip, uint8_t *segment, size_t length)
{
    uint8_t *field = segment + offsetof(struct udphdr, check);
    memset(field, 0, sizeof(uint16_t));
    uint16_t check = udp_checksum(ip, segment, length);
    check = check ? check : 0xffff; /* 0 would mean "none" */
    memcpy(field, &check, sizeof(check));
}

size_t ethernet_skip(const uint8_t *frame, size_t length, uint16_t *ethertype)
{
    for (size_t end = ETHER_HDR_LEN; end <= length; end += VLAN_TAG_BYTES) {
        *ethertype = frame[end - 2] << 8 | frame[end - 1];
        if (*ethertype != ETHERTYPE_VLAN && *ethertype != ETHERTYPE_QINQ && *ethertype != ETHERTYPE_QINQ_OLD)
            return end;
    }
    return 0;
}

enum udp_verdict udp_parse_segment(const uint8_t *segment, size_t length, struct udp_datagram *datagram)
{
    struct udphdr udp;
    if (length < sizeof(udp))
        return UDP_BAD_HEADER;
    memcpy(&udp, segment, sizeof(udp));
    datagram->from.port = ntohs(udp.source);
    datagram->to.port = ntohs(udp.dest);
    if (ntohs(udp.len) < sizeof(udp) || ntohs(udp.len) > length)
        return UDP_BAD_HEADER;
    datagram->payload = segment + sizeof(udp);
    datagram->length = ntohs(udp.len) - sizeof(udp);
    return UDP_OK;
}

enum udp_verdict udp_parse_ipv4(const uint8_t *packet, size_t length, bool verify,
                                struct udp_datagram *datagram)
{
    struct iphdr ip;
    if (length < sizeof(ip))
        return UDP_TRUNCATED;
    memcpy(&ip, packet, sizeof(ip));
    size_t header_bytes = ip.ihl * 4UL, total_bytes = ntohs(ip.tot_len);
    if (ip.version != IPVERSION || header_bytes < sizeof(ip) || total_bytes < header_bytes)
        return UDP_BAD_HEADER;
    datagram->from.ip = ip.saddr;
    datagram->to.ip = ip.daddr;
    if (ip.protocol != IPPROTO_UDP)
        return UDP_FOREIGN;
    if (total_bytes > length)
        return UDP_TRUNCATED;
    if (verify && checksum(sum_words(packet, header_bytes)))
        return UDP_BAD_CHECKSUM;
    if (ntohs(ip.frag_off) & (IP_MF | IP_OFFMASK))
        return UDP_FRAGMENT;

    const uint8_t *segment = packet + header_bytes;
    enum udp_verdict verdict = udp_parse_segment(segment, total_bytes - header_bytes, datagram);
    if (verdict != UDP_OK || !verify)
        return verdict;
    const uint8_t *check = segment + offsetof(struct udphdr, check);
    bool has_checksum = check[0] || check[1]; /* optional over IPv4 (RFC 768) */
    return has_checksum && udp_checksum(&ip, segment, sizeof(struct udphdr) + datagram->length)
               ? UDP_BAD_CHECKSUM
               : UDP_OK;
}

bool udp_captured_checksums_hold(const uint8_t *ipv4_header, const void *addresses, size_t address_bytes,
                                 const struct udp_datagram *datagram)
{
    const uint8_t *segment = datagram->payload - sizeof(struct udphdr);
    size_t length = sizeof(struct udphdr) + datagram->length;
    uint64_t pseudo_sum = sum_words(addresses, address_bytes) + htons(IPPROTO_UDP) + htons(length);
    struct iphdr ip = {0};
    struct udphdr udp;
    memcpy(&udp, segment, sizeof(udp));
    if (ipv4_header)
        memcpy(&ip, ipv4_header, sizeof(ip));
    return (!ip.check || !checksum(sum_words(ipv4_header, ip.ihl * 4UL))) &&
           (!udp.check || udp.check + checksum(pseudo_sum) == UINT16_MAX ||
            !checksum(pseudo_sum + sum_words(segment, length)));
}

enum udp_verdict udp_parse_ethernet(const uint8_t *frame, size_t length, bool verify,
                                    struct udp_datagram *datagram)
{
    uint16_t ethertype;
    size_t offset = ethernet_skip(frame, length, &ethertype);
    if (!offset)
        return UDP_TRUNCATED;
    memcpy(datagram->to.mac, frame, MAC_BYTES);
    memcpy(datagram->from.mac, frame + MAC_BYTES, MAC_BYTES);
    if (ethertype == ETHERTYPE_IP)
        return udp_parse_ipv4(frame + offset, length - offset, verify, datagram);
    return ethertype == ETHERTYPE_ARP || ethertype == ETHERTYPE_REVARP ? UDP_ARP : UDP_FOREIGN;
}

size_t udp_wrap(uint8_t *frame, const struct udp_endpoint *from, const struct udp_endpoint *to,
                size_t payload_bytes)
{
    struct ether_header ethernet = {.ether_type = htons(ETHERTYPE_IP)};
    memcpy(ethernet.ether_dhost, to->mac, MAC_BYTES);
    memcpy(ethernet.ether_shost, from->mac, MAC_BYTES);
    memcpy(frame, &ethernet, sizeof(ethernet));

    size_t segment_bytes = sizeof(struct udphdr) + payload_bytes;
    struct iphdr ip = {
        .version = IPVERSION,
        .ihl = sizeof(ip) / 4,
        .tot_len = htons(sizeof(ip) + segment_bytes),
        .frag_off = htons(IP_DF),
        .ttl = IPDEFTTL,
        .protocol = IPPROTO_UDP,
        .saddr = from->ip,
        .daddr = to->ip,
    };
    ip.check = checksum(sum_words(&ip, sizeof(ip)));
    memcpy(frame + sizeof(ethernet), &ip, sizeof(ip));

    uint8_t *segment = frame + sizeof(ethernet) + sizeof(ip);
    struct udphdr udp = {.source = htons(from->port), .dest = htons(to->port), .len = htons(segment_bytes)};
    memcpy(segment, &udp, sizeof(udp));
    fill_udp_checksum(&ip, segment, segment_bytes);
    return UDP_FRAME_HEADER_BYTES + payload_bytes;
}

void udp_fill_checksums(uint8_t *packet, size_t length)
{
    struct iphdr ip;
    memcpy(&ip, packet, sizeof(ip));
    uint8_t *field = packet + offsetof(struct iphdr, check), *segment = packet + ip.ihl * 4UL;
    memset(field, 0, sizeof(ip.check));
    uint16_t check = checksum(sum_words(packet, segment - packet));
    memcpy(field, &check, sizeof(check));

    struct udp_datagram datagram;
    if (udp_parse_ipv4(packet, length, false, &datagram) == UDP_OK)
        fill_udp_checksum(&ip, segment, sizeof(struct udphdr) + datagram.length);
}
