/* From one frame's verdicts to its primitives, and the account of them. The answerer's own. */
#pragma once

#include "trigger/l0/answerer.h"

struct frame_outcome {
    uint8_t count, unjudged; /* its primitives, and those of them that have the unjudged bit */
    bool is_dead;            /* it may have events without a primitive */
};

/* Fills `words` for a frame, and books it. `record` is NULL if it is missing. */
struct frame_outcome primitives_of(struct answerer *answerer, const struct backlog *backlog,
                                   const struct frame_record *record, uint32_t words[MTP_PRIMITIVES_MAX]);

void primitives_note_stages(struct frame_stages *table, const struct timed_frame *frame);
