#include "analysis/survey/mtp_answers.h"

#include "formats/wire/mtp.h"
#include "pcap-replay/result.h"

void answers_expect(struct answers *answers, const struct board_header *header, int64_t time_ns)
{
    struct awaited_frame *frame = &answers->awaited[header->frame % ANSWERS_AWAITED_FRAMES];
    uint32_t board = 1U << header->board;
    /* A replay that loops sends the same spill and frame numbers again. */
    bool begins_again = frame->answered && frame->boards & board && !header->sequence;
    if (!frame->boards || frame->number != header->frame || frame->spill != header->spill || begins_again) {
        *frame = (struct awaited_frame){.number = header->frame, .spill = header->spill};
        answers->frames++;
    }
    frame->boards |= board;
    frame->last_packet_ns = MAX(frame->last_packet_ns, time_ns);
}

void answers_match(struct answers *answers, uint32_t mtp_frame, int64_t time_ns)
{
    struct awaited_frame *frame = &answers->awaited[mtp_frame % ANSWERS_AWAITED_FRAMES];
    if (!frame->boards || frame->answered || (frame->number & MTP_FRAME_MASK) != mtp_frame) {
        answers->unmatched++;
        return;
    }
    frame->answered = true;
    answers->answered++;
    if (!time_ns || !frame->last_packet_ns)
        return;
    histogram_add(&answers->latency, time_ns - frame->last_packet_ns);
    answers->late += time_ns - frame->last_packet_ns > LATE_NS;
}
