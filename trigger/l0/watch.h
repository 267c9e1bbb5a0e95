/* A thread for the two duties that must not wait for a slow disk or reader: the GPU's heartbeat, and choke.
 */
#pragma once

#include "gpu-pipe/live/pipe.h"
#include "trigger/l0/datapath.h"

struct watch;

/* `choke_path` may be empty. */
int watch_start(struct watch **started, struct pipe *pipe, const struct datapath *datapath,
                const char *choke_path);

/* What has become of the GPU; NULL while it works, and without a watch. */
const char *watch_fault(const struct watch *watch);

/* NULL is left alone. */
void watch_stop(struct watch *watch);
