/* What the latest frames held when they were given out. It tells a packet that comes late, or again, from one
 * that contradicts them. The assembler's own. Zeroed is empty. */
#pragma once

#include "trigger/l0/events/frame_window.h"

struct history {
    struct position last;
    bool has_ended; /* the last frame ended its burst */
    uint32_t era;   /* entries of an earlier one are forgotten */
    struct past_frame {
        uint32_t era_after; /* its era plus 1 */
        struct position position;
        uint32_t received[BOARDS_MAX]; /* by board: a bit for each sequence number */
    } frame[WINDOW_TURNS];
    uint32_t digest[BOARD_PACKETS_MAX][WINDOW_TURNS][BOARDS_MAX];
};

/* Only a frame with a quorum is kept, so that one early board cannot make the others late. */
void history_add(struct history *history, const struct frame *frame, unsigned queues);

static inline void history_forget(struct history *history)
{
    history->era++;
    history->has_ended = false;
}

/* PACKET_USED if the packet's frame is none of these. */
enum packet_fate history_fate(const struct history *history, const struct board_packet *packet,
                              unsigned queues);
