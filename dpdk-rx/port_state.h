/* What a port's set-up (port.c) and its data path (port_packets.c) share. */
#pragma once

#include "dpdk-rx/port.h"
#include "formats/wire/board.h"

#include <stdalign.h>
#include <stdatomic.h>

/* Keeps a polling thread and DPDK's interrupt thread from using a port at once: see memif_guard.h. */
struct gate {
    alignas(CACHE_LINE_BYTES) atomic_bool inside;
};

enum sample_state { SAMPLE_WANTED, SAMPLE_FILLING, SAMPLE_FULL };

struct port {
    uint16_t id;
    unsigned queues;
    uint8_t mac[MAC_BYTES];
    struct rte_mempool *pool;
    int socket; /* a packet socket that sends in the driver's place; or -1 */
    bool guarded;
    atomic_bool closed_off;
    struct gate receiving[QUEUES_MAX], sending[QUEUES_MAX];
    alignas(CACHE_LINE_BYTES) _Atomic enum sample_state sample_state;
    struct port_sample sample;
    uint8_t joined[][PORT_PACKETS_MAX][UDP_FRAME_BYTES_MAX]; /* by queue: where chained buffers are joined */
};

/* Has the driver free the buffers that the peer has read, which it does only when asked to send. */
void port_reclaim(struct port *port, unsigned queue);
