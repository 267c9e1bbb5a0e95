/* What the drivers of PCI cards need, beyond the set-up of any port. In the order of the calls. */
#pragma once

#include "dpdk-rx/port_name.h"

/* Gives its driver the arguments that a trigger wants, unless the user has. The port's ID may change. */
int nic_tune_driver(struct port *port, const struct port_device *device);

/* Before it is configured. A card that keeps its kernel driver gives DPDK all its packets, unless it is
 * isolated. That is done where the kernel holds the trigger's address, and so answers ARP for it. */
int nic_share_with_kernel(struct port *port, const struct network_settings *network, enum port_role role);

/* Once it is configured. */
int nic_set_mtu(const struct port *port, unsigned mtu);

/* Once it has started: steers each UDP port of the boards to its queue. */
int nic_steer(const struct port *port, const struct network_settings *network);
