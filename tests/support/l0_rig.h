/* The live trigger without ports or threads, on a clock that the test turns. */
#pragma once

#include "formats/wire/route.h"
#include "fpga-sim/boards/spill.h"
#include "tests/support/support.h"
#include "trigger/l0/datapath_state.h"
#include "trigger/l0/offline.h"

enum { RIG_BOARDS = 4, DEADLINE_FRAMES = 79 /* 500 us, rounded up */ };

struct packet {
    size_t length;
    union {
        struct board_header header;
        uint8_t payload[3000];
    };
};

struct answer {
    uint32_t frame;
    int64_t time_ns;
    unsigned judged, unjudged;
    bool frame_unjudged;
    uint64_t digest; /* of its primitives */
};

struct rig {
    struct settings settings;
    struct geometry geometry;
    struct route route;
    struct level0 *level0;
    struct answerer *answerer;
    unsigned finder_polls; /* a turn, of 16 events each; 0 stalls it */

    /* The traffic: one spill's packets in order. The tests may change them. */
    struct packet *packets;
    size_t packet_count;
    uint32_t frames;
    struct spill_tally truth;

    struct answer *answers;
    size_t answer_count;
    struct spill_log spills[8];
    size_t spill_count;
};

/* The rig lives until the next one is opened. `board_mask` chooses among the default geometry's boards. */
struct rig *rig_open(unsigned queues, uint32_t frames, double rate_hz);
struct rig *rig_open_boards(unsigned queues, uint32_t frames, double rate_hz, uint32_t board_mask);

/* Starts a new trigger on the same traffic, after a change of the settings or the geometry. */
void rig_restart(struct rig *rig);

/* The first packet of that board in that frame. */
struct packet *rig_packet(struct rig *rig, uint32_t frame, unsigned board);

/* Wraps a packet into `bytes` and returns its length. */
size_t rig_wrap(const struct rig *rig, const struct packet *packet, uint8_t bytes[UDP_FRAME_BYTES_MAX]);
void rig_send_bytes(struct rig *rig, unsigned queue, const uint8_t *bytes, size_t length);
void rig_send(struct rig *rig, const struct packet *packet);

/* Lets so many frames' time pass. */
void rig_wait(struct rig *rig, unsigned frames);

/* Sends frames `first` up to `end`, each when it is due. A `fault` sends what it likes in place of a packet.
 */
typedef void rig_fault(struct rig *rig, struct packet *packet, uint32_t frame);
void rig_play(struct rig *rig, uint32_t first, uint32_t end, rig_fault *fault);

/* Waits until all is answered, and checks that the books balance and agree with the answers. */
struct books rig_settle(struct rig *rig);

/* The answers from `index` on are to `count` consecutive frames from `first_frame`. */
void assert_answers(const struct rig *rig, size_t index, uint32_t first_frame, size_t count);

void assert_judged(const struct rig *rig, size_t first, size_t end);

/* Plays the whole spill, with one answer a frame. */
struct books rig_run(struct rig *rig, rig_fault *fault);
