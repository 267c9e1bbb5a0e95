/* What `inspect` shows. The text is made from the JSON, so the two cannot disagree. */
#pragma once

#include "analysis/survey/survey.h"

#include <jansson.h>

/* A new object; docs/captures.md lists its fields. */
json_t *survey_json(const struct survey *survey, const struct settings *settings);

void survey_print(const json_t *summary);

/* The same for a file of MEPs or of accepted events. `census` has its sources, and nothing yet. */
int summary_mep_file_json(json_t **summary, const char *path, struct mep_census *census);
void summary_print_mep_file(const json_t *summary);

/* Their member "mep_events". NULL prints nothing. */
json_t *summary_mep_events_json(const struct mep_census *census);
void summary_print_mep_events(const json_t *events);
