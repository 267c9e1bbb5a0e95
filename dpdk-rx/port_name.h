/* From a port's name, as port.h lists them, to DPDK's words for that device. */
#pragma once

#include "dpdk-rx/port.h"

#include <net/if.h>

struct port_device {
    enum { DEVICE_PCI, DEVICE_MEMIF, DEVICE_AF_PACKET, DEVICE_AF_XDP, DEVICE_OTHER } kind;
    char name[64];               /* DPDK's: a PCI address, or the driver's name and a number */
    char arguments[1024];        /* for the driver */
    char interface[IF_NAMESIZE]; /* that af_packet or af_xdp uses; else empty */
    char socket_file[108];       /* that memif listens on; else empty */
    bool wants_zero_copy;
};

/* `index` keeps the names of a process's virtual devices apart. */
int port_device_of(struct port_device *device, const char *name, unsigned index,
                   const struct network_settings *network, enum port_role role);

/* Holds the longest frame. */
size_t port_buffer_bytes(const struct network_settings *network);
