/* A receive queue's packets as datagrams, with IPv4 fragments put together. A datagram counts as one packet,
 * however many pieces it came in. One thread; no allocation after fragments_reserve(). Starts zeroed. */
#pragma once

#include "formats/wire/fate.h"
#include "formats/wire/fragments.h"

struct reassembly {
    struct fragments fragments;
    uint64_t packets;
};

/* As packet_unwrap(), but PACKET_FRAGMENT is a piece that is being held, and has no fate yet. */
enum packet_fate reassembly_unwrap(struct reassembly *reassembly, const uint8_t *frame, size_t length,
                                   uint32_t ip, struct udp_datagram *datagram);

/* How many datagrams have been given up since the last call. When the input has ended, that is all that are
 * held. */
uint64_t reassembly_take_lost(struct reassembly *reassembly, bool has_ended);
