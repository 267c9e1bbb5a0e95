/* Sends on a Linux interface. DPDK's af_packet driver still receives, but it sends through PACKET_TX_RING,
 * which is half as fast on a veth pair, can block, and silently drops what the kernel refuses. */
#pragma once

#include "dpdk-rx/port.h"

/* Returns a packet socket, or -errno. */
int port_socket_open(const char *interface);

/* How many of the packets the kernel has copied, as port_send(). */
unsigned port_socket_send(int fd, const struct port_packet *packets, unsigned count);

/* The socket on which DPDK's driver receives from that interface, or -errno. It stays the driver's. */
int port_socket_find_receiver(const char *interface);

/* Packets that found its ring full, since this or the driver last asked. */
unsigned port_socket_take_drops(int fd);
