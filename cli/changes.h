/* What may be changed in a running trigger: its settings and geometry as the files have them, and on top of
 * those the operators' masks and downscales. A change is prepared, and then applied whole or not at all. Main
 * thread only. */
#pragma once

#include "cli/command.h"
#include "trigger/trigger.h"

/* Gives `config` its settings and geometry, with what config->runs has kept from before a restart. */
int changes_open(const struct invocation *invocation, struct trigger_config *config);

/* Each takes the place of any that was prepared before, and says in `words` what it does. */
int changes_prepare_reload(const struct trigger *trigger, struct path *words);
int changes_prepare_mask(const char *channels, bool masks, struct path *words);
int changes_prepare_downscale(const struct trigger *trigger, const char *name, const char *factor,
                              struct path *words);

/* Whether it leaves all as it is; and whether it changes the geometry, for which the trigger is built anew.
 */
bool changes_are_none(void);
bool changes_need_rebuild(void);

/* `from_spill` counts from the start of the process. */
int changes_apply(struct trigger *trigger, uint64_t *from_spill);

/* A new object: the masked channels, the downscales and the hash that the next burst will have. */
json_t *changes_json(enum level level);
