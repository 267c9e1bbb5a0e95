/* Watches for boards that send sound packets with unsound data: out of time, or short of hits.
 * docs/operation.md has the rules. It samples frames after they have left, within a fixed budget. One thread;
 * no allocation. */
#pragma once

#include "formats/wire/board_map.h"
#include "trigger/l0/events/frame.h"

/* Each test gathers evidence until it is enough for a finding. */
struct finding {
    uint32_t unsound_boards;
    uint32_t since_frame;        /* where the present evidence begins */
    uint32_t vouched_from_frame; /* where the last evidence of soundness began: a fault may have set in within
                                    it */
};

/* Boards go by their rank in the frames' board_mask. */
struct soundness {
    const struct board_map *map;
    unsigned queues;
    uint16_t spill;
    uint32_t last_frame;

    struct finding timing;
    int32_t credit_steps;
    struct pair {
        float seen, by_chance;
    } pair[BOARDS_MAX][BOARDS_MAX]; /* the lower rank first */

    struct finding share;
    uint32_t hits[BOARDS_MAX];
    float usual_share[BOARDS_MAX]; /* in this spill */
    unsigned shares_learnt;
};

void soundness_watch(struct soundness *soundness, const struct frame *frame);

/* By their numbers. */
static inline uint32_t soundness_unsound_boards(const struct soundness *soundness)
{
    return soundness->timing.unsound_boards | soundness->share.unsound_boards;
}

/* How many frames before that one may have been judged on an unsound board's data. */
static inline uint32_t finding_doubts_frames(const struct finding *finding, uint32_t frame)
{
    return finding->unsound_boards ? MAX((int32_t)(frame - finding->vouched_from_frame), 0) : 0;
}

static inline uint32_t soundness_doubts_frames(const struct soundness *soundness, const struct frame *frame)
{
    return frame->spill != soundness->spill ? 0
                                            : MAX(finding_doubts_frames(&soundness->timing, frame->number),
                                                  finding_doubts_frames(&soundness->share, frame->number));
}
