/* What the live back ends share. */
#pragma once

#include "common/geometry/channel_set.h"
#include "gpu-pipe/backend/device.h"
#include "gpu-pipe/finders/points/tables.h"
#include "gpu-pipe/live/pipe.h"

C_API_BEGIN

/* One frame ring on one GPU. */
struct cuda_feed;

struct cuda_feed_config {
    struct frame_ring *frame_ring;
    const struct gpu_device *device;
    unsigned feeds_on_device;
    bool has_builder; /* of raw hits, on the same device */
    int finder;
    const struct finder_tables *tables;
    const struct channel_set *channels;
    const struct menu *menu; /* for both slots */
    const struct trigger_settings *settings;
    unsigned extras;
};

/* Opening or closing one can deadlock against another's resident kernel: open all, start all, stop all, close
 * all. A feed that failed to open must still be closed. */
int cuda_feed_open(struct cuda_feed **opened, const struct cuda_feed_config *config);
int cuda_feed_start(struct cuda_feed *feed);
void cuda_feed_stop(struct cuda_feed *feed);
void cuda_feed_close(struct cuda_feed *feed);

/* With a builder, the feed reads the ring's words from this copy on its GPU, which the builder writes. Else
 * NULL. */
uint32_t *cuda_feed_near_words(const struct cuda_feed *feed);

bool cuda_feed_poll(void *state);
int cuda_feed_check(struct cuda_feed *feed);
int cuda_feed_set_menu(struct cuda_feed *feed, unsigned slot, const struct menu *menu);

/* One share of one frame ring on the CPU. */
struct cpu_worker {
    alignas(CACHE_LINE_BYTES) struct frame_ring *frame_ring;
    const struct finder *finder;
    const struct channel_set *channels;
    const struct menu *const *menus; /* by slot; replaced with FRAME_RING_STORE() */
    unsigned extras;
    unsigned index, workers;
    uint64_t done; /* cells of its share */
};

bool cpu_worker_poll(void *state);

C_API_END
