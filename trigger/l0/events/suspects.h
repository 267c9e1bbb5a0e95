/* Packets whose spill or frame number does not follow on from the stream. Each may be wild, or the first sign
 * of a new spill or of a gap, so it is held until other packets say which. The assembler's own. */
#pragma once

#include "trigger/l0/events/frame.h"

enum { SUSPECTS_MAX = 256 };

struct position {
    uint16_t spill;
    uint32_t frame;
};

struct suspect {
    struct board_packet packet; /* points into payload */
    int64_t arrival_ns;
    uint8_t payload[];
};

static inline struct position suspect_position(const struct suspect *suspect)
{
    return (struct position){suspect->packet.header.spill, suspect->packet.header.frame};
}

struct suspects {
    size_t first, count;
    uint32_t boards; /* those with an entry in latest[] */
    struct position latest[BOARDS_MAX];
    uint32_t seconded; /* boards whose two latest frames lie near each other */
    char *storage;
};

void suspects_open(struct suspects *suspects);
void suspects_close(struct suspects *suspects);

/* 0 is the oldest. */
const struct suspect *suspect_at(const struct suspects *suspects, size_t index);

/* There must be room, and the packet no longer than UDP_FRAME_BYTES_MAX. Positions within `near_frames` of
 * each other agree. */
void suspects_push(struct suspects *suspects, const struct board_packet *packet, int64_t now_ns,
                   uint32_t near_frames);
void suspects_pop(struct suspects *suspects);

/* The boards whose latest suspects agree with the newest one, its own board included. */
uint32_t suspects_agreeing(const struct suspects *suspects, uint32_t near_frames);

/* The earliest position from which the suspects lead, in near steps, up to the newest one. */
struct position suspects_start(const struct suspects *suspects, uint32_t near_frames);
