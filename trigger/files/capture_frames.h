/* A captured board stream's frames, as the trigger's own reception, assembler and watch on the boards make
 * them. Unlike the trigger it has no deadline, so a frame that is whole but late is as good as any. */
#pragma once

#include "common/event/event.h"
#include "pcap-replay/capture/reception.h"
#include "trigger/l0/events/assembler.h"
#include "trigger/l0/events/soundness.h"

struct frame_tally {
    uint64_t count, spills;
    uint64_t incomplete, unsound; /* of `count`; their events are unjudged */
    uint64_t suspect;             /* given out before a board was found unsound, or contradicted later */
    uint64_t absent, gaps; /* frames of which no packet came, inside a spill; and how many runs of them */
    uint64_t wild;         /* not given out: few boards sent them, and their numbers are out of place */
    uint64_t spills_cut;   /* that lack their end of burst */
    uint32_t unsound_boards;
};

struct capture_frames {
    counter fates[PACKET_FATE_COUNT];
    struct frame_tally tally;
    bool took_packet; /* the last one, as a sound packet of a board */

    struct reception reception;
    struct board_map map;
    struct assembler *assembler;
    struct soundness soundness;
    struct udp_datagram waiting;
    int64_t now_ns, last_packet_ns;
    double mean_gap_ns;
    uint64_t packets;
    uint16_t spill;
    uint32_t next_frame, suspect_until;
    bool in_spill, is_flushed;
};

/* `frames` starts zeroed, and must not move. */
void capture_frames_open(struct capture_frames *frames, struct paths paths, const struct settings *settings,
                         const struct geometry *geometry);
void capture_frames_close(struct capture_frames *frames);

/* For a packet that unwrapped, once capture_frames_next() has given NULL. It must stay valid until that gives
 * NULL again. */
void capture_frames_add(struct capture_frames *frames, const struct capture_packet *packet,
                        const struct udp_datagram *datagram);

/* The capture has ended. */
void capture_frames_flush(struct capture_frames *frames);

/* The next frame, valid until the next call; or NULL. `flaw` is that of all its events. */
const struct frame *capture_frames_next(struct capture_frames *frames, enum event_flaw *flaw);

bool frame_tally_shows_loss(const struct frame_tally *tally, const counter fates[PACKET_FATE_COUNT]);
