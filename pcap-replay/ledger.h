/* Matches one spill's answers to its frames, and books them. Takes its times as arguments. One thread; no
 * allocation. An MTP carries no spill number, so the frames' order settles which one it answers. */
#pragma once

#include "common/frame_ring/stages.h"
#include "pcap-replay/result.h"

enum { LEDGER_FRAMES = 1 << 20 }; /* half behind the newest frame, which is 3.3 s, and half ahead */

/* Starts zeroed. */
struct ledger {
    struct replay_result *result;
    struct frame_stages *stages;
    uint64_t booked, front; /* places: those before `booked` are closed, and those before `front` were sent */
    uint64_t next;          /* the place after the furthest that is answered */
    uint32_t next_number;   /* that frame's number on the wire, if the numbers go on unbroken */
    uint64_t answered;
    struct histogram latency;
    struct ledger_entry {
        int64_t due_ns, answered_ns; /* 0 for not yet */
        uint32_t number;
    } entry[LEDGER_FRAMES];
};

/* `stages` may be NULL. */
void ledger_begin(struct ledger *ledger, struct replay_result *result, struct frame_stages *stages);

/* A packet of the frame at that place, called `number` on the wire, is due. Frames that are skipped are due
 * at even steps in between. */
void ledger_expect(struct ledger *ledger, uint64_t place, uint32_t number, int64_t due_ns);

/* True for a frame's first answer. */
bool ledger_answer(struct ledger *ledger, uint32_t number, int64_t now_ns);

/* Books the rest, and the spill. */
void ledger_end(struct ledger *ledger);
