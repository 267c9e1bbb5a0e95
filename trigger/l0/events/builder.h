/* Merges the boards' clusters of one frame into events, in time order. The rule is in docs/formats.md. */
#pragma once

#include "common/frame_ring/frame_ring.h"
#include "trigger/l0/events/frame.h"

struct built_event {
    union {
        struct {
            uint32_t header; /* the caller's, so that it can copy the event as one run of words */
            struct hit hits[EVENT_HITS_MAX + HIT_RUN]; /* every tag is 0, also past the last hit */
        };
        uint32_t words[EVENT_CELLS_MAX * CELL_WORDS];
    };
    int32_t time_fine; /* of its first cluster, within the frame */
    enum event_flaw flaw;
    unsigned hit_count; /* for EVENT_TOO_LARGE this is the true count, and hits[] means nothing */
};

struct builder {
    unsigned board_count, hit_shift;
    int32_t window_fine, seam_fine;
    int32_t earliest; /* cluster word */
    enum event_flaw flaw;
    bool has_uncovered; /* an event so far was too long for one unjudged primitive to cover its time */
    struct cursor {
        const int32_t *cluster, *first_cluster;
        const uint16_t *hit;
        uint32_t first_channel;
    } cursor[BOARDS_MAX];
};

/* The frame must stay as it is while the builder is used. */
void builder_start(struct builder *builder, const struct frame *frame, double merge_window_ns);

/* False when the frame has no more events. */
bool builder_next(struct builder *builder, struct built_event *event);

/* The clusters in the BOARD_EDGE_FINE before a frame's edge: a bit for each time. Zeroed is empty. */
struct margin {
    uint64_t occupied[BOARD_EDGE_FINE / 64];
};

/* Takes a time counted from the edge, and ignores one outside the margin. */
static inline void margin_mark(struct margin *margin, int64_t from_edge_fine)
{
    uint64_t index = from_edge_fine + BOARD_EDGE_FINE;
    if (index < BOARD_EDGE_FINE)
        margin->occupied[index / 64] |= 1ULL << index % 64;
}

/* The end of the margin's longest pause, counted from the edge. No event spans it, so the frames on both
 * sides, which see the same margin, group the clusters after it alike. */
int32_t margin_seam_fine(const struct margin *margin);
