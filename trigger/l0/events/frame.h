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
    uint16_t spill;
    bool has_wide_boards;
    uint32_t number;
    uint32_t doubts_frames;   /* so many before it have been contradicted since they were given out */
    uint32_t board_mask;      /* all that the detector has */
    uint32_t finished_boards; /* those of them whose packets have all come */
    uint32_t conflicted_boards, heard_boards;
    uint32_t ending_boards;   /* that say that it ends the burst */
    int64_t first_arrival_ns; /* of the packet that made its quorum, if it has one */
    int64_t last_arrival_ns;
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

static inline int frame_voters(const struct frame *frame)
{
    return __builtin_popcount(frame->heard_boards);
}

/* Whether most boards have sent something for it. */
static inline bool frame_has_quorum(const struct frame *frame)
{
    return 2 * frame_voters(frame) > __builtin_popcount(frame->board_mask);
}

static inline bool frame_ends_burst(const struct frame *frame)
{
    return 2 * __builtin_popcount(frame->ending_boards) > frame_voters(frame);
}

void frame_reset(struct frame *frame, uint32_t board_mask, uint32_t spill, uint32_t number, int64_t now_ns);

/* Copies in a decoded packet of one of the frame's boards. */
enum packet_fate frame_add(struct frame *frame, const struct board_packet *packet, int64_t now_ns);
