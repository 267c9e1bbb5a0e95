/* What the framer's two halves share: framer.c takes slices in, and framer_frames.c gives frames out. */
#pragma once

#include "trigger/l0/raw/framer.h"

static inline int64_t frame_of(int64_t time_fine)
{
    return time_fine >> 16;
}

static_assert(FRAME_FINE == 1 << 16, "frame_of()");

/* The next frame needs a source's time from the one to the other, on the source's own clock. */
static inline int64_t need_from_fine(const struct framer *framer, const struct source_track *track)
{
    return framer->frame * FRAME_FINE + track->from_fine;
}

static inline int64_t need_to_fine(const struct framer *framer, const struct source_track *track)
{
    return framer->frame * FRAME_FINE + track->to_fine;
}

static inline const uint32_t *words_of(const struct framer *framer, const struct held_slice *slice)
{
    return (const uint32_t *)(raw_builder_payloads(framer->config.builder, slice->queue) +
                              slice->place % RAW_PAYLOAD_BYTES);
}

/* The frames to come may not be as plain as they seemed. */
void framer_look_again(struct framer *framer);
