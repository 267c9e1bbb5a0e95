/* Gathers the boards' packets into frames and gives these out in order, whatever the network did to them.
 * Files and ports share it. One thread; nothing is allocated after assembler_open().
 *
 *     assembler_add(assembler, &datagram, now_ns);
 *     while ((frame = assembler_take(assembler, now_ns)))
 *         for (builder_start(&builder, frame, window_ns); builder_next(&builder, &event);)
 *             ...
 *
 * A file has no clock: pass 0 for now_ns, and call assembler_flush() and the loop once more at its end. */
#pragma once

#include "common/base/counter.h"
#include "common/settings/settings.h"
#include "trigger/l0/events/frame.h"

struct assembler_config {
    uint32_t board_mask;
    uint8_t source;
    uint16_t udp_port;          /* the first of QUEUES_MAX */
    unsigned queue, queues;     /* takes the frames whose number is `queue` modulo `queues`, a power of two */
    unsigned lag_frames;        /* how far the other boards get ahead before a frame is given up */
    int64_t timeout_ns;         /* or how long */
    warptrig_decode_fn *decode; /* NULL without a plugin */
};

/* For one queue that takes every frame, with no timeout. */
struct assembler_config assembler_config_of(const struct settings *settings, const struct geometry *geometry);

struct assembler;

/* Each packet adds one to fates[its fate], at once or, if its frame number is in doubt, once that is settled.
 * A plugin's packet is used if all that is made of it is. */
struct assembler *assembler_open(const struct assembler_config *config, counter fates[PACKET_FATE_COUNT]);
void assembler_close(struct assembler *assembler);

/* Has a new assembler go on from the last frame that another gave out. */
void assembler_resume(struct assembler *assembler, uint32_t spill, uint32_t last_frame, bool ended_burst);

/* Call only after assembler_take() has returned NULL. True for a sound packet of one of the boards. */
bool assembler_add(struct assembler *assembler, const struct udp_datagram *datagram, int64_t now_ns);

/* The next frame that is whole or has been given up, valid until the next call; or NULL. Frames of which no
 * packet came are passed over. */
const struct frame *assembler_take(struct assembler *assembler, int64_t now_ns);

/* No more packets will come: assembler_take() now gives out all that is held. */
void assembler_flush(struct assembler *assembler);
