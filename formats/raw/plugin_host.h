/* The front end of a user's decoder: it keeps the senders' states, checks what comes back, and lists the
 * edges. */
#pragma once

#include "formats/raw/front_end.h"

struct plugin_host *plugin_host_open(const struct network_settings *network, struct front_clock clock);

/* Takes NULL. */
void plugin_host_close(struct plugin_host *host);

/* As front_end_slice() and front_end_flush(), for `slices` that start empty. */
enum packet_fate plugin_host_slice(struct plugin_host *host, const struct udp_datagram *datagram,
                                   struct slices *slices);
bool plugin_host_flush(struct plugin_host *host, struct slices *slices);

/* What the decoder gave last. */
const struct warptrig_slice *plugin_host_latest(const struct plugin_host *host);
