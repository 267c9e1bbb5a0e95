/* The latency budget: where a frame's time goes, along its slowest path. */
#pragma once

#include "common/frame_ring/stages.h"

#include <jansson.h>
#include <stdio.h>

enum { STAGES = 6 };

struct stage_times {
    bool measured; /* if not, all else is zero */
    struct stage_time {
        double mean_us, p50_us, p99_us;
    } stage[STAGES];
};

struct stage_times stages_measure(const struct frame_stages table[STAGES_ENTRIES]);

/* A new object, with an entry for each stage. */
json_t *stages_json(const struct stage_times *times);
void stages_print(FILE *file, const struct stage_times *times);
