#include "trigger/l0/events/frame_window.h"

#include "common/base/error.h"

#include <stdlib.h>

void frame_window_open(struct frame_window *window, const struct assembler_config *config,
                       counter fates[PACKET_FATE_COUNT])
{
    *window = (struct frame_window){config, fates, .next.frame = config->queue, .last_quorum_ns = INT64_MIN};
    for (unsigned i = 0; i < OPEN_FRAMES_MAX; i++)
        window->open[i].frame = allocate(1, frame_bytes(config->board_mask));
}

void frame_window_close(struct frame_window *window)
{
    for (unsigned i = 0; i < OPEN_FRAMES_MAX; i++)
        free(window->open[i].frame);
}

static int32_t turns(const struct frame_window *window, struct position from, struct position to)
{
    return turns_between(from, to, window->config->queues);
}

/* Whether `to` is `from`, or lies within the window after it. */
static bool leads_to(const struct frame_window *window, struct position from, struct position to)
{
    return (uint32_t)turns(window, from, to) < WINDOW_TURNS;
}

static struct open_frame *find(struct frame_window *window, struct position position)
{
    for (struct open_frame *open = window->open + window->count; open-- > window->open;)
        if (!turns(window, open->position, position))
            return open;
    return NULL;
}

/* The last open frame takes its place. */
static struct frame *close_frame(struct frame_window *window, struct open_frame *open, enum packet_fate fate)
{
    struct frame *frame = open->frame;
    counter_add(&window->fates[fate], open->packets);
    *open = window->open[--window->count];
    return window->open[window->count].frame = frame;
}

/* A board that goes back to a frame which nobody had begun was wild, or is. Either way, what it sent for
 * frames far ahead must not stand for the true packets. */
static void disown_far_ahead(struct frame_window *window, const struct open_frame *present, unsigned board)
{
    for (struct open_frame *open = window->open; open < window->open + window->count; open++)
        if (open->opening < present->opening &&
            turns(window, present->position, open->position) > LEAP_TURNS &&
            open->position.spill == present->position.spill)
            open->frame->conflicted_boards |= open->frame->heard_boards & 1U << board;
}

enum packet_fate frame_window_add(struct frame_window *window, const struct board_packet *packet,
                                  int64_t now_ns)
{
    const struct board_header *header = &packet->header;
    struct position position = window->latest[header->board] =
        (struct position){header->spill, header->frame};
    struct open_frame *open = find(window, position);
    if (!open) {
        open = &window->open[window->count++];
        *open = (struct open_frame){position, .opening = window->openings++, .frame = open->frame};
        frame_reset(open->frame, window->config->board_mask, header->spill, header->frame, now_ns);
    }
    disown_far_ahead(window, open, header->board);
    enum packet_fate fate = frame_add(open->frame, packet, now_ns);
    open->packets += fate == PACKET_USED;
    window->last_packet_ns = now_ns;
    if (!open->quorum && frame_has_quorum(open->frame)) {
        open->quorum = ++window->quorums;
        open->frame->first_arrival_ns = window->last_quorum_ns = now_ns;
    }
    return fate;
}

void frame_window_disown(struct frame_window *window, struct position position, unsigned board)
{
    struct open_frame *open = find(window, position);
    if (open)
        open->frame->conflicted_boards |= 1U << board;
}

/* A board that has since gone back to earlier frames may have sent a wild packet, with the true one still to
 * come. */
static bool is_whole(const struct frame_window *window, const struct open_frame *open)
{
    if (open->frame->finished_boards != open->frame->board_mask)
        return false;
    for (uint32_t boards = open->frame->board_mask; boards; boards &= boards - 1)
        if (turns(window, open->position, window->latest[__builtin_ctz(boards)]) < 0)
            return false;
    return true;
}

static bool has_waited_out(const struct frame_window *window, const struct open_frame *open, int64_t now_ns)
{
    const struct assembler_config *config = window->config;
    if (open->quorum && window->quorums - open->quorum >= config->lag_frames)
        return true;
    /* After a stall of ours, what is missing may wait in the port just behind the packet that was taken. */
    if (now_ns == window->last_packet_ns)
        return false;
    if (open->quorum)
        return now_ns - open->frame->first_arrival_ns > config->timeout_ns;
    /* A few boards stand for the stream only while the others are silent, and start one later still. */
    int64_t waited_ns = now_ns - MAX(open->frame->first_arrival_ns, window->last_quorum_ns);
    return waited_ns / (turns(window, window->next, open->position) || open->position.frame < config->queues
                            ? 2
                            : 1) >
           config->timeout_ns;
}

/* The stream has gone on in order with `given`. Frames that were opened before it, by no more boards, and
 * that lie nowhere on its way, are outvoted. */
static void drop_outvoted(struct frame_window *window, const struct open_frame *given)
{
    for (struct open_frame *open = window->open + window->count; open-- > window->open;)
        if (open->opening < given->opening && !leads_to(window, given->position, open->position) &&
            frame_voters(open->frame) <= frame_voters(given->frame))
            close_frame(window, open,
                        leads_to(window, open->position, given->position) ? PACKET_LATE : PACKET_WILD);
}

static struct frame *give_out(struct frame_window *window, struct open_frame *open)
{
    struct open_frame given = *open;
    close_frame(window, open, PACKET_USED);
    if (!turns(window, window->next, given.position))
        drop_outvoted(window, &given);
    window->next = (struct position){given.position.spill, given.position.frame + window->config->queues};
    return given.frame;
}

/* The open frame that must go out before all others on the way to `due`. *alone says that no other frame is
 * near. */
static struct open_frame *first_before(struct frame_window *window, struct open_frame *due, bool *alone)
{
    struct open_frame *first = due;
    *alone = true;
    for (struct open_frame *open = window->open; open < window->open + window->count; open++) {
        bool precedes = leads_to(window, open->position, due->position);
        *alone &= open == due || !(precedes || leads_to(window, due->position, open->position));
        /* Of a frame that the stream has passed, a few boards' late packets are no reason to go back. */
        bool is_passed = !open->quorum && leads_to(window, window->next, due->position) &&
                         !leads_to(window, window->next, open->position);
        if (precedes && !is_passed && turns(window, open->position, first->position) > 0)
            first = open;
    }
    return first;
}

/* Of the frames that should go out although they do not follow on, the one that was opened first. */
static struct open_frame *oldest_due(struct frame_window *window, int64_t now_ns, bool must_give)
{
    struct open_frame *due = NULL;
    bool begins_spill = false;
    for (struct open_frame *open = window->open; open < window->open + window->count; open++)
        begins_spill |= open->position.frame < window->config->queues &&
                        !leads_to(window, window->next, open->position) && is_whole(window, open);
    for (struct open_frame *open = window->open; open < window->open + window->count; open++)
        if ((!due || open->opening < due->opening) &&
            (must_give || has_waited_out(window, open, now_ns) || (begins_spill && open->quorum)))
            due = open;
    return due;
}

struct frame *frame_window_take(struct frame_window *window, int64_t now_ns)
{
    while (window->count) {
        struct open_frame *next = find(window, window->next);
        if (next && is_whole(window, next))
            return give_out(window, next);
        struct open_frame *due =
            oldest_due(window, now_ns, window->flushed || window->count == OPEN_FRAMES_MAX);
        if (!due)
            break;
        bool alone;
        struct open_frame *first = first_before(window, due, &alone);
        if ((next && first == next) || first->quorum || due->quorum || !alone)
            return give_out(window, first);
        close_frame(window, due, PACKET_WILD); /* nothing bears it out */
    }
    return NULL;
}
