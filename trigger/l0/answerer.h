/* Turns the frame rings into one MTP a frame, in order and by the deadline, whatever did or did not arrive.
 * Knows nothing of ports, and takes its clock as an argument. One thread; no allocation, lock or system call.
 */
#pragma once

#include "common/base/counter.h"
#include "common/base/queue.h"
#include "common/frame_ring/stages.h"
#include "formats/wire/mtp.h"
#include "trigger/books/books.h"
#include "trigger/l0/events/frame.h"
#include "trigger/l0/stream.h"

/* A message of the event log; only the rings that were found are sent. */
struct logged_event {
    uint64_t event; /* counted from 0 over all that were answered */
    uint64_t spill; /* and this over the spills */
    int64_t time_fine;
    enum event_flaw flaw;
    struct event_rings rings;
};

struct answerer_config {
    struct frame_ring *frame_rings[QUEUES_MAX];
    struct stream_config stream;
    uint8_t source;
    uint32_t delay_frames;       /* empty MTPs that lead a spill; the answers are numbered after them */
    int64_t shift_fine;          /* from mtp_shift_fine() */
    struct queue *event_log;     /* may be NULL, as the next; needs FRAME_RING_WITH_RINGS */
    struct frame_stages *stages; /* needs FRAME_RING_WITH_TIMES */
};

/* The frame just answered, whose stages are noted once its MTP is on its way. */
struct timed_frame {
    const struct backlog *backlog; /* NULL for none */
    struct frame_record record;
    int64_t collected_ns;
};

struct answerer {
    struct answerer_config config;
    struct stream stream;
    double flood_events; /* unjudged primitives beyond the L0 budget, lately */
    bool is_flooding;
    uint32_t leaders_owed;
    uint64_t events_answered, spills_ended; /* the caller counts the second */
    struct timed_frame timed;
    int64_t arrival_ns;    /* of the last packet of the frame just answered; 0 if none came */
    int64_t menu_since_ns; /* a frame that came earlier may have been judged without this spill's menu */

    struct books counts;
    counter events_unlogged;
    _Atomic uint64_t spills_begun;
    _Atomic bool choked;
    _Atomic int64_t menu_offered_ns; /* since when the other slot has held a new menu; 0 if it does not */
    _Atomic uint64_t menu_spill;     /* the last that began while one was offered */
};

/* `answerer` must not move afterwards. */
void answerer_open(struct answerer *answerer, const struct answerer_config *config);

/* The length of the next MTP, which it has written to `payload`; or 0 if none is ready. */
size_t answerer_poll(struct answerer *answerer, int64_t now_ns, uint8_t payload[MTP_BYTES_MAX]);

/* Whether every frame that the intakes have written is answered. */
bool answerer_is_drained(const struct answerer *answerer);
