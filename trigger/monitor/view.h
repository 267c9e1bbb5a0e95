/* All that the monitor knows, and the forms in which it is served. The monitor's thread only. */
#pragma once

#include "trigger/monitor/sampler.h"
#include "trigger/monitor/trend.h"

#include <jansson.h>

/* What never changes. */
struct run_facts {
    json_t *finder, *device, *input, *geometry; /* from view_text() */
    double speed, deadline_us;
    json_int_t started_ms; /* Unix time */
};

struct view {
    const struct geometry *geometry;
    struct run_facts run;
    int64_t budget_ns;
    struct trend trend;
    struct sampler sampler;
    uint8_t *health; /* enum channel_health by channel, from the recent sample */
};

/* A new string, in which bytes that are not UTF-8 have become question marks. */
json_t *view_text(const char *text);

/* Each takes a view, as the `write` of a struct resource. */
void view_write_detector(FILE *file, void *context);
void view_write_state(FILE *file, void *context);
void view_write_metrics(FILE *file, void *context);

/* The live channels in that state of health, on that board. */
unsigned view_channels(const struct view *view, unsigned board, int health);
