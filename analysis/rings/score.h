/* How well found rings match the true ones. docs/files.md defines the figures. */
#pragma once

#include "formats/csv/truth_csv.h"

#include <jansson.h>

/* Zeroed, it is empty. */
struct score {
    uint64_t events, events_counted_right;
    uint64_t rings_found, rings_real;
    uint64_t findable[TRUTH_RINGS_MAX + 1], matched[TRUTH_RINGS_MAX + 1]; /* by true rings in the event */
    uint64_t resolved;
    double radius_squares_mm2, centre_squares_mm2;
};

/* A figure without any case to judge by is NaN; but with no ring found, none is a fake. */
struct score_figures {
    double efficiency, fakes, count, radius_rms_mm, centre_rms_mm;
};

void score_event(struct score *score, const struct ring *truth, unsigned true_count,
                 const struct event_rings *found);

struct score_figures score_figures(const struct score *score);

/* A new object with those figures, and efficiency_N for events of N true rings. NaN becomes null. */
json_t *score_json(const struct score *score);
