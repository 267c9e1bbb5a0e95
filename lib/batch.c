#include "common/base/error.h"
#include "gpu-pipe/backend/device.h"
#include "lib/internal.h"

#include <stdlib.h>
#include <string.h>

enum { CAPACITY_MAX = 1 << 24, HIT_CAPACITY_MAX = 1 << 30 };

struct owned_batch {
    struct warptrig_batch public;
    struct warptrig_finder *finder;
    struct ring_slot *rings; /* the start of the block */
    struct event_batch events;
};

int warptrig_batch_new(struct warptrig_batch **batch, struct warptrig_finder *finder, size_t capacity,
                       size_t hit_capacity)
{
    *batch = NULL;
    if (!finder)
        return FAIL_NULL("finder");
    if (!capacity || capacity > CAPACITY_MAX || hit_capacity > HIT_CAPACITY_MAX)
        return FAIL(EINVAL, "a batch holds 1 to %d events and up to %d hits, not %zu and %zu", CAPACITY_MAX,
                    HIT_CAPACITY_MAX, capacity, hit_capacity);
    hit_capacity = MAX(hit_capacity, WARPTRIG_HITS_MAX);
    void *handle = malloc(sizeof(struct owned_batch));
    if (!handle)
        return FAIL(ENOMEM, "no room for a batch");
    size_t ring_bytes = batch_results_bytes(capacity, hit_capacity);
    pthread_mutex_lock(&finder->gpu);
    struct ring_slot *rings =
        backend_alloc(finder_backend(finder->engine), ring_bytes + batch_bytes(capacity, hit_capacity));
    pthread_mutex_unlock(&finder->gpu);
    if (!rings) {
        free(handle);
        return -ENOMEM;
    }

    struct event_batch events = batch_in((char *)rings + ring_bytes, capacity, hit_capacity);
    struct owned_batch owned = {
        .public = {0, capacity, hit_capacity, events.first_hit, (struct warptrig_hit *)events.hits,
                   (struct warptrig_rings *)rings},
        .finder = finder,
        .rings = rings,
        .events = events,
    };
    *batch = memcpy(handle, &owned, sizeof(owned));
    return 0;
}

void warptrig_batch_free(struct warptrig_batch *batch)
{
    struct owned_batch *owned = (struct owned_batch *)batch;
    if (!owned)
        return;
    pthread_mutex_lock(&owned->finder->gpu);
    backend_free(finder_backend(owned->finder->engine), owned->rings);
    pthread_mutex_unlock(&owned->finder->gpu);
    free(owned);
}

int warptrig_batch_add(struct warptrig_batch *batch, const struct warptrig_hit *hits, size_t hit_count)
{
    if (!batch || (!hits && hit_count))
        return FAIL_NULL("batch or the array of hits");
    if (hit_count > WARPTRIG_HITS_MAX)
        return FAIL(E2BIG, "an event holds %d hits, not %zu", WARPTRIG_HITS_MAX, hit_count);
    if (!library_batch_takes(batch, hit_count))
        return FAIL(ENOBUFS, "the batch is full");
    uint32_t first = batch->first_hit[batch->count];
    if (hit_count)
        memcpy(batch->hits + first, hits, hit_count * sizeof(*hits));
    batch->first_hit[++batch->count] = first + hit_count;
    return 0;
}

/* The caller may have written the arrays, and a GPU does not recover from a stray read. */
static int check(const struct warptrig_batch *batch)
{
    if (batch->count > batch->capacity)
        return FAIL(EINVAL, "the batch has room for %zu events, not %zu", batch->capacity, batch->count);
    for (size_t event = 0; event < batch->count; event++) {
        uint32_t first = batch->first_hit[event], end = batch->first_hit[event + 1];
        if (end < first || end - first > WARPTRIG_HITS_MAX || end > batch->hit_capacity)
            return FAIL(EINVAL, "event %zu has hits %u up to %u: an event holds %d, and the batch %zu", event,
                        first, end, WARPTRIG_HITS_MAX, batch->hit_capacity);
    }
    return 0;
}

int warptrig_find(struct warptrig_batch *batch)
{
    int status = batch ? check(batch) : FAIL_NULL("batch");
    if (status)
        return status;
    struct owned_batch *owned = (struct owned_batch *)batch;
    struct warptrig_finder *finder = owned->finder;
    bool on_gpu = finder_backend(finder->engine) == BACKEND_CUDA;
    owned->events.count = batch->count;
    if (on_gpu)
        pthread_mutex_lock(&finder->gpu);
    status = finder_run(finder->engine, &owned->events, owned->rings);
    if (on_gpu)
        pthread_mutex_unlock(&finder->gpu);
    return status;
}

const struct warptrig_ring *warptrig_batch_rings(const struct warptrig_batch *batch, size_t event,
                                                 size_t *count)
{
    const struct event_rings *rings = slot_rings(&((const struct owned_batch *)batch)->rings[event]);
    *count = rings->has_more ? 0 : rings->count;
    return rings->has_more ? NULL : (const struct warptrig_ring *)rings->ring;
}

uint32_t warptrig_batch_bits(const struct warptrig_batch *batch, size_t event)
{
    const struct owned_batch *owned = (const struct owned_batch *)batch;
    const uint32_t *first = &batch->first_hit[event];
    return library_bits(owned->finder,
                        warptrig_live_hits(owned->finder, batch->hits + first[0], first[1] - first[0]),
                        slot_rings(&owned->rings[event]));
}
