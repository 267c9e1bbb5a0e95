/* Counts the events that MEPs make, without a clock and without judging them: whole ones count as accepted.
 */
#pragma once

#include "trigger/l1/events/builder.h"

struct mep_census {
    struct mep_sources sources; /* the caller's to fill, as is the next; the rest starts zeroed */
    struct straw_timing straw_timing;
    struct books books;
    uint64_t bursts, events_before_burst;
    struct mep_builder *builder;
};

/* Takes any bytes. mep_census_finish() must follow. */
void mep_census_add(struct mep_census *census, const uint8_t *packet, size_t length);
void mep_census_finish(struct mep_census *census);
