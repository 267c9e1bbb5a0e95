/* An event as the finders get it, and the rings that they give back. Compiles as C and as CUDA. */
#pragma once

#include "common/base/base.h"

#define CHANNEL_BITS 20
#define CHANNELS_MAX (1 << CHANNEL_BITS)
#define EVENT_HITS_MAX 255
#define EVENT_RINGS_MAX 15
#define HIT_TIME_MAX_FINE UINT8_MAX /* of a hit or a ring, after its event's time */

typedef uint8_t hit_count_t; /* of a ring or a track */

struct hit {
    uint32_t channel : CHANNEL_BITS;
    uint32_t time_fine : 8; /* after the event's time; 0 throughout where the input has no hit times */
    uint32_t tag : 4;       /* the frame ring's own; finders ignore it */
};

/* The same hit as a word, which is how lanes read it. */
#define HIT_WORD_CHANNEL_MASK (CHANNELS_MAX - 1)
#define HIT_WORD_TIME_SHIFT CHANNEL_BITS

struct ring {
    float x_mm, y_mm, radius_mm;
    hit_count_t hits;
    uint8_t time_fine;    /* mean over its hits, after the event's time */
    uint16_t rms_centimm; /* fit quality: rms distance of its hits from the circle, in 0.01 mm */
};

struct event_rings {
    uint32_t count;
    uint32_t has_more; /* than it can hold, so the event cannot be judged */
    uint32_t unused[2];
    struct ring ring[EVENT_RINGS_MAX]; /* entries past `count` are unspecified */
};

static_assert(sizeof(struct hit) == 4 && sizeof(struct event_rings) == 256, "shared with the GPU");
static_assert((hit_count_t)EVENT_HITS_MAX == EVENT_HITS_MAX, "a ring may have all of an event's hits");

/* Finders look for one ring more than an event can hold, to learn whether there are too many. */
#define RINGS_SOUGHT_MAX (EVENT_RINGS_MAX + 1)

SHARED_FN void rings_set_found(struct event_rings *rings, unsigned found)
{
    rings->count = MIN(found, (unsigned)EVENT_RINGS_MAX);
    rings->has_more = found > EVENT_RINGS_MAX;
}

/* Why an event cannot be judged. */
enum event_flaw {
    EVENT_WHOLE,
    EVENT_INCOMPLETE, /* a board's data is missing */
    EVENT_TOO_LARGE,  /* too many hits or rings, or spread over too long a time */
    EVENT_TIMED_OUT,  /* live only: no verdict by the deadline */
    EVENT_UNSOUND,    /* a board is out of time, or short of hits */
};

static inline enum event_flaw flaw_with_rings(enum event_flaw flaw, const struct event_rings *rings)
{
    return !flaw && rings->has_more ? EVENT_TOO_LARGE : flaw;
}
