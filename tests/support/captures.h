/* Makes capture files, and dresses a clean one up in the ways that people really have them. */
#pragma once

#include "formats/wire/board.h"
#include "pcap-replay/capture/capture.h"
#include "tests/support/support.h"

#define FIXTURE_START_NS 1700000000000000000LL

struct fixture {
    FILE *file;
    struct capture_writer *writer;
};

struct fixture fixture_open(const char *path);
void fixture_close(struct fixture fixture);

/* Adds a datagram from 192.0.2.1 to 192.0.2.2, with `port` at both ends. */
void fixture_add(struct fixture fixture, int64_t time_ns, uint16_t port, const void *payload, size_t length);

/* The default ports and source ID. */
enum { PORT_MEP = 58913, PORT_MTP = 58914, PORT_BOARDS = 58916, SOURCE_RICH = 0x1c };

/* Adds a board's only packet of a frame: two clusters, at 1000 and 9000, of two hits and of one. */
void fixture_add_board(struct fixture fixture, int64_t time_ns, uint16_t spill, uint32_t frame,
                       uint8_t board);

/* Adds an MTP with one primitive: ID 0x6002, at time 0x1234 of the frame. */
void fixture_add_mtp(struct fixture fixture, int64_t time_ns, uint32_t frame, uint8_t source);

/* Writes `count` datagrams of 1 to 1400 random bytes, a microsecond apart. */
void fixture_random(const char *path, unsigned count);

struct disguise {
    const char *name;
    const char *command; /* turns "in" into "out", after all the below */
    uint32_t link_type;  /* as in the file's header; Ethernet if there is no `link_header` */
    const char *link_header;
    size_t link_header_bytes;
    size_t fragment_bytes; /* if set, datagrams go in pieces of this size, the last first */
    bool ipv6, big_endian, microseconds, fcs, other_traffic;
};

/* Ends with a row that has no name. */
extern const struct disguise disguises[];
const struct disguise *disguise_named(const char *name);

/* Writes the datagrams of the capture `clean` again, and gives the new file's name. */
const char *disguise_capture(const struct disguise *disguise, const char *clean);

/* Skips the test, with the reason, where Wireshark's command-line tools are not installed. */
void need_wireshark(void);

/* The next UDP datagram, whatever its checksums. Returns as capture_next_packet(). */
int capture_next_datagram(struct capture_reader *reader, struct udp_datagram *datagram, int64_t *time_ns);
