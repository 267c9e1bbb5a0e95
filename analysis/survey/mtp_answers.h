/* Pairs the frames in a capture with the MTPs that answer them. A frame's latency runs from the timestamp of
 * its last board packet before the answer to the answer's own. Packets must come in the order they passed. */
#pragma once

#include "common/base/histogram.h"
#include "formats/wire/board.h"

enum { ANSWERS_AWAITED_FRAMES = 1 << 18 }; /* 1.7 s of a spill; a frame is unanswered after that */

/* Starts zeroed. */
struct answers {
    uint64_t frames;    /* with a board packet */
    uint64_t answered;  /* of `frames`; those with timestamps are in `latency` too */
    uint64_t late;      /* answered after more than the L0's 1 ms */
    uint64_t unmatched; /* MTPs that repeat an answer, or whose frame had no board packet */
    struct histogram latency;
    struct awaited_frame {
        int64_t last_packet_ns;
        uint32_t number, boards;
        uint16_t spill;
        bool answered;
    } awaited[ANSWERS_AWAITED_FRAMES];
};

/* The board's number must be below 32. */
void answers_expect(struct answers *answers, const struct board_header *header, int64_t time_ns);
void answers_match(struct answers *answers, uint32_t mtp_frame, int64_t time_ns);

/* Whether the capture has both frames and MTPs of ours. */
static inline bool answers_are_captured(const struct answers *answers)
{
    return answers->frames && (answers->answered || answers->unmatched);
}
