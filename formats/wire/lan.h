/* What a host says to its switch and its neighbours: VLAN tags, ARP and announcements. */
#pragma once

#include "formats/wire/udp.h"

enum { VLAN_TAGS_MAX = 2, LAN_FRAME_BYTES = 60 /* Ethernet's shortest, without FCS */ };

/* As they stand in a frame, the outer one first; 0 for none. */
struct vlan_tags {
    uint32_t tag[VLAN_TAGS_MAX];
};

struct vlan_tags vlan_tags_of(const uint8_t *frame, size_t length);

static inline size_t vlan_bytes(struct vlan_tags tags)
{
    return VLAN_TAG_BYTES * (size_t)(!!tags.tag[0] + !!tags.tag[1]);
}

/* Puts them into an untagged frame that has room, and returns its new length. */
size_t vlan_insert(uint8_t *frame, size_t length, struct vlan_tags tags);

/* These two write a broadcast of LAN_FRAME_BYTES, and return that length. */

/* Asks who has `ip`, from no address of its own, so that no neighbour's table changes (RFC 5227). */
size_t lan_write_probe(uint8_t *frame, const uint8_t from[MAC_BYTES], uint32_t ip);

/* Teaches switches where `from` is. It is RARP, which hosts ignore: the trigger's ports share one IP address,
 * so gratuitous ARP would send every board to the port that spoke last. */
size_t lan_write_announcement(uint8_t *frame, const uint8_t from[MAC_BYTES]);

/* If the frame is an ARP reply from `ip`, gives its MAC address. */
bool lan_read_reply(const uint8_t *frame, size_t length, uint32_t ip, uint8_t mac[MAC_BYTES]);

/* If the frame is an ARP request for self->ip, turns it into the reply in place. */
bool arp_answer(uint8_t *frame, size_t length, const struct udp_endpoint *self);
