#include "formats/wire/lan.h"

#include <arpa/inet.h>
#include <netinet/if_ether.h>
#include <string.h>

enum { TAGS_AT = 2 * MAC_BYTES };

struct vlan_tags vlan_tags_of(const uint8_t *frame, size_t length)
{
    struct vlan_tags tags = {0};
    uint16_t ethertype;
    size_t header_bytes = ethernet_skip(frame, length, &ethertype);
    if (header_bytes)
        memcpy(&tags, frame + TAGS_AT, MIN(header_bytes - ETHER_HDR_LEN, sizeof(tags)));
    return tags;
}

size_t vlan_insert(uint8_t *frame, size_t length, struct vlan_tags tags)
{
    size_t bytes = vlan_bytes(tags);
    if (!bytes)
        return length;
    memmove(frame + TAGS_AT + bytes, frame + TAGS_AT, length - TAGS_AT);
    memcpy(frame + TAGS_AT, &tags, bytes);
    return length + bytes;
}

static size_t write_request(uint8_t *frame, uint16_t ethertype, uint16_t operation, const uint8_t *from,
                            uint32_t ip)
{
    struct ether_header header = {.ether_type = htons(ethertype)};
    memset(header.ether_dhost, 0xff, MAC_BYTES);
    memcpy(header.ether_shost, from, MAC_BYTES);
    struct ether_arp arp = {
        .ea_hdr = {htons(ARPHRD_ETHER), htons(ETHERTYPE_IP), MAC_BYTES, sizeof(ip), htons(operation)}};
    memcpy(arp.arp_sha, from, MAC_BYTES);
    memcpy(arp.arp_tpa, &ip, sizeof(ip));
    if (operation == ARPOP_RREQUEST)
        memcpy(arp.arp_tha, from, MAC_BYTES);
    memset(frame, 0, LAN_FRAME_BYTES);
    memcpy(frame, &header, sizeof(header));
    memcpy(frame + sizeof(header), &arp, sizeof(arp));
    return LAN_FRAME_BYTES;
}

size_t lan_write_probe(uint8_t *frame, const uint8_t from[MAC_BYTES], uint32_t ip)
{
    return write_request(frame, ETHERTYPE_ARP, ARPOP_REQUEST, from, ip);
}

size_t lan_write_announcement(uint8_t *frame, const uint8_t from[MAC_BYTES])
{
    return write_request(frame, ETHERTYPE_REVARP, ARPOP_RREQUEST, from, 0);
}

/* The offset of an ARP packet for IPv4 with that operation, which is copied to `arp`; or 0. */
static size_t read_arp(const uint8_t *frame, size_t length, uint16_t operation, struct ether_arp *arp)
{
    uint16_t ethertype;
    size_t offset = ethernet_skip(frame, length, &ethertype);
    if (!offset || ethertype != ETHERTYPE_ARP || length - offset < sizeof(*arp))
        return 0;
    memcpy(arp, frame + offset, sizeof(*arp));
    return ntohs(arp->arp_hrd) == ARPHRD_ETHER && ntohs(arp->arp_pro) == ETHERTYPE_IP &&
                   ntohs(arp->arp_op) == operation
               ? offset
               : 0;
}

bool lan_read_reply(const uint8_t *frame, size_t length, uint32_t ip, uint8_t mac[MAC_BYTES])
{
    struct ether_arp arp;
    if (!read_arp(frame, length, ARPOP_REPLY, &arp) || memcmp(arp.arp_spa, &ip, sizeof(ip)) != 0)
        return false;
    memcpy(mac, arp.arp_sha, MAC_BYTES);
    return true;
}

bool arp_answer(uint8_t *frame, size_t length, const struct udp_endpoint *self)
{
    struct ether_arp arp;
    size_t offset = read_arp(frame, length, ARPOP_REQUEST, &arp);
    if (!offset || memcmp(arp.arp_tpa, &self->ip, sizeof(self->ip)) != 0)
        return false;

    arp.arp_op = htons(ARPOP_REPLY);
    memcpy(arp.arp_tha, arp.arp_sha, MAC_BYTES);
    memcpy(arp.arp_tpa, arp.arp_spa, sizeof(self->ip));
    memcpy(arp.arp_sha, self->mac, MAC_BYTES);
    memcpy(arp.arp_spa, &self->ip, sizeof(self->ip));
    memcpy(frame + offset, &arp, sizeof(arp));
    memcpy(frame, arp.arp_tha, MAC_BYTES);
    memcpy(frame + MAC_BYTES, self->mac, MAC_BYTES);
    return true;
}
