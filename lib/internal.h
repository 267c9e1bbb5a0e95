/* What the library's files share. */
#pragma once

#include "common/geometry/channel_set.h"
#include "common/settings/settings.h"
#include "gpu-pipe/backend/batches.h"
#include "include/warptrig.h"

#include <pthread.h>

struct warptrig_finder {
    struct finder *engine;
    pthread_mutex_t gpu;
    struct menu menu;
    char line_name[MENU_LINES][MENU_NAME_BYTES];
    struct channel_set live;
};

static inline bool library_is_live(const struct warptrig_finder *finder, struct warptrig_hit hit)
{
    return channel_is_in(&finder->live, hit.channel);
}

static inline bool library_batch_takes(const struct warptrig_batch *batch, size_t hit_count)
{
    return batch->count < batch->capacity &&
           batch->first_hit[batch->count] + hit_count <= batch->hit_capacity;
}

/* As warptrig_bits(), for all of an event's rings. */
uint32_t library_bits(const struct warptrig_finder *finder, size_t hit_count,
                      const struct event_rings *rings);

/* A handle is NULL after a failure to open it, which its caller may have overlooked. */
#define FAIL_NULL(what) FAIL(EINVAL, "the " what " is NULL")

/* The public types are the finders' own under other names, so nothing is converted. */
#define SAME_FIELD(public, own, field) (offsetof(struct public, field) == offsetof(struct own, field))
static_assert(WARPTRIG_HITS_MAX == EVENT_HITS_MAX && sizeof(struct warptrig_hit) == sizeof(struct hit),
              "hits");
static_assert(sizeof(struct warptrig_rings) == sizeof(struct ring_slot) &&
                  WARPTRIG_ALL_RINGS_MAX == EVENT_RINGS_MAX &&
                  SAME_FIELD(warptrig_rings, event_rings, ring) &&
                  SAME_FIELD(warptrig_rings, event_rings, has_more) &&
                  SAME_FIELD(warptrig_ring, ring, hits) && SAME_FIELD(warptrig_ring, ring, time_fine) &&
                  SAME_FIELD(warptrig_ring, ring, rms_centimm),
              "rings");
