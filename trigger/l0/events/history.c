#include "trigger/l0/events/history.h"

#include <string.h>

static unsigned slot_of(uint32_t frame, unsigned queues)
{
    return (frame >> __builtin_ctz(queues)) % WINDOW_TURNS;
}

/* Each 16-bit word has its own odd weight, so any one change shows. A plain sum, so that it vectorises. */
WIDEST_VECTORS static uint32_t digest_of(const void *words, size_t bytes)
{
    uint16_t sum = 0, weight = 1;
    for (size_t offset = 0; offset < bytes; offset += sizeof(sum), weight += 2) {
        uint16_t word;
        memcpy(&word, (const char *)words + offset, sizeof(word));
        sum += (uint32_t)word * weight;
    }
    return sum;
}

static uint32_t packet_digest(const void *clusters, size_t cluster_count, const void *hits, size_t hit_count)
{
    return (digest_of(clusters, cluster_count * sizeof(int32_t)) << 16 |
            digest_of(hits, hit_count * sizeof(uint16_t))) +
           hit_count;
}

void history_add(struct history *history, const struct frame *frame, unsigned queues)
{
    if (!frame_has_quorum(frame))
        return;
    unsigned slot = slot_of(frame->number, queues);
    struct past_frame *past = &history->frame[slot];
    if (turns_between(history->last, (struct position){frame->spill, frame->number}, queues) < 0)
        history_forget(history); /* what lay ahead was wild, and the true frames are still to come */
    history->has_ended = frame_ends_burst(frame);
    past->era_after = history->era + 1;
    past->position = history->last = (struct position){frame->spill, frame->number};
    const struct board_frame *board = frame->board;
    for (uint32_t boards = frame->board_mask; boards; boards &= boards - 1, board++) {
        const int32_t *clusters = board->clusters;
        const uint16_t *hits = board->hits;
        for (uint32_t packets = past->received[__builtin_ctz(boards)] = board->received; packets;
             packets &= packets - 1) {
            unsigned sequence = __builtin_ctz(packets), cluster_count = board->packet[sequence].cluster_count,
                     hit_count = board->packet[sequence].hit_count;
            history->digest[sequence][slot][__builtin_ctz(boards)] =
                packet_digest(clusters, cluster_count, hits, hit_count);
            clusters += cluster_count;
            hits += hit_count;
        }
    }
}

enum packet_fate history_fate(const struct history *history, const struct board_packet *packet,
                              unsigned queues)
{
    const struct board_header *header = &packet->header;
    unsigned slot = slot_of(header->frame, queues);
    const struct past_frame *past = &history->frame[slot];
    if (past->position.frame != header->frame || past->position.spill != header->spill ||
        past->era_after != history->era + 1)
        return PACKET_USED;
    bool differs =
        past->received[header->board] >> header->sequence & 1 &&
        history->digest[header->sequence][slot][header->board] !=
            packet_digest(packet->clusters, header->cluster_count, packet->hits, header->hit_count);
    return differs ? PACKET_CONFLICT : PACKET_LATE;
}
