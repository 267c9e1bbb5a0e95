/* What `inspect` says of a capture. */
#pragma once

#include "analysis/survey/capture_survey.h"

#define SURVEY_LATENCY_IS "from the timestamp of a frame's last board packet to that of its MTP"

/* A new object; docs/captures.md lists its fields. */
json_t *survey_json(const struct survey *survey);

/* To standard output. */
void survey_print(const struct survey *survey);
