/* Events that L0 accepted, as the software levels take them. */
#pragma once

#include "common/straws/track.h"
#include "formats/mep/l0tp_trigger.h"

/* An event's RICH hits count their times from this long before the trigger's, and end as long after it. */
enum { RICH_LEAD_FINE = 128 };

struct level_event {
    uint32_t number; /* in its burst */
    struct l0tp_trigger trigger;
};

/* Event i is the i-th of all three. */
struct level_batch {
    struct event_batch rich, straws;
    struct level_event *event;
};

static inline size_t level_batch_count(const struct level_batch *batch)
{
    return batch->rich.count;
}

/* True while any event would fit. */
static inline bool level_batch_has_room(const struct level_batch *batch)
{
    return batch_has_room(&batch->rich) && straw_batch_has_room(&batch->straws);
}

static inline void level_batch_clear(struct level_batch *batch)
{
    batch->rich.count = batch->straws.count = 0;
}
