#include "tests/support/captures.h"

#include "common/base/clock.h"
#include "common/base/random.h"
#include "formats/wire/mtp.h"

#include <byteswap.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <string.h>
#include <zlib.h>

struct fixture fixture_open(const char *path)
{
    struct fixture fixture = {.file = fopen(path, "we")};
    assert_non_null(fixture.file);
    assert_int_equal(capture_writer_open(&fixture.writer, fixture.file), 0);
    return fixture;
}

void fixture_close(struct fixture fixture)
{
    assert_int_equal(capture_writer_close(fixture.writer), 0);
    assert_int_equal(fclose(fixture.file), 0);
}

void fixture_add(struct fixture fixture, int64_t time_ns, uint16_t port, const void *payload, size_t length)
{
    struct udp_endpoint from = {{2, 0, 0, 0, 0, 1}, port, htonl(0xc0000201)};
    struct udp_endpoint to = {{2, 0, 0, 0, 0, 2}, port, htonl(0xc0000202)};
    uint8_t frame[UDP_FRAME_BYTES_MAX];
    memcpy(frame + UDP_FRAME_HEADER_BYTES, payload, length);
    capture_write(fixture.writer, time_ns, frame, udp_wrap(frame, &from, &to, length));
}

void fixture_add_board(struct fixture fixture, int64_t time_ns, uint16_t spill, uint32_t frame, uint8_t board)
{
    struct board_header header = {BOARD_FORMAT_VERSION, SOURCE_RICH,   board, BOARD_LAST_PACKET, frame, spill,
                                  .cluster_count = 2,   .hit_count = 3};
    int32_t clusters[] = {board_cluster(1000, 2), board_cluster(9000, 1)};
    uint16_t hits[] = {board_hit(7, 0), board_hit(300, 127), board_hit(487, 0)};
    uint8_t payload[64];
    fixture_add(fixture, time_ns, PORT_BOARDS, payload, board_encode(payload, &header, clusters, hits));
}

void fixture_add_mtp(struct fixture fixture, int64_t time_ns, uint32_t frame, uint8_t source)
{
    struct mtp_header header = {.frame = frame, .source = source, .count = 1};
    uint32_t word = mtp_word(0x1234, PRIMITIVE_UNJUDGED | 2);
    uint8_t payload[MTP_BYTES_MAX];
    fixture_add(fixture, time_ns, PORT_MTP, payload, mtp_encode(payload, &header, &word, 0));
}

void fixture_random(const char *path, unsigned count)
{
    struct random random = {count};
    struct fixture fixture = fixture_open(path);
    for (unsigned i = 0; i < count; i++) {
        uint8_t payload[1400];
        size_t length = 1 + random_below(&random, sizeof(payload));
        for (size_t at = 0; at < length; at++)
            payload[at] = random_bits(&random);
        fixture_add(fixture, FIXTURE_START_NS + 1000 * i, 50000, payload, length);
    }
    fixture_close(fixture);
}

#define LINK(type, header) \
    .link_type = (type), .link_header = (header), .link_header_bytes = sizeof(header) - 1
#define MACS "\2\0\0\0\0\2\2\0\0\0\0\1"
#define COOKED_V1 "\0\0\0\1\0\6\2\0\0\0\0\1\0\0"
#define COOKED_V2_TAIL "\0\0\0\0\0\2\0\1\0\6\2\0\0\0\0\1\0\0"
#define VLAN "\x81\0\0\7"
#define IPV4 "\x08\0"
#define IPV6 "\x86\xdd"

