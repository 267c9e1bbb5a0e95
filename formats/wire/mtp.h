/* NA62's multi-trigger packet, one a frame, which carries primitives to the L0 trigger processor. */
#pragma once

#include "common/base/clock.h"
#include "common/physics/menu.h"

#include <math.h>

enum {
    MTP_PRIMITIVES_MAX = 255,
    MTP_FRAME_MASK = 0xffffff,
    MTP_HEADER_BYTES = 8,
    MTP_BYTES_MAX = MTP_HEADER_BYTES + 2 * 4 + 4 * MTP_PRIMITIVES_MAX, /* as we write it: two timestamps */
};

/* The readout takes this many triggers a second. */
#define L0_BUDGET_HZ 1e6

/* The bits of our primitive IDs. */
enum {
    PRIMITIVE_RINGS_0 = 1 << 0, /* then one ring, two, and three or more */
    PRIMITIVE_RING_CLASSES = 4,
    PRIMITIVE_MENU_SHIFT = MENU_FIRST_BIT, /* line n of the menu sets this bit plus n */
    PRIMITIVE_FRAME_UNJUDGED = 1 << 12,    /* events of this frame may have no primitive */
    PRIMITIVE_UNJUDGED = 1 << 13,
    PRIMITIVE_ALWAYS = 1 << 14, /* a word whose top byte is zero would be a timestamp */
};

/* Of a judged event. Only one that some line admits makes a primitive. */
static inline uint16_t primitive_id(unsigned ring_count, uint32_t menu_lines)
{
    return PRIMITIVE_RINGS_0 << MIN(ring_count, PRIMITIVE_RING_CLASSES - 1U) | menu_lines
                                                                                   << PRIMITIVE_MENU_SHIFT;
}

struct mtp_header {
    uint32_t frame; /* the low 24 bits travel */
    uint8_t source, sub_id;
    uint8_t count;
};

struct primitive {
    uint32_t frame;     /* bits 8 to 31 of its timestamp */
    uint16_t time_fine; /* within that frame: the timestamp's low byte, then the fine time */
    uint16_t id;
};

/* A primitive's word, for mtp_encode(). */
static inline uint32_t mtp_word(uint16_t time_fine, uint16_t id)
{
    return (uint32_t)(id | PRIMITIVE_ALWAYS) << 16 | time_fine;
}

/* The words' times lie in the header's frame, and `shift_fine` is added to each; if it is not 0, they must be
 * in time order. Returns the payload's length. */
size_t mtp_encode(uint8_t payload[MTP_BYTES_MAX], const struct mtp_header *header, const uint32_t *words,
                  int64_t shift_fine);

/* The shift for a source whose packet n holds frame n - delay_frames, and whose times are moved. */
static inline int64_t mtp_shift_fine(uint64_t delay_frames, double offset_ns)
{
    return llround(offset_ns / FINE_NS) - (int64_t)delay_frames * FRAME_FINE;
}

/* Since the start of burst. The highest frame numbers stand for negative times, just before it. */
static inline int64_t primitive_time_fine(struct primitive primitive)
{
    enum { EARLY_FRAMES = 1024 };
    return ((int64_t)((primitive.frame + EARLY_FRAMES) & MTP_FRAME_MASK) - EARLY_FRAMES) * FRAME_FINE +
           primitive.time_fine;
}

/* False if the length or the count of primitives is not what the header says. */
bool mtp_decode(const uint8_t *payload, size_t length, struct mtp_header *header,
                struct primitive primitives[MTP_PRIMITIVES_MAX]);
