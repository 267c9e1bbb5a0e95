/* Many events with their hits packed end to end, for offline work. */
#pragma once

#include "common/event/event.h"

C_API_BEGIN

struct event_batch {
    size_t count, capacity;
    size_t hit_capacity;
    uint32_t *first_hit; /* count + 1 entries: event i has hits[first_hit[i]] up to hits[first_hit[i + 1]] */
    struct hit *hits;
    int64_t *time_fine; /* since the start of the spill */
    uint8_t *flaw;      /* enum event_flaw; a flawed event is stored without hits */
};

/* The batch's arrays lie in one block that the caller owns, so that it can be pinned memory. */
size_t batch_bytes(size_t capacity, size_t hit_capacity);
struct event_batch batch_in(void *block, size_t capacity, size_t hit_capacity);

/* A batch's results are a slot for each event, and after those the rings that no slot can hold. An event's
 * place there follows from that of its hits, so nothing is allotted and nothing runs out. */
static inline size_t batch_results_bytes(size_t capacity, size_t hit_capacity)
{
    return capacity * sizeof(struct ring_slot) +
           roundup(hit_capacity / HITS_A_RING_ROOM * sizeof(struct ring), 256);
}

/* For the batch's slots, which end at `slots_end`. */
SHARED_FN struct event_rings *batch_whole_rings(struct ring_slot *slots_end, uint32_t first_hit)
{
    return (struct event_rings *)((struct ring *)slots_end + first_hit / HITS_A_RING_ROOM);
}

/* True while any event would fit. */
static inline bool batch_has_room(const struct event_batch *batch)
{
    return batch->count < batch->capacity &&
           batch->first_hit[batch->count] + EVENT_HITS_MAX <= batch->hit_capacity;
}

/* Where the next event's hits go. */
static inline struct hit *batch_next_hits(const struct event_batch *batch)
{
    return batch->hits + batch->first_hit[batch->count];
}

/* Adds the event whose hits were written at batch_next_hits(). */
static inline void batch_add(struct event_batch *batch, int64_t time_fine, unsigned hit_count,
                             enum event_flaw flaw)
{
    size_t event = batch->count++;
    batch->first_hit[event + 1] = batch->first_hit[event] + (flaw ? 0 : hit_count);
    batch->time_fine[event] = time_fine;
    batch->flaw[event] = flaw;
}

static inline unsigned batch_hit_count(const struct event_batch *batch, size_t event)
{
    return batch->first_hit[event + 1] - batch->first_hit[event];
}

C_API_END
