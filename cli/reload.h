/* The settings that SIGHUP may replace while a run goes on: [menu] and [physics]. Main thread only. */
#pragma once

#include "cli/command.h"
#include "trigger/trigger.h"

/* From now on SIGHUP does not end the process, even under nohup. `settings_path` is NULL if there is none. */
void reload_listen(const struct invocation *invocation, const char *settings_path);

/* Once after each SIGHUP: reads the file again, lays the flags over it, and tells the user how it went. If
 * any change cannot be applied, none is. */
void reload_if_wanted(struct trigger *trigger, const struct invocation *invocation);
