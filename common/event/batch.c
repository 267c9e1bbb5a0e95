#include "common/event/batch.h"

/* Each array starts where a GPU can read it in whole requests. */
static size_t padded(size_t bytes)
{
    return roundup(bytes, 256);
}

size_t batch_bytes(size_t capacity, size_t hit_capacity)
{
    return padded(hit_capacity * sizeof(struct hit)) + padded((capacity + 1) * sizeof(uint32_t)) +
           padded(capacity * sizeof(int64_t)) + padded(capacity);
}

struct event_batch batch_in(void *block, size_t capacity, size_t hit_capacity)
{
    char *first_hit = (char *)block + padded(hit_capacity * sizeof(struct hit));
    char *time_fine = first_hit + padded((capacity + 1) * sizeof(uint32_t));
    struct event_batch batch = {
        .capacity = capacity,
        .hit_capacity = hit_capacity,
        .first_hit = (uint32_t *)first_hit,
        .hits = block,
        .time_fine = (int64_t *)time_fine,
        .flaw = (uint8_t *)time_fine + padded(capacity * sizeof(int64_t)),
    };
    batch.first_hit[0] = 0;
    return batch;
}
