/* Gives each frame of a recorded board stream its place in the order in which a trigger owes answers. Frames
 * of which no packet was recorded have a place too. A packet whose number is far from the others gets none,
 * until a second board, or several packets of its own board, have numbers near it. Zeroed is the start of a
 * stream. */
#pragma once

#include "formats/wire/board.h"

#define NO_FRAME UINT32_MAX

enum { NUMBERING_GAP_MAX = 1 << 18 }; /* frames; after a longer gap the stream starts afresh */

struct numbering {
    uint32_t frames; /* places given so far */
    uint32_t runs;   /* unbroken runs of frame numbers: one a spill, in a sound stream */

    uint16_t spill;
    uint32_t first, front; /* the run's first and newest frame numbers */
    int64_t front_ns;
    bool ended;

    struct board_header doubted;
    unsigned doubts; /* packets in a row whose numbers are near that of `doubted` */
};

/* The place of this packet's frame, from 0; or NO_FRAME. */
uint32_t numbering_place(struct numbering *numbering, const struct board_header *header, int64_t time_ns);
