/* The latency budget: where a frame's time goes, along its slowest path. */
#pragma once

#include "common/frame_ring/stages.h"

#include <jansson.h>
#include <stdio.h>

/* A new object with an entry for each stage: its mean, p50 and p99 in microseconds. */
json_t *stages_json(const struct frame_stages table[STAGES_ENTRIES]);
void stages_print(FILE *file, const json_t *stages);
