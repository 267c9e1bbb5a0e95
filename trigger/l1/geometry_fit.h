/* Tells whether a burst's RICH hits can have come from the geometry in use. Two channel maps may have nearly
 * the same channels, so the surer sign of a wrong one is that bright events make no rings. */
#pragma once

#include "common/event/batch.h"
#include "common/geometry/geometry.h"

/* Zeroed is empty. */
struct geometry_fit {
    uint64_t hits, unmapped_hits;
    uint64_t unmapped_channels; /* a bit for each, modulo 64 */
    uint64_t bright_events,
        ringless_events; /* with hits enough for a ring; and those of them that have none */
};

/* `rings` goes by event. It is NULL where the finder is the user's own, of which nothing can be expected. */
void geometry_fit_count(struct geometry_fit *fit, const struct geometry *geometry,
                        const struct event_batch *rich, const struct ring_slot *rings);

void geometry_fit_add(struct geometry_fit *sum, const struct geometry_fit *more);

bool geometry_fit_is_bad(const struct geometry_fit *fit);
