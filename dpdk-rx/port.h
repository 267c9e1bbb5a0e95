/* DPDK ports, with DPDK itself kept out of sight. A process opens its ports once.
 *
 * A port is named as the user types it:
 *   memif:NAME           shared memory with another process; a NAME with a slash is a socket file
 *   eth0, af_packet:eth0 a Linux interface, through the kernel
 *   af_xdp:eth0          the same, past most of the kernel
 *   0000:3b:00.0         a NIC that DPDK drives
 *   net_NAME,...         any other virtual device, in DPDK's own words
 * What follows a comma goes to the driver. */
#pragma once

#include "common/settings/settings.h"
#include "formats/wire/lan.h"
#include "rt-config/thread.h"

enum { PORT_PACKETS_MAX = 32 };

enum port_role {
    PORT_TRIGGER, /* listens on memif, and accepts from the first poll on; on a NIC, steers each board UDP
                     port to its queue */
    PORT_SENDER,  /* connects on memif, waiting a few seconds for the listener; elsewhere, for the link */
};

struct port;

/* Starts DPDK and the ports, each with 1 << network->queues_log2 queues each way. */
int ports_open(struct port **ports, const struct value_list *names, const struct network_settings *network,
               enum port_role role);

/* No thread may be using them any more. */
void ports_close(struct port **ports, size_t count);

/* Whether this name is a PCI address. */
bool port_name_is_pci(const char *name);

/* The longest frame, with two VLAN tags. */
size_t port_frame_bytes(const struct network_settings *network);

const uint8_t *port_mac(const struct port *port);

/* Whether it is a NIC or an interface, and so has a link and neighbours. */
bool port_is_on_lan(const struct port *port);

/* Fails if it is an interface whose MTU is less. */
int port_check_mtu(const struct port *port, unsigned mtu);

/* Of its packet buffers. */
struct memory_place port_memory(const struct port *port);

/* Packets that the port itself did not pass on, as far as its driver tells. Not for poll loops. */
struct port_losses {
    uint64_t drops;  /* for want of room */
    uint64_t errors; /* damaged, or too long */
};
struct port_losses ports_losses(struct port *const *ports, size_t count);

/* For a sender, before its threads start: asks for the MAC address of `ip`, for a few seconds. Where nobody
 * answers it says so, and returns false. */
bool port_find_neighbour(struct port *port, uint32_t ip, struct vlan_tags tags, uint8_t mac[MAC_BYTES]);

/* False while no peer is connected or the link is down. Not for poll loops. */
bool port_is_up(const struct port *port);

/* For a sender that gets no answers, while none of its threads uses the port or holds a packet: waits until
 * a memif peer has read all that was sent, which closing would drop, or has left. Fails after some seconds.
 */
int port_await_reader(struct port *port);

struct port_sample {
    size_t length;
    uint8_t bytes[UDP_FRAME_BYTES_MAX];
};

/* A copy of the first packet that came since the last call that gave one; false if none did. One thread only.
 */
bool port_take_sample(struct port *port, struct port_sample *sample);

struct port_packet {
    uint8_t *bytes; /* NULL for one received that is longer than UDP_FRAME_BYTES_MAX */
    size_t length;
    void *buffer;
};

/* The calls below never block. Each queue of each direction belongs to one thread. */

/* Up to `most` (at most PORT_PACKETS_MAX) packets, each in one piece, to be freed before the next call. */
unsigned port_receive(struct port *port, unsigned queue, struct port_packet *packets, unsigned most);

/* While no other thread polls them: drops what waits, and counts the datagrams for `ip` among their drops. */
void ports_discard(struct port *const *ports, size_t count, uint32_t ip);

/* An empty packet with room for port_frame_bytes(); false if none is left. */
bool port_allocate(struct port *port, struct port_packet *packet);

/* For a packet that is filled ahead of its time: readies it for the peer to read. */
void port_stage(const struct port *port, const struct port_packet *packet);

/* Takes the first so many of at most PORT_PACKETS_MAX packets; the rest stay the caller's. */
unsigned port_send(struct port *port, unsigned queue, const struct port_packet *packets, unsigned count);

void port_free(const struct port_packet *packets, unsigned count);

/* Sends a copy of a frame; false if the port does not take it. */
bool port_send_copy(struct port *port, unsigned queue, const uint8_t *frame, size_t length);

/* A switch floods the packets for a port from which it has not heard lately. Any thread may want an
 * announcement, or name the VLAN for it and later ones; the owner of a transmit queue makes it. */
void port_want_announcement(struct port *port);
void port_set_vlan(struct port *port, struct vlan_tags tags);
void port_announce_if_wanted(struct port *port, unsigned queue);