const struct disguise disguises[] = {
    {"microseconds", .microseconds = true},
    {"big-endian", .big_endian = true},
    {"big-endian-microseconds", .big_endian = true, .microseconds = true},
    {"gzip", .command = "gzip <in >out"},
    {"gzip-in-two-members", .command = "(head -c 999 in | gzip; tail -c +1000 in | gzip) >out"},
    {"vlan", LINK(1, MACS VLAN IPV4)},
    {"qinq", LINK(1, MACS "\x88\xa8\0\3" VLAN IPV4)},
    {"cooked-v1", LINK(113, COOKED_V1 IPV4)},
    {"cooked-v1-vlan", LINK(113, COOKED_V1 VLAN IPV4)},
    {"cooked-v2", LINK(276, IPV4 COOKED_V2_TAIL)},
    {"cooked-v2-vlan", LINK(276, "\x81\0" COOKED_V2_TAIL "\0\7" IPV4)},
    {"raw-ip", LINK(101, "")},
    {"raw-ipv6", LINK(101, ""), .ipv6 = true},
    {"link-type-ipv4", LINK(228, "")},
    {"link-type-ipv6", LINK(229, ""), .ipv6 = true},
    {"loopback", LINK(0, "\2\0\0\0")},
    {"loopback-macos-ipv6", LINK(0, "\x1e\0\0\0"), .ipv6 = true},
    {"loopback-openbsd", LINK(108, "\0\0\0\2")},
    {"ipv6", LINK(1, MACS IPV6), .ipv6 = true},
    {"fcs-unannounced", .fcs = true},
    {"fcs-announced", LINK(0x24000001, MACS IPV4), .fcs = true},
    {"fragments", .fragment_bytes = 64, .fcs = true},
    {"fragments-ipv6", LINK(1, MACS IPV6), .ipv6 = true, .fragment_bytes = 64},
    {"other-traffic", .other_traffic = true},
    {"pcapng", .command = "editcap -F pcapng in out"},
    {"all-at-once", LINK(113, COOKED_V1 VLAN IPV6), .ipv6 = true, .fragment_bytes = 128, .big_endian = true,
     .other_traffic = true, .command = "editcap -F pcapng in - | gzip >out"},
    {0},
};

const struct disguise *disguise_named(const char *name)
{
    const struct disguise *disguise = disguises;
    while (strcmp(disguise->name, name) != 0)
        disguise++;
    return disguise;
}

struct dresser {
    struct disguise as;
    FILE *file;
    int64_t time_ns;
    uint32_t identifier;
};

static void put_words(struct dresser *dresser, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fwrite(&(uint32_t){dresser->as.big_endian ? bswap_32(words[i]) : words[i]}, 4, 1, dresser->file);
}

struct piece {
    uint8_t protocol;
    const uint8_t *bytes;
    size_t offset, length;
    bool more;
};

static uint8_t *put_ipv4(uint8_t *at, const struct piece *piece, uint32_t identifier)
{
    struct iphdr ip = {.version = 4,
                       .ihl = 5,
                       .tot_len = htons(sizeof(ip) + piece->length),
                       .id = identifier,
                       .frag_off = htons(piece->offset / 8 | (piece->more ? IP_MF : 0)),
                       .ttl = 64,
                       .protocol = piece->protocol,
                       .saddr = htonl(0xc0000201),
                       .daddr = htonl(0xc0000202)};
    return mempcpy(at, &ip, sizeof(ip));
}

/* Always with a hop-by-hop header, so that there is one to pass over. */
static uint8_t *put_ipv6(uint8_t *at, const struct piece *piece, uint32_t identifier)
{
    bool whole = !piece->offset && !piece->more;
    uint8_t options[8] = {whole ? piece->protocol : IPPROTO_FRAGMENT, 0, IP6OPT_PADN, 4};
    struct ip6_frag fragment = {piece->protocol, 0, htons(piece->offset | piece->more), identifier};
    struct ip6_hdr ip = {.ip6_src.s6_addr = {0x20, 0x01, 0x0d, 0xb8, [15] = 1},
                         .ip6_dst.s6_addr = {0x20, 0x01, 0x0d, 0xb8, [15] = 2}};
    ip.ip6_vfc = 6 << 4;
    ip.ip6_plen = htons(sizeof(options) + (whole ? 0 : sizeof(fragment)) + piece->length);
    ip.ip6_nxt = IPPROTO_HOPOPTS;
    at = mempcpy(mempcpy(at, &ip, sizeof(ip)), options, sizeof(options));
    return whole ? at : mempcpy(at, &fragment, sizeof(fragment));
}

