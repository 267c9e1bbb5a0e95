/* What the kernel knows of a Linux interface. */
#pragma once

#include "common/base/base.h"

/* Fails unless it is up, carries Ethernet, and takes packets of `mtu`. */
int interface_check(const char *interface, unsigned mtu);

/* Fails if it receives on more queues than that. */
int interface_check_queues(const char *interface, unsigned queues);

bool interface_has_carrier(const char *interface);

/* `ip` may be INADDR_ANY. */
bool interface_has_address(const char *interface, uint32_t ip);
