/* A straw event as the tracker gets it, and the tracks that it gives back. Compiles as C and as CUDA. */
#pragma once

#include "common/event/batch.h"
#include "common/physics/kinematics.h"

/* A track leaves about 30 hits, and at 10 MHz four other events fall in the boards' 400 ns. */
#define STRAW_HITS_MAX 1023
#define EVENT_TRACKS_MAX 7

/* A leading edge. An event's hits may come in any order. */
struct straw_hit {
    uint16_t channel;  /* 256 * board + straw */
    int16_t time_fine; /* the start of the board's 0.78 ns step, less the trigger's time */
};

#define TRACK_Z_MM 183508.0F /* the first chamber */

struct track {
    float x_mm, y_mm;     /* at TRACK_Z_MM */
    struct slopes slopes; /* before the magnet */
    float slope_x_after;  /* behind it; the slope in y stays */
    float momentum_gev;
    float vertex_z_mm, approach_mm; /* where it comes closest to the nominal beam, and how close */
    float time_ns;                  /* after the trigger's time */
    float chi2;                     /* of the fit, for each degree of freedom */
    int8_t charge;
    hit_count_t hits; /* that the fit used */
    uint8_t views;    /* with such hits, of the 16 */
    uint8_t unused[5];
};

struct event_tracks {
    uint32_t count;
    uint32_t flaw; /* enum event_flaw: the batch's, or EVENT_TOO_LARGE. A flawed event has no tracks */
    uint32_t unused[2];
    struct track track[EVENT_TRACKS_MAX]; /* entries past `count` are unspecified */
    uint32_t padding[8];
};

static_assert(sizeof(struct straw_hit) == sizeof(struct hit) && sizeof(struct track) == 48 &&
                  sizeof(struct event_tracks) % CACHE_LINE_BYTES == 0,
              "shared with the GPU");

/* A batch of straw events is an event_batch that holds straw hits, and the trigger's time as an event's. */

/* True while any event would fit. */
static inline bool straw_batch_has_room(const struct event_batch *batch)
{
    return batch->count < batch->capacity &&
           batch->first_hit[batch->count] + STRAW_HITS_MAX <= batch->hit_capacity;
}

/* That event's hits. Those of event batch->count are the next one's, to be written. */
static inline struct straw_hit *straw_batch_hits(const struct event_batch *batch, size_t event)
{
    return (struct straw_hit *)batch->hits + batch->first_hit[event];
}

/* Adds the next event. One with more than STRAW_HITS_MAX, of which no more were written, is flagged. */
static inline void straw_batch_add(struct event_batch *batch, int64_t time_fine, unsigned hit_count,
                                   enum event_flaw flaw)
{
    batch_add(batch, time_fine, hit_count, !flaw && hit_count > STRAW_HITS_MAX ? EVENT_TOO_LARGE : flaw);
}
