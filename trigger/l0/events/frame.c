#include "trigger/l0/events/frame.h"

#include <string.h>

void frame_reset(struct frame *frame, uint32_t board_mask, uint32_t spill, uint32_t number, int64_t now_ns)
{
    *frame = (struct frame){
        .spill = spill, .number = number, .board_mask = board_mask, .first_arrival_ns = now_ns};
    for (struct board_frame *board = frame->board; board_mask; board++, board_mask &= board_mask - 1) {
        board->received = board->expected = board->cluster_count = board->hit_count = 0;
        board->clusters[0] = INT32_MAX;
    }
}

/* Where a packet's data belongs: after that of the packets before it in sequence. */
struct place {
    unsigned cluster, hit;
};

static struct place place_of(const struct board_frame *board, unsigned sequence)
{
    struct place place = {0};
    for (uint32_t earlier = board->received & ((1U << sequence) - 1); earlier; earlier &= earlier - 1) {
        place.cluster += board->packet[__builtin_ctz(earlier)].cluster_count;
        place.hit += board->packet[__builtin_ctz(earlier)].hit_count;
    }
    return place;
}

static bool repeats_stored(const struct board_frame *board, const struct board_packet *packet,
                           struct place place)
{
    const struct board_header *header = &packet->header;
    return board->packet[header->sequence].cluster_count == header->cluster_count &&
           board->packet[header->sequence].hit_count == header->hit_count &&
           !memcmp(board->clusters + place.cluster, packet->clusters,
                   header->cluster_count * sizeof(int32_t)) &&
           !memcmp(board->hits + place.hit, packet->hits, header->hit_count * sizeof(uint16_t));
}

static bool keeps_time_order(const struct board_frame *board, const struct board_packet *packet,
                             struct place place)
{
    if (!packet->header.cluster_count)
        return true;
    int32_t first, last;
    memcpy(&first, packet->clusters, sizeof(first));
    memcpy(&last, packet->hits - sizeof(last), sizeof(last));
    return board_cluster_time(last) <= board_cluster_time(board->clusters[place.cluster]) &&
           (!place.cluster ||
            board_cluster_time(board->clusters[place.cluster - 1]) <= board_cluster_time(first));
}

static void insert(void *array, size_t size, size_t used, size_t index, const void *items, size_t count)
{
    char *gap = (char *)array + index * size;
    memmove(gap + count * size, gap, (used - index) * size);
    memcpy(gap, items, count * size);
}

static enum packet_fate board_add(struct board_frame *board, const struct board_packet *packet)
{
    const struct board_header *header = &packet->header;
    struct place place = place_of(board, header->sequence);
    uint32_t bit = 1U << header->sequence;
    if (board->received & bit)
        return repeats_stored(board, packet, place) ? PACKET_DUPLICATE : PACKET_CONFLICT;

    bool last = header->flags & BOARD_LAST_PACKET;
    bool past_last = board->expected && (last || !(board->expected & bit));
    if (past_last || (last && board->received > bit) || !keeps_time_order(board, packet, place))
        return PACKET_CONFLICT;
    if (board->cluster_count + header->cluster_count > FRAME_CLUSTERS_MAX ||
        board->hit_count + header->hit_count > FRAME_HITS_MAX)
        return PACKET_OVERFULL;

    insert(board->clusters, sizeof(int32_t), board->cluster_count + 1, place.cluster, packet->clusters,
           header->cluster_count);
    insert(board->hits, sizeof(uint16_t), board->hit_count, place.hit, packet->hits, header->hit_count);
    board->cluster_count += board->packet[header->sequence].cluster_count = header->cluster_count;
    board->hit_count += board->packet[header->sequence].hit_count = header->hit_count;
    board->received |= bit;
    if (last)
        board->expected = bit | (bit - 1);
    return PACKET_USED;
}

enum packet_fate frame_add(struct frame *frame, const struct board_packet *packet, int64_t now_ns)
{
    uint32_t bit = 1U << packet->header.board;
    struct board_frame *board = &frame->board[__builtin_popcount(frame->board_mask & (bit - 1))];
    enum packet_fate fate = board_add(board, packet);
    frame->has_wide_boards = board_is_wide(&packet->header);
    frame->heard_boards |= bit;
    frame->ending_boards |= packet->header.flags & BOARD_END_OF_BURST ? bit : 0;
    if (fate == PACKET_CONFLICT)
        frame->conflicted_boards |= bit;
    if (fate != PACKET_USED)
        return fate;

    if (board->received == board->expected)
        frame->finished_boards |= bit;
    frame->last_arrival_ns = now_ns;
    return PACKET_USED;
}
