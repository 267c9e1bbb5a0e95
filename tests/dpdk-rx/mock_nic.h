/* A PCI card that keeps one driver's rules. It is DPDK's null device, behind calls that the linker wraps. */
#pragma once

#include "common/base/base.h"

#define MOCK_NIC "ffff:ff:1f.7"

struct mock_nic {
    const char *driver; /* net_bnxt, net_e1000_igb, net_ena, net_ice or net_mlx5 */
    const char *kernel_interface;
    unsigned kernel_mtu; /* of mlx5 */
    bool may_change_mtu;
    unsigned waiting; /* packets to receive, of which each has its number for its first byte */
    uint64_t missed, damaged;

    /* What it has seen. */
    unsigned probes, received;
    char arguments[256];
    size_t sent_length;
    uint8_t sent[128];
};

extern struct mock_nic mock_nic;

enum { TO_KERNEL = -1 };

/* The queue that gets such a UDP datagram. Port 0 stands for a fragment without UDP's header. */
int mock_nic_queue_of(uint32_t ip, uint16_t udp_port);
