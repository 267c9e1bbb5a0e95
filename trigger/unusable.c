#include "trigger/unusable.h"
#include "common/base/error.h"
#include "formats/wire/lan.h"

#include <arpa/inet.h>
#include <net/ethernet.h>
#include <stdio.h>
#include <string.h>

static bool asks_for_us(const struct strays *strays, const uint8_t *frame, size_t length)
{
    uint8_t copy[ETHER_MIN_LEN];
    length = MIN(length, sizeof(copy));
    return arp_answer(memcpy(copy, frame, length), length, &(struct udp_endpoint){.ip = strays->ip});
}

void strays_look_at(struct strays *strays, const uint8_t *frame, size_t length)
{
    struct strays seen = {.ip = strays->ip, .udp_port = strays->udp_port};
    struct udp_datagram datagram = {0};
    enum udp_verdict verdict = udp_parse_ethernet(frame, length, false, &datagram);
    ethernet_skip(frame, length, &seen.ethertype);
    seen.to = datagram.to;
    bool is_our_port = (uint16_t)(seen.to.port - strays->udp_port) < QUEUES_MAX;
    if (verdict == UDP_FOREIGN)
        seen.kind = seen.ethertype == ETHERTYPE_IP ? STRAY_PROTOCOL : STRAY_LINK;
    else if (verdict == UDP_ARP)
        seen.kind =
            seen.ethertype == ETHERTYPE_REVARP || asks_for_us(strays, frame, length) ? STRAY_NONE : STRAY_ARP;
    else if (seen.to.ip && seen.to.ip != strays->ip)
        seen.kind = is_our_port || verdict != UDP_OK ? STRAY_ADDRESS : STRAY_ADDRESS_AND_PORT;
    else if (verdict == UDP_OK && !is_our_port)
        seen.kind = STRAY_PORT;
    if (seen.kind > strays->kind)
        *strays = seen;
}

#define SAY(...) snprintf(text, UNUSABLE_TEXT_BYTES, __VA_ARGS__)

static void describe_strays(const struct strays *strays, enum level level, char text[UNUSABLE_TEXT_BYTES])
{
    char ours[INET_ADDRSTRLEN], theirs[INET_ADDRSTRLEN];
    inet_ntop(AF_INET, &strays->ip, ours, sizeof(ours));
    inet_ntop(AF_INET, &strays->to.ip, theirs, sizeof(theirs));
    const char *port_key = level == LEVEL_L0 ? "udp_port" : "mep_port";
    switch (strays->kind) {
    case STRAY_NONE:
        SAY("they are not for the address %s and '%s' %u, or not in the boards' format", ours, port_key,
            strays->udp_port);
        break;
    case STRAY_LINK:
        SAY("the link carries %s (EtherType 0x%04x), and the trigger takes only IPv4",
            strays->ethertype == ETHERTYPE_IPV6 ? "IPv6" : "something else", strays->ethertype);
        break;
    case STRAY_PROTOCOL:
        SAY("they are IPv4, but not UDP");
        break;
    case STRAY_ARP:
        SAY("ARP asks for another address than the trigger's, %s: see --ip", ours);
        break;
    case STRAY_ADDRESS_AND_PORT:
        SAY("they go to the address %s and UDP port %u, but --ip is %s and '%s' is %u", theirs,
            strays->to.port, ours, port_key, strays->udp_port);
        break;
    case STRAY_PORT:
        SAY("they go to UDP port %u, but '%s' is %u", strays->to.port, port_key, strays->udp_port);
        break;
    case STRAY_ADDRESS:
        SAY("they go to the address %s, but --ip is %s", theirs, ours);
        break;
    }
}

