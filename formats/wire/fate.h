/* Every packet that reaches us ends in exactly one of these. docs/operation.md says what each means. */
#pragma once

#include "common/base/counter.h"
#include "formats/wire/board.h"
#include "formats/wire/udp.h"

#define PACKET_FATES(X) X(PACKET_USED, "used") UNUSED_PACKET_FATES(X)
#define UNUSED_PACKET_FATES(X)               \
    X(PACKET_ARP, "arp")                     \
    X(PACKET_FOREIGN, "foreign")             \
    X(PACKET_TRUNCATED, "truncated")         \
    X(PACKET_OVERSIZE, "oversize")           \
    X(PACKET_BAD_IP_HEADER, "bad_ip_header") \
    X(PACKET_BAD_CHECKSUM, "bad_checksum")   \
    X(PACKET_FRAGMENT, "fragment")           \
    X(PACKET_BAD_VERSION, "bad_version")     \
    X(PACKET_BAD_LENGTH, "bad_length")       \
    X(PACKET_BAD_HEADER, "bad_header")       \
    X(PACKET_BAD_CLUSTERS, "bad_clusters")   \
    X(PACKET_UNKNOWN_BOARD, "unknown_board") \
    X(PACKET_WRONG_QUEUE, "wrong_queue")     \
    X(PACKET_DUPLICATE, "duplicate")         \
    X(PACKET_CONFLICT, "conflict")           \
    X(PACKET_OVERFULL, "overfull")           \
    X(PACKET_LATE, "late")                   \
    X(PACKET_WILD, "wild")

#define FATE_ENUM(fate, name) fate,
enum packet_fate { PACKET_FATES(FATE_ENUM) PACKET_FATE_COUNT };

static inline const char *packet_fate_name(enum packet_fate fate)
{
#define FATE_NAME(fate, name) name,
    return (const char *[]){PACKET_FATES(FATE_NAME)}[fate];
}

/* Whether a packet with this fate may have held data that was not used. A late one may be a mere repeat; if
 * it is not, its frame has been counted as incomplete or missing. */
#define PACKET_FATE_IS_LOSS(fate) \
    ((fate) > PACKET_FOREIGN && (fate) != PACKET_DUPLICATE && (fate) != PACKET_LATE)

static inline enum packet_fate packet_fate_of_udp(enum udp_verdict verdict)
{
    return (const enum packet_fate[]){
        [UDP_OK] = PACKET_USED,
        [UDP_ARP] = PACKET_ARP,
        [UDP_FOREIGN] = PACKET_FOREIGN,
        [UDP_TRUNCATED] = PACKET_TRUNCATED,
        [UDP_BAD_HEADER] = PACKET_BAD_IP_HEADER,
        [UDP_BAD_CHECKSUM] = PACKET_BAD_CHECKSUM,
        [UDP_FRAGMENT] = PACKET_FRAGMENT,
    }[verdict];
}

/* PACKET_USED, with `datagram` filled, for a sound datagram to `ip`. `frame` is NULL for one that is too
 * long. */
static inline enum packet_fate packet_unwrap(const uint8_t *frame, size_t length, uint32_t ip,
                                             struct udp_datagram *datagram)
{
    *datagram = (struct udp_datagram){.to.ip = ip};
    enum packet_fate fate =
        frame ? packet_fate_of_udp(udp_parse_ethernet(frame, length, true, datagram)) : PACKET_OVERSIZE;
    return datagram->to.ip == ip || fate == PACKET_BAD_CHECKSUM ? fate : PACKET_FOREIGN;
}

static inline enum packet_fate packet_fate_of_board(enum board_verdict verdict)
{
    return (const enum packet_fate[]){
        [BOARD_OK] = PACKET_USED,
        [BOARD_BAD_VERSION] = PACKET_BAD_VERSION,
        [BOARD_BAD_LENGTH] = PACKET_BAD_LENGTH,
        [BOARD_BAD_HEADER] = PACKET_BAD_HEADER,
        [BOARD_BAD_CLUSTERS] = PACKET_BAD_CLUSTERS,
    }[verdict];
}

/* What a receive queue has taken in. It is part of the card's registers too. */
struct intake_counts {
    counter packets_in, packets[PACKET_FATE_COUNT];
    counter events_in, events_shed;
    counter hits_in; /* of those events */
};
