/* What `inspect` says of the events that MEPs make, whether they come from a capture or a file of MEPs. */
#pragma once

#include "trigger/l1/events/census.h"

#include <jansson.h>

/* A new object, and lines of a summary. NULL and nothing if the census saw no MEP. */
json_t *mep_events_json(const struct mep_census *census);
void mep_events_print(const struct mep_census *census);