static const char *advice_for(enum packet_fate fate, enum level level)
{
    switch (fate) {
    case PACKET_TRUNCATED:
    case PACKET_OVERSIZE:
        return "they are cut short or too long: see --mtu";
    case PACKET_BAD_CHECKSUM:
        return "their checksums are wrong, as when a sender on this host leaves them to its NIC: turn that "
               "offload off";
    case PACKET_FRAGMENT:
        return "they are IP fragments: some are lost, or boards of the board stream do not keep to the MTU";
    case PACKET_UNKNOWN_BOARD:
        return level == LEVEL_L0 ? "they are from unknown boards: see 'source_id' and --geometry"
                                 : "they are from unknown boards: see --sources";
    case PACKET_WRONG_QUEUE:
        return "they come to the wrong queues: give the boards the same --queues";
    case PACKET_BAD_VERSION:
    case PACKET_BAD_LENGTH:
    case PACKET_BAD_HEADER:
    case PACKET_BAD_CLUSTERS:
        return "they are not in this level's format: see --level and --input";
    default:
        return "they were all refused";
    }
}

unsigned unusable_cause(const struct books *books, const struct strays *strays, enum level level,
                        char text[UNUSABLE_TEXT_BYTES])
{
    text[0] = '\0';
    enum packet_fate chief = PACKET_FOREIGN;
    uint64_t unused = books->packets[PACKET_ARP];
    for (enum packet_fate fate = PACKET_FOREIGN; fate < PACKET_FATE_COUNT; fate++) {
        unused += books->packets[fate];
        chief = books->packets[fate] > books->packets[chief] ? fate : chief;
    }
    /* ARP for the trigger's own address is in order. */
    if (unused != books->packets_in || (!books->packets[chief] && strays->kind != STRAY_ARP))
        return 0;
    if (chief == PACKET_FOREIGN) {
        describe_strays(strays, level, text);
        return PACKET_FATE_COUNT + strays->kind;
    }
    SAY("%s (%s)", advice_for(chief, level), packet_fate_name(chief));
    return chief;
}

int unusable_capture(const char *name, const struct capture_counts *capture,
                     const counter fates[PACKET_FATE_COUNT], const struct settings *settings,
                     enum level level)
{
    static const char *const capture_advice[CAPTURE_FATES] = {
        [CAPTURE_FILTERED] = "see --filter",
        [CAPTURE_UNKNOWN_LINK] = "capture on an Ethernet interface, or on 'any'",
        [CAPTURE_CUT] = "capture again with tcpdump -s 0",
        [CAPTURE_LONE_FRAGMENT] = "a capture filter on the UDP port passes only first fragments",
    };
    enum capture_fate unread = CAPTURE_FILTERED;
    for (enum capture_fate fate = 0; fate < CAPTURE_FATES; fate++)
        unread = capture_advice[fate] && capture->fate[fate] > capture->fate[unread] ? fate : unread;
    enum packet_fate dropped = PACKET_BAD_CHECKSUM;
    for (enum packet_fate fate = dropped; fate < PACKET_FATE_COUNT; fate++)
        dropped = fates[fate] > fates[dropped] ? fate : dropped;

    if (capture->fate[unread] && capture->fate[unread] >= fates[dropped])
        return FAIL(ENODATA, "%s: no packet is usable; it has %ju packets %s: %s", name,
                    (uintmax_t)capture->fate[unread], capture_fate_names[unread].phrase,
                    capture_advice[unread]);
    if (fates[dropped])
        return FAIL(ENODATA, "%s: no packet is usable; %ju were dropped as %s: %s", name,
                    (uintmax_t)fates[dropped], packet_fate_name(dropped),
                    dropped == PACKET_BAD_CHECKSUM ? "if the capture was taken on the sender, before its NIC "
                                                     "filled in the checksums, add --fix-checksums"
                                                   : advice_for(dropped, level));
    bool is_level0 = level == LEVEL_L0;
    return FAIL(
        ENODATA,
        "%s: none of its %ju packets is %s, to UDP port %ju ('warptrig inspect' shows what it does hold%s)",
        name, (uintmax_t)capture->packets,
        !is_level0                                 ? "a MEP"
        : settings_input(settings) == INPUT_BOARDS ? "of the board stream"
                                                   : "of raw hits in that format",
        (uintmax_t)(is_level0 ? settings->network.udp_port : settings->farm.mep_port),
        is_level0 ? "; MEPs take 'trigger --level l1'" : "");
}
