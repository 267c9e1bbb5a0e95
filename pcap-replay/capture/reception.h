/* Which of a capture's datagrams the trigger gets. Every command that judges a capture asks here, so all read
 * it alike. Unlike a live port it takes IPv6, any link type, and any address if nothing goes to the trigger's
 * own. */
#pragma once

#include "common/settings/settings.h"
#include "formats/wire/fate.h"
#include "pcap-replay/capture/capture.h"

struct reception {
    const struct settings *settings;
    bool is_level1;
    bool has_own_address; /* the capture has datagrams to its `ip`, so others are not for this trigger */
};

/* Looks at the start of the capture, unless that is a pipe. */
struct reception reception_of(struct paths paths, const struct settings *settings, bool is_level1);

/* For a packet that unwrapped: PACKET_USED, PACKET_FOREIGN or PACKET_BAD_CHECKSUM. */
enum packet_fate reception_fate(struct reception *reception, const struct capture_packet *packet,
                                const struct udp_datagram *datagram);
