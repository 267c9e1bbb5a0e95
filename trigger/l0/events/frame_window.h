/* The frames that are open for packets, and when each is given out. The assembler's own.
 *
 * A frame has a quorum once most boards have sent something for it. Its time runs from then, so one board
 * that is early, late or wild cannot hurry the others. */
#pragma once

#include "trigger/l0/events/assembler.h"

/* Distances are counted in turns: the frames that one queue takes. */
enum { WINDOW_TURNS = 128, OPEN_FRAMES_MAX = WINDOW_TURNS + 32, TURNS_APART = INT32_MAX };

/* A board that skips more turns than this must bear it out with its next packet. */
enum { LEAP_TURNS = 16 };

struct position {
    uint16_t spill;
    uint32_t frame;
};

/* TURNS_APART for two spills. */
static inline int32_t turns_between(struct position from, struct position to, unsigned queues)
{
    return from.spill == to.spill ? (int32_t)(to.frame - from.frame) >> __builtin_ctz(queues) : TURNS_APART;
}

struct frame_window {
    const struct assembler_config *config;
    counter *fates;
    bool flushed;
    struct position next;               /* what would follow on from the last frame given out */
    struct position latest[BOARDS_MAX]; /* what each board sent last */
    uint64_t openings, quorums;         /* how many frames have been opened, and have reached one */
    int64_t last_packet_ns, last_quorum_ns;

    unsigned count;
    /* Past `count` they hold spare frames, the one still in the cache first. */
    struct open_frame {
        struct position position;
        unsigned packets;
        uint64_t opening, quorum; /* the window's counts at those moments; the second is 0 until then */
        struct frame *frame;
    } open[OPEN_FRAMES_MAX];
};

/* Counts the fates of the packets that it keeps. */
void frame_window_open(struct frame_window *window, const struct assembler_config *config,
                       counter fates[PACKET_FATE_COUNT]);
void frame_window_close(struct frame_window *window);

/* PACKET_USED if it keeps the packet. Call only after frame_window_take() has returned NULL. */
enum packet_fate frame_window_add(struct frame_window *window, const struct board_packet *packet,
                                  int64_t now_ns);

/* What the board sent for that frame was wild. */
void frame_window_disown(struct frame_window *window, struct position position, unsigned board);

/* As assembler_take(). */
struct frame *frame_window_take(struct frame_window *window, int64_t now_ns);
