/* The card's model as a child process, which ends with its parent at the latest. One at a time. */
#pragma once

#include "common/settings/settings.h"

#include <jansson.h>

/* Call before DPDK starts. The child then waits, so that the parent may plan its cores first. `cores` may be
 * "" to plan them. */
int card_child_fork(const struct settings *settings, const char *port, const char *cores, double speed);

/* Lets it go, and waits until it is ready for a host. */
int card_child_release(void);

/* Ends it, if there is one. `status` is the caller's, and is returned unless it is 0 and the card failed.
 * *report becomes a new object, as from nic_json(), or NULL. */
int card_child_end(int status, json_t **report);
