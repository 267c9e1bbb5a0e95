/* One receive queue's way from packets to events in the frame ring. Knows nothing of ports, and takes its
 * clock as an argument. One thread; no allocation, lock or system call after intake_open(). */
#pragma once

#include "common/frame_ring/frame_ring.h"
#include "trigger/l0/events/assembler.h"
#include "trigger/l0/events/builder.h"
#include "trigger/l0/events/soundness.h"

struct intake {
    struct assembler *assembler;
    struct frame_ring *frame_ring;
    uint32_t ip;
    double merge_window_ns;
    int64_t (*clock_ns)(void); /* set it to learn when each frame was finished, not just begun */
    uint64_t cells, frames;    /* written so far */
    uint64_t cells_released, frames_released; /* as last read from the ring */
    struct intake_counts counts;
    /* How many events took so many cache lines of the ring; the caller may clear it. */
    uint64_t events_by_lines[EVENT_CELLS_MAX * CELL_WORDS * sizeof(uint32_t) / CACHE_LINE_BYTES + 1];
    unsigned lines_most; /* no later entry has been used */
    struct soundness soundness;
    struct builder builder;
    alignas(CACHE_LINE_BYTES) struct built_event event;
};

/* `intake` must not move afterwards. Without config->map, the boards' soundness is not watched. */
void intake_open(struct intake *intake, struct frame_ring *frame_ring, const struct assembler_config *config,
                 uint32_t ip, double merge_window_ns);
void intake_close(struct intake *intake);

/* Takes one Ethernet frame; `bytes` may be NULL for one that is too long. True, with `datagram` filled, for a
 * sound packet of a board, after which intake_poll() must come next. */
bool intake_packet(struct intake *intake, const uint8_t *bytes, size_t length, int64_t now_ns,
                   struct udp_datagram *datagram);

/* Writes out the frames that are whole or have waited too long; false if there were none. */
bool intake_poll(struct intake *intake, int64_t now_ns);

/* No more packets will come: writes out what is held. */
void intake_flush(struct intake *intake, int64_t now_ns);
