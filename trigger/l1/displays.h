/* What shows the software levels while they run: the monitor. For the collector's thread. */
#pragma once

#include "trigger/monitor/monitor.h"

struct level1;

/* Leaves *opened as it is unless the settings ask for a monitor. */
int farm_monitor_open(struct monitor **opened, const struct level1 *level1);

/* Gives it a reading, if one is due. Takes NULL. */
void farm_monitor_update(struct monitor *monitor, const struct level1 *level1);
