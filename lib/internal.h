/* What the library's files share. */
#pragma once

#include "common/geometry/channel_set.h"
#include "common/settings/settings.h"
#include "gpu-pipe/backend/batches.h"
#include "include/warptrig.h"
#include "trigger/files/adoption.h"

#include <pthread.h>

struct warptrig_finder {
    struct finder *engine;
    pthread_mutex_t gpu;
    struct menu menu;
    char line_name[MENU_LINES][MENU_NAME_BYTES];
    struct channel_set live;
    struct geometry geometry;
    bool uses_hit_times;
};

/* Runs set-up code for a caller of the library: in the C locale, and without ending the process. */
int library_call(int (*work)(void *state), void *state);

/* A configuration, which may be NULL: on top of the defaults; to be laid on others; its plugin's name, or "".
 */
int library_settings(struct settings *settings, const struct warptrig_config *config);
struct given_settings library_given(const struct warptrig_config *config);
const char *library_plugin(const struct warptrig_config *config);

/* For the command line too. */
int library_finder_open(struct warptrig_finder **opened, const struct settings *settings,
                        const struct geometry *geometry);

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
