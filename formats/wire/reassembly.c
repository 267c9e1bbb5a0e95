#include "formats/wire/reassembly.h"

#include <netinet/ip.h>
#include <string.h>

enum packet_fate reassembly_unwrap(struct reassembly *reassembly, const uint8_t *frame, size_t length,
                                   uint32_t ip, struct udp_datagram *datagram)
{
    reassembly->packets++;
    enum packet_fate fate = packet_unwrap(frame, length, ip, datagram);
    if (fate != PACKET_FRAGMENT)
        return fate;

    struct iphdr header; /* which has been checked */
    const uint8_t *packet = frame + ethernet_skip(frame, length, &(uint16_t){0});
    memcpy(&header, packet, sizeof(header));
    struct fragment fragment = {
        .key = {header.id, .from.s6_addr32[3] = header.saddr, .to.s6_addr32[3] = header.daddr},
        .packet_number = reassembly->packets,
        .bytes = packet + header.ihl * 4UL,
        .offset = (ntohs(header.frag_off) & IP_OFFMASK) * 8UL,
        .length = ntohs(header.tot_len) - header.ihl * 4UL,
        .last = !(ntohs(header.frag_off) & IP_MF),
    };
    if (!fragment_is_valid(&fragment))
        return PACKET_BAD_IP_HEADER;
    struct reassembled whole = fragments_add(&reassembly->fragments, &fragment);
    if (!whole.pieces)
        return PACKET_FRAGMENT;
    if (udp_parse_segment(whole.bytes, whole.length, datagram) != UDP_OK)
        return PACKET_BAD_IP_HEADER;
    const uint32_t addresses[] = {header.saddr, header.daddr};
    return udp_captured_checksums_hold(NULL, addresses, sizeof(addresses), datagram) ? PACKET_USED
                                                                                     : PACKET_BAD_CHECKSUM;
}

uint64_t reassembly_take_lost(struct reassembly *reassembly, bool has_ended)
{
    struct fragments *fragments = &reassembly->fragments;
    uint64_t lost = fragments->dropped + (has_ended ? fragments->pending : 0);
    fragments->dropped = 0;
    fragments->pending *= !has_ended;
    return lost;
}
