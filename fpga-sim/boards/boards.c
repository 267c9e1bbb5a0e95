#include "fpga-sim/boards/boards.h"

#include "common/base/error.h"
#include "fpga-sim/settings/models.h"

#include <string.h>

enum { CLUSTER_HITS_MAX = 512 }; /* so that one fits a packet */

/* The clusters of the frame that is being filled, in the stream's own words. */
struct board {
    unsigned cluster_count, hit_count;
    int32_t clusters[FRAME_CLUSTERS_MAX];
    uint16_t hits[FRAME_HITS_MAX];
};

struct boards {
    const struct settings *settings;
    packet_sink *sink;
    void *context;
    uint16_t spill;
    bool are_wide;
    uint32_t board_mask, frame;
    struct board board[BOARDS_MAX];
};

struct boards *boards_open(const struct settings *settings, const struct geometry *geometry, uint16_t spill,
                           packet_sink *sink, void *context)
{
    struct boards *boards = allocate(1, sizeof(*boards));
    *boards = (struct boards){settings,
                              sink,
                              context,
                              spill,
                              .board_mask = geometry->board_mask,
                              .are_wide = geometry_has_wide_boards(geometry)};
    return boards;
}

static int too_busy(const struct boards *boards, unsigned board)
{
    return FAIL(ERANGE, "board %u has more hits in frame %u than the board stream carries: lower the rate",
                board, boards->frame);
}

/* Particles come in order, but the clusters of two that nearly coincide may not. */
static void insert_cluster(struct board *board, int32_t time_fine, const uint16_t *hits, unsigned hit_count)
{
    unsigned cluster = board->cluster_count++, hit = board->hit_count;
    for (; cluster && board_cluster_time(board->clusters[cluster - 1]) > time_fine; cluster--) {
        board->clusters[cluster] = board->clusters[cluster - 1];
        hit -= board_cluster_hits(board->clusters[cluster]);
    }
    board->clusters[cluster] = board_cluster(time_fine, hit_count);
    memmove(board->hits + hit + hit_count, board->hits + hit, (board->hit_count - hit) * sizeof(*hits));
    memcpy(board->hits + hit, hits, hit_count * sizeof(*hits));
    board->hit_count += hit_count;
}

/* A board's share of a particle is one cluster, unless a wide board's hits are too many or too late for one.
 */
static int add_clusters(struct boards *boards, unsigned number, int64_t particle_fine, const struct hit *own,
                        unsigned own_count, unsigned stamp, struct cluster_span *span)
{
    const unsigned shift = board_hit_shift(boards->are_wide), reach_fine = (UINT16_MAX + 1U) >> shift;
    const double offset_ns = models_of(boards->settings)->boards.board_offsets_ns.item[number];
    struct board *board = &boards->board[number];
    for (unsigned placed = 0, count; own_count > placed; stamp += reach_fine, placed += count) {
        uint16_t hits[EVENT_HITS_MAX];
        count = 0;
        for (const struct hit *hit = own; hit < own + own_count; hit++)
            if (hit->time_fine - stamp < reach_fine) /* unsigned, so not those before the stamp */
                hits[count++] =
                    board_hit_of(boards->are_wide, hit->channel - (number << shift), hit->time_fine - stamp);
        const int64_t time_fine = particle_fine + stamp + fine_of_ns(offset_ns);
        for (unsigned done = 0, part; (part = MIN(count - done, CLUSTER_HITS_MAX)); done += part) {
            if (board->cluster_count == FRAME_CLUSTERS_MAX || board->hit_count + part > FRAME_HITS_MAX)
                return too_busy(boards, number);
            insert_cluster(board, time_fine - (int64_t)boards->frame * FRAME_FINE, hits + done, part);
            *span = (struct cluster_span){MIN(span->first_fine, time_fine), MAX(span->last_fine, time_fine)};
        }
    }
    return 0;
}

