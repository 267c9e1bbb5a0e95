/* An event as the finders get it, and the rings that they give back. Compiles as C and as CUDA. */
#pragma once

#include "common/base/base.h"

#define CHANNEL_BITS 20
#define CHANNELS_MAX (1 << CHANNEL_BITS)
#define EVENT_HITS_MAX 8192
#define EVENT_RINGS_MAX 512

/* An event within these limits is small: a warp holds it in its registers, and a ring_slot its rings. */
#define SMALL_HITS_MAX 255
#define SMALL_RINGS_MAX 15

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

/* Where results lie end to end, each has room only for rings_room(), so copy one with rings_copy(). */
struct __attribute__((may_alias)) event_rings {
    uint32_t count;
    uint32_t has_more; /* the event is beyond the finder's limits, so it cannot be judged */
    uint32_t unused[2];
    struct ring ring[EVENT_RINGS_MAX]; /* entries past `count` are unspecified */
};

/* The front of an event_rings: all of a small event's result. */
struct __attribute__((may_alias)) ring_slot {
    uint32_t count, has_more;
    uint32_t whole_offset; /* if not 0, these are only the first: all lie so many ring sizes on */
    uint32_t unused;
    struct ring ring[SMALL_RINGS_MAX];
};

static_assert(sizeof(struct hit) == 4 && sizeof(struct ring_slot) == 256, "shared with the GPU");
static_assert(offsetof(struct event_rings, ring) == sizeof(struct ring), "a result is whole rings in size");

/* Results get the size of a ring for so many hits. No finder makes a ring of fewer. */
#define HITS_A_RING_ROOM 4

/* The most rings that an event of so many hits may have. */
SHARED_FN unsigned rings_room(unsigned hit_count)
{
    return MIN(MAX(hit_count / HITS_A_RING_ROOM, SMALL_RINGS_MAX + 1U) - 1, (unsigned)EVENT_RINGS_MAX);
}

SHARED_FN const struct event_rings *slot_rings(const struct ring_slot *slot)
{
    return (const struct event_rings *)((const struct ring *)slot + slot->whole_offset);
}

/* Fills in the front of a slot for these rings, all of which lie at `whole` if it cannot hold them. */
SHARED_FN void slot_describe(struct ring_slot *slot, const struct event_rings *rings,
                             const struct event_rings *whole)
{
    const bool fits = rings->count <= SMALL_RINGS_MAX;
    slot->count = fits ? rings->count : SMALL_RINGS_MAX;
    slot->has_more = rings->has_more || !fits;
    slot->whole_offset = fits ? 0 : (const struct ring *)whole - (const struct ring *)slot;
}

static inline void rings_copy(struct event_rings *to, const struct event_rings *from)
{
    to->count = from->count;
    to->has_more = from->has_more;
    for (unsigned i = 0; i < from->count; i++)
        to->ring[i] = from->ring[i];
}

/* Finders of small events look for one ring more than a slot holds, to learn whether there are too many. */
#define RINGS_SOUGHT_MAX (SMALL_RINGS_MAX + 1)

SHARED_FN void rings_set_found(struct ring_slot *rings, unsigned found)
{
    rings->count = MIN(found, (unsigned)SMALL_RINGS_MAX);
    rings->has_more = found > SMALL_RINGS_MAX;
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
