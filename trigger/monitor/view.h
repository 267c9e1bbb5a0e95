/* All that the monitor knows, and the forms in which it is served. The monitor's thread only. */
#pragma once

#include "trigger/monitor/alarms.h"
#include "trigger/monitor/detector.h"

#include <jansson.h>

/* What never changes. */
struct run_facts {
    json_t *finder, *device, *input, *geometry; /* from view_text() */
    double speed, deadline_us;
    json_int_t started_ms; /* Unix time */
};

struct view {
    struct run_facts run;
    int64_t budget_ns;
    struct trend trend;
    struct alarms alarms;
    struct detector *detector; /* NULL at L1 */
    unsigned detectors;        /* so far; the page fetches detector.json again when it rises */
};

/* A new string, in which bytes that are not UTF-8 have become question marks. */
json_t *view_text(const char *text);

/* Each takes a view, as the `write` of a struct resource. */
void view_write_detector(FILE *file, void *context);
void view_write_state(FILE *file, void *context);
void view_write_metrics(FILE *file, void *context);
