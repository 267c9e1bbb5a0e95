/* The settings and the geometry that were stored with an input, in a file of accepted events or beside a
 * recording, are the defaults for reading it. Main thread only. */
#pragma once

#include "cli/command.h"
#include "formats/accepted/reader.h"

/* Makes invocation->settings afresh: those stored with the first input that has any, and the given ones on
 * top. Says so on standard error. Fails if others are stored later that one run cannot follow. With
 * `only_describes`, nothing that is stored in a file of accepted events is a failure. */
int stored_settings_adopt(struct invocation *invocation, const struct paths *inputs, bool only_describes);

/* The same for the reader's MEP_ITEM_SETTINGS, into `settings`. Fails unless these agree with the
 * invocation's in the geometry, [detector], [finder] and [straws]. */
int stored_settings_follow(const struct invocation *invocation, const struct mep_reader *reader,
                           struct settings *settings);
