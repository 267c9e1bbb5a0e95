/* One event of a struct warptrig_events, as the finders take it. */
#pragma once

#include "formats/events/event_file.h"
#include "lib/internal.h"

struct flat_event {
    int64_t time_fine;
    enum event_flaw flaw;
    unsigned count;
    union {
        struct hit hit[EVENT_HITS_MAX];
        uint32_t word[EVENT_HITS_MAX];
    };
    int64_t index[EVENT_HITS_MAX];      /* of each hit in the arrays, after flat_event_trace() */
    size_t unknown_hits, untimely_hits; /* that were left out of it */
    struct loose_event loose;
};

/* Fails for offsets that leave the arrays, and for a time that is no number. */
int flat_event_take(struct flat_event *event, const struct warptrig_finder *finder,
                    const struct warptrig_events *events, size_t number);

/* After that, with the same arguments. */
void flat_event_trace(struct flat_event *event, const struct warptrig_finder *finder,
                      const struct warptrig_events *events, size_t number);
