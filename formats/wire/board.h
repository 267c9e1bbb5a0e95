/* The board stream: what one readout board sends for one frame. The format is ours; see docs/formats.md. */
#pragma once

#include "common/base/clock.h"

enum {
    BOARD_FORMAT_VERSION = 1,
    BOARD_LAST_PACKET = 1,  /* flag: of this board in this frame */
    BOARD_END_OF_BURST = 2, /* flag: this is the spill's last frame */
    BOARD_IS_WIDE = 4,      /* flag: it has WIDE_BOARD_CHANNELS */
    BOARD_EDGE_FINE = 256,  /* clusters this close to a frame's edge are sent in both frames */
    BOARD_PACKETS_MAX = 32, /* of one board in one frame */
    BOARD_CLUSTER_SHIFT = 10,
    BOARD_HIT_SHIFT = 9,
    WIDE_BOARD_HIT_SHIFT = 12, /* which leaves fewer bits for the time */
    BOARD_HIT_TIME_MAX = 127,
    QUEUES_MAX = 8, /* frame f goes to the first UDP port plus f modulo the receiver's queues */
};

/* A cluster or a raw hit this soon after an event's latest one joins it even past the merge window, which
 * would otherwise cut a piled-up particle in two. */
#define BUILDER_GLUE_FINE 10

/* Followed by the cluster words in time order, then by the hits of all those clusters. */
struct board_header {
    uint8_t version, source, board, flags;
    uint32_t frame; /* 0 at the start of burst */
    uint16_t spill;
    uint16_t sequence; /* of this packet within the board's frame */
    uint16_t cluster_count, hit_count;
};

static_assert(sizeof(struct board_header) == 16, "wire format");

/* The time, counted from the frame's start, lies in the top bits, so cluster words compare as times do. */
static inline int32_t board_cluster(int32_t time_fine, unsigned hit_count)
{
    return time_fine * (1 << BOARD_CLUSTER_SHIFT) + (int32_t)hit_count;
}

static inline int32_t board_cluster_time(int32_t cluster)
{
    return cluster >> BOARD_CLUSTER_SHIFT;
}

static inline unsigned board_cluster_hits(int32_t cluster)
{
    return cluster & ((1 << BOARD_CLUSTER_SHIFT) - 1);
}

static inline unsigned board_hit_shift(bool is_wide)
{
    return is_wide ? WIDE_BOARD_HIT_SHIFT : BOARD_HIT_SHIFT;
}

static inline bool board_is_wide(const struct board_header *header)
{
    return header->flags & BOARD_IS_WIDE;
}

static inline uint16_t board_hit_of(bool is_wide, unsigned board_channel, unsigned after_cluster_fine)
{
    return after_cluster_fine << board_hit_shift(is_wide) | board_channel;
}

static inline uint16_t board_hit(unsigned board_channel, unsigned after_cluster_fine)
{
    return board_hit_of(false, board_channel, after_cluster_fine);
}

static inline unsigned board_hit_channel(bool is_wide, uint16_t hit)
{
    return hit & ((1U << board_hit_shift(is_wide)) - 1);
}

static inline size_t board_packet_bytes(size_t cluster_count, size_t hit_count)
{
    return sizeof(struct board_header) + cluster_count * sizeof(int32_t) + hit_count * sizeof(uint16_t);
}

enum board_verdict {
    BOARD_OK,
    BOARD_BAD_VERSION,
    BOARD_BAD_LENGTH,   /* not what the header's counts add up to */
    BOARD_BAD_HEADER,   /* an unknown flag, or a sequence past the limit */
    BOARD_BAD_CLUSTERS, /* empty, out of order, outside the frame, or not adding up to the hits */
};

struct board_packet {
    struct board_header header;
    const uint8_t *clusters, *hits; /* inside the payload, so unaligned */
};

enum board_verdict board_decode(const uint8_t *payload, size_t length, struct board_packet *packet);

/* Returns the payload's length. */
size_t board_encode(uint8_t *payload, const struct board_header *header, const int32_t *clusters,
                    const uint16_t *hits);
