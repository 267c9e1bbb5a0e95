#include "pcap-replay/rewrite.h"

#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>

struct ipv4_packet {
    uint8_t *header;
    uint8_t *segment_check; /* of UDP or TCP, which cover the addresses too; NULL if there is none */
    bool is_udp;
};

static void set_address(const struct ipv4_packet *packet, size_t offset, uint32_t address)
{
    uint8_t *field = packet->header + offset;
    if (!address)
        return;
    checksum_adjust(packet->header + offsetof(struct iphdr, check), false, field, &address, sizeof(address));
    if (packet->segment_check)
        checksum_adjust(packet->segment_check, packet->is_udp, field, &address, sizeof(address));
    memcpy(field, &address, sizeof(address));
}

static void rewrite_ipv4(const struct rewrite *rewrite, uint8_t *header, size_t length)
{
    struct iphdr ip;
    memcpy(&ip, header, sizeof(ip));
    size_t header_bytes = ip.ihl * 4UL;
    if (ip.version != IPVERSION || header_bytes < sizeof(ip) || header_bytes > length)
        return;
    struct ipv4_packet packet = {header, NULL, ip.protocol == IPPROTO_UDP};
    size_t check_at =
        header_bytes + (packet.is_udp ? offsetof(struct udphdr, check) : offsetof(struct tcphdr, check));
    if ((packet.is_udp || ip.protocol == IPPROTO_TCP) && !(ntohs(ip.frag_off) & IP_OFFMASK) &&
        check_at + sizeof(uint16_t) <= MIN(length, ntohs(ip.tot_len)))
        packet.segment_check = header + check_at;

    set_address(&packet, offsetof(struct iphdr, saddr), rewrite->from_ip);
    set_address(&packet, offsetof(struct iphdr, daddr), rewrite->to_ip);
    if (rewrite->to_port && packet.is_udp && packet.segment_check) {
        uint8_t *field = header + header_bytes + offsetof(struct udphdr, dest);
        uint16_t port = htons(rewrite->to_port);
        checksum_adjust(packet.segment_check, true, field, &port, sizeof(port));
        memcpy(field, &port, sizeof(port));
    }
    if (rewrite->fix_checksums)
        udp_fill_checksums(header, length);
}

static void set_mac(uint8_t *field, const uint8_t *mac)
{
    if (mac_is_given(mac))
        memcpy(field, mac, MAC_BYTES);
}

void rewrite_packet(const struct rewrite *rewrite, uint8_t *frame, size_t length)
{
    set_mac(frame, rewrite->to_mac);
    set_mac(frame + MAC_BYTES, rewrite->from_mac);
    uint16_t ethertype;
    size_t offset = ethernet_skip(frame, length, &ethertype);
    if (offset && ethertype == ETHERTYPE_IP && length - offset >= sizeof(struct iphdr))
        rewrite_ipv4(rewrite, frame + offset, length - offset);
}
