/* From one frame's verdicts to its primitives, and the account of them. The answerer's own. */
#pragma once

#include "trigger/l0/answerer.h"

/* Fills and counts `words` for a frame; `record` is NULL if it is missing. False for dead time: a frame that
 * may have events without a primitive. */
bool primitives_of(struct answerer *answerer, const struct backlog *backlog,
                   const struct frame_record *record, uint32_t words[MTP_PRIMITIVES_MAX], uint8_t *count);

void primitives_note_stages(struct frame_stages *table, const struct timed_frame *frame);
