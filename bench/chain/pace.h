/* Fits the demo to this machine. */
#pragma once

#include "common/geometry/geometry.h"
#include "common/settings/settings.h"

/* A --speed that the CPU back end can hold. Times the finder on simulated events. `further_threads` is how
 * many more polling threads there are than on the DPDK path. */
int pace_pick(double *speed, double rate_hz, const struct settings *settings, const struct geometry *geometry,
              int further_threads);

/* Doubles the queues until each has no more than a core can take, as far as the cores go. */
void pace_add_queues(struct settings *settings, double rate_hz);
