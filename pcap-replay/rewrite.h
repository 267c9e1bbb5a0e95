/* Changes to recorded packets. A checksum is adjusted, so one that was wrong or absent stays so. */
#pragma once

#include "formats/wire/udp.h"

#include <string.h>

/* What is zero is left as recorded. */
struct rewrite {
    uint8_t to_mac[MAC_BYTES], from_mac[MAC_BYTES];
    uint32_t to_ip, from_ip; /* of IPv4 packets, as the rest */
    uint64_t to_port;        /* of UDP */
    bool fix_checksums;      /* of the IPv4 header, and of whole UDP datagrams */
};

static inline bool mac_is_given(const uint8_t mac[MAC_BYTES])
{
    return memcmp(mac, (uint8_t[MAC_BYTES]){0}, MAC_BYTES) != 0;
}

/* `frame` has its Ethernet header at least. */
void rewrite_packet(const struct rewrite *rewrite, uint8_t *frame, size_t length);

/* Makes `check` fit after `bytes` of what it covers, an even number at an even offset, have changed
 * (RFC 1624). Zero is UDP's "no checksum", and all ones stands for it. */
static inline void checksum_adjust(uint8_t *check, bool is_udp, const void *before, const void *after,
                                   size_t bytes)
{
    uint16_t word;
    memcpy(&word, check, sizeof(word));
    if (is_udp && !word)
        return;
    uint32_t sum = (uint16_t)~word;
    for (size_t i = 0; i < bytes; i += sizeof(word)) {
        memcpy(&word, (const char *)before + i, sizeof(word));
        sum += (uint16_t)~word;
        memcpy(&word, (const char *)after + i, sizeof(word));
        sum += word;
    }
    sum = (sum & 0xffff) + (sum >> 16);
    word = ~(sum + (sum >> 16));
    word = is_udp && !word ? UINT16_MAX : word;
    memcpy(check, &word, sizeof(word));
}
