/* The layers that captures have and our ports do not: other link types, IPv6 and fragments. */
#pragma once

#include "formats/wire/fragments.h"
#include "pcap-replay/capture/capture.h"

/* Sets the packet's `ethertype` and `network_offset`. */
void layers_find_network(struct capture_packet *packet);

struct unwrapped {
    enum capture_fate fate;
    unsigned earlier_pieces; /* fragments that were lone until this packet came, and now share its fate */
    bool is_datagram;        /* the packet completes a UDP datagram, or begins one that is cut */
};

/* Fills `datagram` for CAPTURE_USED. */
struct unwrapped layers_unwrap(const struct capture_packet *packet, struct fragments *fragments,
                               struct udp_datagram *datagram);
