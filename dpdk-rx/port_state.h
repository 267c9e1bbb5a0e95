/* What a port's set-up and its data path share. */
#pragma once

#include "dpdk-rx/port_name.h"
#include "formats/wire/board.h"

#include <stdalign.h>
#include <stdatomic.h>

/* Keeps a polling thread and DPDK's interrupt thread from using a port at once: see memif_guard.h. */
struct gate {
    alignas(CACHE_LINE_BYTES) atomic_bool inside;
};

/* Packets that the driver has given, and the caller has yet to ask for. */
struct stash {
    alignas(CACHE_LINE_BYTES) unsigned next, count;
    struct rte_mbuf *buffer[PORT_PACKETS_MAX];
};

enum sample_state { SAMPLE_WANTED, SAMPLE_FILLING, SAMPLE_FULL };

struct port {
    uint16_t id;
    unsigned queues;
    uint8_t mac[MAC_BYTES];
    struct rte_mempool *pool;
    int socket;                  /* a packet socket that sends in the driver's place; or -1 */
    int receiver;                /* af_packet's own socket; or -1 */
    char interface[IF_NAMESIZE]; /* as the device's */
    bool guarded, is_nic, is_isolated;
    atomic_bool wants_announcement;
    _Atomic uint64_t vlan; /* a struct vlan_tags */
    atomic_bool closed_off;
    struct gate receiving[QUEUES_MAX], sending[QUEUES_MAX];
    struct stash stash[QUEUES_MAX];
    alignas(CACHE_LINE_BYTES) _Atomic enum sample_state sample_state;
    _Atomic uint64_t receiver_drops;
    struct port_sample sample;
    uint8_t joined[][PORT_PACKETS_MAX][UDP_FRAME_BYTES_MAX]; /* by queue: where chained buffers are joined */
};

/* Has the driver free the buffers that the peer has read, which it does only when asked to send. */
void port_reclaim(struct port *port, unsigned queue);
