/* The command line's one adoption of stored settings: see trigger/files/adoption.h. Main thread only. */
#pragma once

#include "cli/command.h"
#include "formats/accepted/reader.h"

/* As adoption_take(), for invocation->settings. Says on standard error what it took. From then on,
 * geometry_load() of the settings' geometry gives the stored one. */
int stored_settings_adopt(struct invocation *invocation, const struct paths *inputs, bool only_describes);

/* After that: as adoption_follow(). */
int stored_settings_follow(const struct mep_reader *reader, struct settings *settings);
