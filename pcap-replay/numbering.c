#include "pcap-replay/numbering.h"

enum {
    STEP_FRAMES = 4,    /* a packet is believed at once if at most this far ahead of `front` */
    NEAR_FRAMES = 4096, /* or less than this behind; also the gap that needs no pause to explain it */
    DOUBTS_OF_ONE_BOARD = 8,
};

static bool belongs(const struct numbering *numbering, const struct board_header *header)
{
    int32_t ahead = header->frame - numbering->front;
    if (!numbering->runs || header->spill != numbering->spill)
        return false;
    if (numbering->ended && (ahead > 0 || (ahead < 0 && !header->frame)))
        return false;
    return ahead <= STEP_FRAMES && ahead > -NEAR_FRAMES;
}

static bool is_confirmed(struct numbering *numbering, const struct board_header *header)
{
    const struct board_header *doubted = &numbering->doubted;
    bool agrees = numbering->doubts && header->spill == doubted->spill &&
                  header->frame - doubted->frame <= DOUBTS_OF_ONE_BOARD * STEP_FRAMES;
    if (!agrees) {
        numbering->doubted = *header;
        numbering->doubts = 0;
    }
    return ++numbering->doubts == DOUBTS_OF_ONE_BOARD || header->board != doubted->board ||
           (!numbering->runs && !header->frame);
}

static void follow_doubted(struct numbering *numbering, int64_t time_ns)
{
    const struct board_header *doubted = &numbering->doubted;
    uint32_t gap = doubted->frame - numbering->front;
    double explained = MIN(NEAR_FRAMES + 2 * (time_ns - numbering->front_ns) / FRAME_NS, NUMBERING_GAP_MAX);
    if (numbering->runs && doubted->spill == numbering->spill && !numbering->ended && gap < explained)
        return;
    numbering->runs++;
    numbering->spill = doubted->spill;
    /* In a capture of several queues, frame 0 need not come first. */
    numbering->first = doubted->frame < QUEUES_MAX ? 0 : doubted->frame;
    numbering->front = numbering->first - 1;
    numbering->ended = false;
}

uint32_t numbering_place(struct numbering *numbering, const struct board_header *header, int64_t time_ns)
{
    if (!belongs(numbering, header)) {
        if (!is_confirmed(numbering, header))
            return NO_FRAME;
        follow_doubted(numbering, time_ns);
    }
    numbering->doubts = 0;
    if ((int32_t)(header->frame - numbering->front) > 0) {
        numbering->frames += header->frame - numbering->front;
        numbering->front = header->frame;
        numbering->front_ns = time_ns;
    }
    numbering->ended |= header->flags & BOARD_END_OF_BURST;
    uint32_t behind = numbering->front - header->frame;
    return behind > numbering->front - numbering->first ? NO_FRAME : numbering->frames - 1 - behind;
}
