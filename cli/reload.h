/* The settings that SIGHUP may replace while a run goes on: [menu] and [physics]. Main thread only. */
#pragma once

#include "cli/command.h"
#include "trigger/trigger.h"

/* From now on SIGHUP does not end the process, even under nohup. */
void reload_listen(void);

/* Once after each SIGHUP: reads the file again, lays the flags over it, and tells the user how it went. */
void reload_if_wanted(struct trigger *trigger, const struct invocation *invocation);
