/* Ethernet, VLAN, IPv4 and UDP: the one packet parser of files, ports and models. */
#pragma once

#include "common/base/base.h"

enum {
    MAC_BYTES = 6,
    VLAN_TAG_BYTES = 4,
    UDP_FRAME_HEADER_BYTES = 14 + 20 + 8, /* as udp_wrap() writes it */
    UDP_FRAME_BYTES_MAX = 9216,
};

/* What the layers up to UDP make of a packet. */
enum udp_verdict {
    UDP_OK,
    UDP_ARP,          /* or RARP */
    UDP_FOREIGN,      /* not UDP over IPv4 */
    UDP_TRUNCATED,    /* shorter than its headers say */
    UDP_BAD_HEADER,   /* lengths or a version that cannot be */
    UDP_BAD_CHECKSUM, /* of the IPv4 header or of the datagram */
    UDP_FRAGMENT,
};

struct udp_endpoint {
    uint8_t mac[MAC_BYTES];
    uint16_t port; /* host order */
    uint32_t ip;   /* network order; 0 for IPv6 */
};

struct udp_datagram {
    struct udp_endpoint from, to;
    const uint8_t *payload;
    size_t length;
};

/* Passes over the Ethernet header and any VLAN tags: gives the offset of what they carry and its EtherType,
 * or 0 if the frame ends first. */
size_t ethernet_skip(const uint8_t *frame, size_t length, uint16_t *ethertype);

/* Each fills `datagram` for UDP_OK, and its own layer's addresses as soon as it has read them. Bytes after
 * the datagram (padding, an FCS) are ignored. A capture taken on the sending host holds checksums that
 * its NIC had yet to fill in, hence `verify`. */
enum udp_verdict udp_parse_ethernet(const uint8_t *frame, size_t length, bool verify,
                                    struct udp_datagram *datagram);
enum udp_verdict udp_parse_ipv4(const uint8_t *packet, size_t length, bool verify,
                                struct udp_datagram *datagram);
enum udp_verdict udp_parse_segment(const uint8_t *segment, size_t length, struct udp_datagram *datagram);

/* Verifies a parsed datagram as a capture holds it. A sender that leaves checksums to its NIC writes 0 in the
 * IPv4 header, and in the UDP header 0 or the sum of the pseudo-header; those pass. `ipv4_header` is NULL for
 * IPv6. */
bool udp_captured_checksums_hold(const uint8_t *ipv4_header, const void *addresses, size_t address_bytes,
                                 const struct udp_datagram *datagram);

/* Writes the headers, with checksums, before the payload at frame + UDP_FRAME_HEADER_BYTES. Returns the
 * frame's length. */
size_t udp_wrap(uint8_t *frame, const struct udp_endpoint *from, const struct udp_endpoint *to,
                size_t payload_bytes);

/* Sets the checksum of an IPv4 header, which must be whole, and that of a whole UDP datagram after it. */
void udp_fill_checksums(uint8_t *packet, size_t length);
