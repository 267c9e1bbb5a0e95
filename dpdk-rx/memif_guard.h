/* When its peer leaves, the memif driver unmaps the shared memory from DPDK's interrupt thread without
 * waiting for the threads that poll it (memif_disconnect() in DPDK's memif_socket.c), which then crash. The
 * guard keeps the interrupt thread waiting, and lets it handle memif's sockets only while the polling threads
 * are shut out of the ports. */
#pragma once

#include "dpdk-rx/port_state.h"

/* Guards those of the ports that are marked `guarded`. The array must stay until memif_guard_stop(). */
int memif_guard_start(struct port *const *ports, size_t count);
void memif_guard_stop(void);
