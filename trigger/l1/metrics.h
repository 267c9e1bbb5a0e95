/* The monitor of the software levels, which serves /metrics and no page. For the collector's thread. */
#pragma once

struct farm_monitor;
struct level1;

/* Leaves *opened as it is unless the settings ask for a monitor. The other two then do nothing with NULL. */
int farm_monitor_open(struct farm_monitor **opened, const struct level1 *level1);
void farm_monitor_close(struct farm_monitor *monitor);

/* Reads the counters, if that is due. It waits for no client. */
void farm_monitor_update(struct farm_monitor *monitor, const struct level1 *level1);
