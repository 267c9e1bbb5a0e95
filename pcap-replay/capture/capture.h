/* Capture files. A reader or a writer belongs to one thread at a time. */
#pragma once

#include "common/input/paths.h"
#include "formats/wire/udp.h"

#include <netinet/in.h>
#include <stdio.h>

/* What became of a packet. */
enum capture_fate {
    CAPTURE_USED,          /* handed over: as a packet or, once unwrapped, in a datagram */
    CAPTURE_FILTERED,      /* by capture_set_filter() */
    CAPTURE_UNKNOWN_LINK,  /* a link type that we cannot look into */
    CAPTURE_NOT_IP,        /* ARP, LLDP, spanning tree... */
    CAPTURE_NOT_UDP,       /* TCP, ICMP... */
    CAPTURE_CUT,           /* the snap length took bytes that matter */
    CAPTURE_MALFORMED,     /* lengths or a version that cannot be */
    CAPTURE_LONE_FRAGMENT, /* a repeat, or of a datagram that is not whole (yet) */
    CAPTURE_FATES,
};

/* For each fate, a word for JSON and a phrase that follows "12 packets ". */
extern const struct capture_fate_name {
    const char *key, *phrase;
} capture_fate_names[CAPTURE_FATES];

struct capture_counts {
    uint64_t packets, wire_bytes;
    uint64_t fate[CAPTURE_FATES]; /* they add up to `packets` */
    uint64_t first_cut;           /* the number of the first CAPTURE_CUT packet */
    uint64_t udp_datagrams;       /* after reassembly, cut ones included */
    uint64_t reassembled;         /* datagrams that came in IP fragments */
    uint64_t untimed, backwards;  /* packets without a timestamp; packets stamped before an earlier one */
};

struct capture_packet {
    const uint8_t *bytes;
    size_t captured_bytes, wire_bytes; /* both without an FCS that the file announces */
    uint64_t number;                   /* from 1, as Wireshark shows it */
    int64_t time_ns;                   /* since 1970, as recorded; 0 where the packet has none */
    int64_t elapsed_ns;                /* since the first packet, and never going back: see timeline.h */
    int link_type;                     /* libpcap's DLT_ value */
    uint16_t ethertype;                /* of what the link header and VLAN tags carry; 0 if unknown */
    size_t network_offset;             /* where that begins in `bytes` */
};

struct capture_reader;

/* Opens pcap or pcapng, compressed or not; "-" is standard input. `path` must outlive the reader.
 * -ENOEXEC: it is neither. */
int capture_open(struct capture_reader **result, const char *path);

/* The same for files that continue one another, in any order: see series.h. Their packets are numbered on. */
int capture_open_all(struct capture_reader **result, struct paths paths);
void capture_close(struct capture_reader *reader);

/* From now on, passes over the packets that this tcpdump expression does not match. If it does not suit
 * a link type that comes later, reading fails there. */
int capture_set_filter(struct capture_reader *reader, const char *expression);

/* The next packet, valid until the next call.
 * 1: got one. 0: the file's true end. -errno: the message names the file, the packet and the cause. */
int capture_next_packet(struct capture_reader *reader, struct capture_packet *packet);

/* Whether the packet just read holds or completes a UDP datagram; if not, counts why. Call it at most once a
 * packet. Checksums are not verified. */
bool capture_unwrap(struct capture_reader *reader, const struct capture_packet *packet,
                    struct udp_datagram *datagram);

/* For a packet that unwrapped. Checksums that the sender left to its NIC hold. */
bool capture_checksums_hold(const struct capture_packet *packet, const struct udp_datagram *datagram);

/* The addresses of a packet that unwrapped, with IPv4 ones mapped into IPv6. */
void capture_addresses(const struct capture_packet *packet, struct in6_addr *from, struct in6_addr *to);

/* Of all that has been read so far. */
const struct capture_counts *capture_counts(const struct capture_reader *reader);

/* Those met so far: "Ethernet", "Linux cooked v2, Raw IP"... */
const char *capture_link_name(const struct capture_reader *reader);

struct capture_writer;

/* Writes Ethernet frames to `file` as pcap with nanosecond times. The file stays the caller's. */
int capture_writer_open(struct capture_writer **result, FILE *file);
void capture_write(struct capture_writer *writer, int64_t time_ns, const void *frame, size_t length);

/* Fails if any write did. */
int capture_writer_close(struct capture_writer *writer);
