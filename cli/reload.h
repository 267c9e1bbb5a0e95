/* The settings that SIGHUP may replace while a run goes on: [menu] and [physics]. Main thread only. */
#pragma once

#include "cli/command.h"

/* From now on SIGHUP does not end the process, even under nohup. */
void reload_listen(void);

/* Once after each SIGHUP: reads the file again, lays the flags over it, and fills `next` and its `menu`.
 * True if they may replace the running ones. A refusal is reported. `obstacle`, unless NULL, is a reason to
 * refuse. */
bool reload_take(const struct invocation *invocation, const char *obstacle, enum menu_level level,
                 struct settings *next, struct menu *menu);

/* Tells the user how handing them over went. */
void reload_report(int status);