static void put_packet(struct dresser *dresser, struct piece piece)
{
    uint8_t packet[UDP_FRAME_BYTES_MAX + 128];
    uint8_t *end = mempcpy(packet, dresser->as.link_header, dresser->as.link_header_bytes);
    end = (dresser->as.ipv6 ? put_ipv6 : put_ipv4)(end, &piece, dresser->identifier);
    end = mempcpy(end, piece.bytes + piece.offset, piece.length);
    if (dresser->as.fcs)
        end = mempcpy(end, &(uint32_t){crc32(0, packet, end - packet)}, 4);
    uint32_t fraction = dresser->time_ns % NS_PER_S / (dresser->as.microseconds ? 1000 : 1);
    put_words(dresser, (uint32_t[]){dresser->time_ns / NS_PER_S, fraction, end - packet, end - packet}, 4);
    fwrite(packet, 1, end - packet, dresser->file);
}

static void put_datagram(struct dresser *dresser, const struct udp_datagram *datagram)
{
    uint8_t segment[UDP_FRAME_BYTES_MAX];
    uint16_t header[4] = {htons(datagram->from.port), htons(datagram->to.port),
                          htons(sizeof(header) + datagram->length)};
    memcpy(mempcpy(segment, header, sizeof(header)), datagram->payload, datagram->length);
    size_t length = sizeof(header) + datagram->length;
    size_t step = dresser->as.fragment_bytes ? dresser->as.fragment_bytes : length;
    dresser->identifier++;
    for (size_t i = howmany(length, step); i--;)
        put_packet(dresser, (struct piece){IPPROTO_UDP, segment, i * step, MIN(step, length - i * step),
                                           (i + 1) * step < length});
    if (dresser->as.other_traffic) /* the same bytes, which must not be taken twice */
        put_packet(dresser, (struct piece){IPPROTO_TCP, segment, 0, length, false});
}

const char *disguise_capture(const struct disguise *disguise, const char *clean)
{
    static const struct disguise ethernet = {LINK(1, MACS IPV4)};
    struct dresser dresser = {.as = *disguise, .file = fopen("in", "we")};
    assert_non_null(dresser.file);
    if (!disguise->link_header) {
        dresser.as.link_type = ethernet.link_type;
        dresser.as.link_header = ethernet.link_header;
        dresser.as.link_header_bytes = ethernet.link_header_bytes;
    }
    uint32_t magic = disguise->microseconds ? 0xa1b2c3d4 : 0xa1b23c4d;
    uint32_t version = disguise->big_endian ? 2 << 16 | 4 : 4 << 16 | 2;
    put_words(&dresser, (uint32_t[]){magic, version, 0, 0, 65535, dresser.as.link_type}, 6);

    struct capture_reader *reader;
    struct udp_datagram datagram;
    assert_int_equal(capture_open(&reader, clean), 0);
    while (capture_next_datagram(reader, &datagram, &dresser.time_ns) == 1)
        put_datagram(&dresser, &datagram);
    capture_close(reader);
    assert_int_equal(fclose(dresser.file), 0);

    if (disguise->command && strstr(disguise->command, "editcap"))
        need_wireshark();
    const char *path = text("%s.pcap", disguise->name);
    run_ok("%s && mv out %s", disguise->command ? disguise->command : "mv in out", path);
    return path;
}

void need_wireshark(void)
{
    if (run("command -v tshark && command -v editcap && command -v mergecap").status)
        skip_because("tshark, editcap and mergecap are not installed");
}

int capture_next_datagram(struct capture_reader *reader, struct udp_datagram *datagram, int64_t *time_ns)
{
    struct capture_packet packet;
    int status;
    while ((status = capture_next_packet(reader, &packet)) == 1)
        if (capture_unwrap(reader, &packet, datagram)) {
            *time_ns = packet.time_ns;
            break;
        }
    return status;
}
