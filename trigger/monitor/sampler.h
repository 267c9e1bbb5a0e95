/* Looks into some of the events that have been answered. It only reads the frame rings, and nobody waits for
 * it: an event that is overwritten meanwhile is passed over. One thread. */
#pragma once

#include "common/frame_ring/frame_ring.h"
#include "common/physics/kinematics.h"
#include "common/settings/settings.h"
#include "formats/wire/board.h"
#include "trigger/monitor/timing.h"

enum { SPECTRUM_BINS = 100 };

/* The sample forgets, so that a tube which dies after hours shows: it holds the last one to two times so many
 * events. */
enum { SAMPLE_HALF_EVENTS = 50000 };

struct sampled_event {
    unsigned hit_count;
    struct hit hits[EVENT_HITS_MAX];
    struct event_rings rings;
};

struct spectrum {
    float low, high;
    uint32_t outside, bin[SPECTRUM_BINS];
};

struct sample {
    uint32_t events;
    uint32_t *hits; /* by channel */
    struct spectrum radius_mm;
    struct spectrum missing_mass2_gev2; /* of events with one ring, which is not an electron's */
};

struct sampler {
    struct frame_ring *frame_rings[QUEUES_MAX];
    unsigned queues, channel_count;
    uint64_t cells_seen[QUEUES_MAX];
    unsigned cells_a_visit;  /* of each frame ring */
    struct hit *copied_hits; /* of a visit's events, end to end */
    unsigned *copied_counts;
    struct sampled_event event; /* whose rings are being found */
    struct finder *finder;

    uint64_t events;
    struct sample recent, newer; /* the second is the later part of the first */
    struct sampled_event shown;  /* the last visit's latest with a ring, or else its latest */
    int64_t shown_ns;
    const struct geometry *geometry;
    struct timing timing;
};

/* Each visit takes cache lines from the poll loops, so there are few. */
enum { SAMPLER_VISITS_A_SECOND = 25 };

/* The frame rings end with NULL, or at QUEUES_MAX. sampler_close() must follow, whatever this returns. */
int sampler_open(struct sampler *sampler, struct frame_ring *const *frame_rings,
                 const struct settings *settings, const struct geometry *geometry);
void sampler_close(struct sampler *sampler);

/* Takes the latest events of each frame ring, and none twice. */
void sampler_visit(struct sampler *sampler, const struct apparatus *apparatus, int64_t now_ns);
