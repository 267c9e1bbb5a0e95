#include "pcap-replay/capture/reception.h"

#include "common/input/input.h"

enum { PACKETS_LOOKED_AT = 10000 };

static bool is_for_our_port(const struct reception *reception, const struct udp_datagram *datagram)
{
    return reception->is_level1
               ? (uint16_t)(datagram->to.port - reception->settings->farm.mep_port) < QUEUES_MAX
               : settings_takes_port(reception->settings, datagram->to.port);
}

struct reception reception_of(struct paths paths, const struct settings *settings, bool is_level1)
{
    struct reception reception = {settings, is_level1, false};
    struct capture_reader *reader;
    if (input_is_pipe(paths.item[0]) || capture_open_all(&reader, paths))
        return reception; /* whoever reads it will meet the same failure */
    struct capture_packet packet;
    struct udp_datagram datagram;
    for (int i = 0;
         i < PACKETS_LOOKED_AT && !reception.has_own_address && capture_next_packet(reader, &packet) > 0; i++)
        if (capture_unwrap(reader, &packet, &datagram))
            reception_fate(&reception, &packet, &datagram);
    capture_close(reader);
    return reception;
}

enum packet_fate reception_fate(struct reception *reception, const struct capture_packet *packet,
                                const struct udp_datagram *datagram)
{
    if (!is_for_our_port(reception, datagram))
        return PACKET_FOREIGN;
    if (!reception->settings->network.fix_checksums && !capture_checksums_hold(packet, datagram))
        return PACKET_BAD_CHECKSUM;
    bool is_to_own_address = datagram->to.ip == reception->settings->network.ip;
    reception->has_own_address |= is_to_own_address;
    return is_to_own_address || !reception->has_own_address ? PACKET_USED : PACKET_FOREIGN;
}
