/* One frame's data from all boards, as their packets bring it in any order. */
#pragma once

#include "common/geometry/geometry.h"
#include "formats/wire/fate.h"

enum {
    /* Of one board in one frame: four times what 40 MHz brings. */
    FRAME_CLUSTERS_MAX = 1024,
    FRAME_HITS_MAX = 8192,
    /* The builder copies hits in runs of this many, so it reads and writes past the last one. */
    HIT_RUN = 16,
};

struct board_frame {
    uint32_t received; /* a bit for each sequence number */
    uint32_t expected; /* the same once the last packet is in; until then 0 */
    unsigned cluster_count, hit_count;
    struct {
        uint16_t cluster_count, hit_count;
    } packet[BOARD_PACKETS_MAX];
    int32_t clusters[FRAME_CLUSTERS_MAX + 1]; /* ends with INT32_MAX */
    uint16_t hits[FRAME_HITS_MAX + HIT_RUN];
};

struct frame {
    /* The boards' spill number, and above its 16 bits how often that spill has begun again. */
    uint32_t spill;
    uint32_t number;
    bool ends_burst;          /* every packet says so */
    uint32_t board_mask;      /* all that the detector has */
    uint32_t finished_boards; /* those of them whose packets have all come */
    uint32_t conflicted_boards;
    int64_t first_arrival_ns, last_arrival_ns;
    struct board_frame board[]; /* by rank in board_mask */
};

static inline size_t frame_bytes(uint32_t board_mask)
{
    return sizeof(struct frame) + __builtin_popcount(board_mask) * sizeof(struct board_frame);
}

static inline uint32_t frame_missing_boards(const struct frame *frame)
{
    return (frame->board_mask & ~frame->finished_boards) | frame->conflicted_boards;
}

void frame_reset(struct frame *frame, uint32_t board_mask, uint32_t spill, uint32_t number, int64_t now_ns);

/* Copies in a decoded packet of one of the frame's boards. */
enum packet_fate frame_add(struct frame *frame, const struct board_packet *packet, int64_t now_ns);
