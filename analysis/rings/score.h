/* How well found rings match the true ones. docs/files.md defines the figures. */
#pragma once

#include "common/geometry/geometry.h"
#include "common/settings/finder_settings.h"
#include "formats/csv/truth_csv.h"

#include <jansson.h>

/* How near a found ring must be to a true one, and how many hits make a true one findable. */
struct matching {
    double centre_mm, radius_mm;
    unsigned findable_hits;
};

/* In proportion to the width of a ring's band, and to its light. */
struct matching matching_for(const struct finder_settings *settings, const struct geometry *geometry);

/* Events of more true rings are counted together. */
enum { SCORE_RINGS_TOLD = SMALL_RINGS_MAX };

/* It starts zeroed but for `matching`. */
struct score {
    struct matching matching;
    uint64_t events, events_counted_right;
    uint64_t rings_found, rings_real;
    uint64_t findable[SCORE_RINGS_TOLD + 2], matched[SCORE_RINGS_TOLD + 2]; /* by true rings in the event */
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

/* A new object with those figures, and efficiency_N for events of N true rings, up to SCORE_RINGS_TOLD. NaN
 * becomes null. */
json_t *score_json(const struct score *score);