int boards_add(struct boards *boards, const struct particle *particle, struct cluster_span *span)
{
    const unsigned shift = board_hit_shift(boards->are_wide);
    const struct hit *hits = particle_hits(particle);
    uint32_t struck = 0;
    uint16_t count_on[BOARDS_MAX] = {0}, end_of[BOARDS_MAX];
    uint8_t first_on[BOARDS_MAX], first = UINT8_MAX;
    memset(first_on, UINT8_MAX, sizeof(first_on));
    for (const struct hit *hit = hits; hit < hits + particle->hit_count; hit++) {
        unsigned number = hit->channel >> shift;
        struck |= 1U << number;
        count_on[number]++;
        first_on[number] = MIN(first_on[number], hit->time_fine);
        first = MIN(first, hit->time_fine);
    }

    struct hit by_board[EVENT_HITS_MAX];
    for (uint32_t left = struck, start = 0; left; left &= left - 1) {
        end_of[__builtin_ctz(left)] = start;
        start += count_on[__builtin_ctz(left)];
    }
    for (const struct hit *hit = hits; hit < hits + particle->hit_count; hit++)
        by_board[end_of[hit->channel >> shift]++] = *hit;

    *span = (struct cluster_span){INT64_MAX, INT64_MIN};
    int status = 0;
    for (; struck && !status; struck &= struck - 1) {
        /* The stamp stays within BUILDER_GLUE_FINE of the particle's first hit, so that only a board's offset
         * can make two events of one particle. */
        unsigned number = __builtin_ctz(struck);
        status =
            add_clusters(boards, number, particle->time_fine, by_board + end_of[number] - count_on[number],
                         count_on[number], MIN(first_on[number], first + BUILDER_GLUE_FINE - 1), span);
    }
    return status;
}

struct margin boards_margin(const struct boards *boards)
{
    struct margin margin = {0};
    for (const struct board *board = boards->board; board < boards->board + BOARDS_MAX; board++)
        for (unsigned i = 0; i < board->cluster_count; i++)
            margin_mark(&margin, board_cluster_time(board->clusters[i]) - FRAME_FINE);
    return margin;
}

static int send_board(const struct boards *boards, unsigned number, bool ends_burst)
{
    const struct network_settings *network = &boards->settings->network;
    const struct board *board = &boards->board[number];
    const int32_t *cluster = board->clusters, *end = cluster + board->cluster_count;
    const uint16_t *hit = board->hits;
    while (end > cluster && board_cluster_time(end[-1]) >= FRAME_FINE + BOARD_EDGE_FINE)
        end--;

    struct board_header header = {BOARD_FORMAT_VERSION,
                                  network->source_id,
                                  number,
                                  (ends_burst ? BOARD_END_OF_BURST : 0) |
                                      (boards->are_wide ? BOARD_IS_WIDE : 0),
                                  .frame = boards->frame,
                                  .spill = boards->spill};
    for (int status = 0;; header.sequence++) {
        if (status || header.flags & BOARD_LAST_PACKET)
            return status;
        if (header.sequence == BOARD_PACKETS_MAX)
            return too_busy(boards, number);
        unsigned clusters = 0, hits = 0;
        while (cluster + clusters < end &&
               board_packet_bytes(clusters + 1, hits + board_cluster_hits(cluster[clusters])) <=
                   network->mtu - IP_AND_UDP_BYTES)
            hits += board_cluster_hits(cluster[clusters++]);
        header.cluster_count = clusters;
        header.hit_count = hits;
        header.flags |= cluster + clusters == end ? BOARD_LAST_PACKET : 0;

        uint8_t payload[UDP_FRAME_BYTES_MAX];
        status = boards->sink(boards->context, payload, board_encode(payload, &header, cluster, hit));
        cluster += clusters;
        hit += hits;
    }
}

/* Keeps the clusters from the margin on, with their times counted from the next frame. */
static void turn_frame(struct board *board)
{
    unsigned old_clusters = 0, old_hits = 0;
    while (old_clusters < board->cluster_count &&
           board_cluster_time(board->clusters[old_clusters]) < FRAME_FINE - BOARD_EDGE_FINE)
        old_hits += board_cluster_hits(board->clusters[old_clusters++]);
    board->cluster_count -= old_clusters;
    board->hit_count -= old_hits;
    for (unsigned i = 0; i < board->cluster_count; i++)
        board->clusters[i] = board->clusters[old_clusters + i] - board_cluster(FRAME_FINE, 0);
    memmove(board->hits, board->hits + old_hits, board->hit_count * sizeof(*board->hits));
}

int boards_send_frame(struct boards *boards, bool ends_burst)
{
    int status = 0;
    for (uint32_t mask = boards->board_mask; mask && !status; mask &= mask - 1) {
        status = send_board(boards, __builtin_ctz(mask), ends_burst);
        turn_frame(&boards->board[__builtin_ctz(mask)]);
    }
    boards->frame++;
    return status;
}
