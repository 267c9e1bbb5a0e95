/* Gathers the boards' packets into frames, and gives these out in order wherever they have one. It decides
 * nothing about spills or the beam's clock: trigger/l0/stream.h does. One thread; nothing is allocated after
 * assembler_open().
 *
 *     assembler_add(assembler, &datagram, now_ns);
 *     while ((frame = assembler_take(assembler, now_ns)))
 *         for (builder_start(&builder, frame, window_ns); builder_next(&builder, &event);)
 *             ...
 */
#pragma once

#include "common/base/counter.h"
#include "common/settings/settings.h"
#include "formats/wire/board_map.h"
#include "trigger/l0/events/frame.h"

struct assembler_config {
    uint32_t board_mask;
    uint8_t source;
    uint16_t udp_port;      /* the first of QUEUES_MAX */
    unsigned queue, queues; /* takes the frames whose number is `queue` modulo `queues`, a power of two */
    unsigned lag_frames;    /* how far most boards get ahead before a frame is given up */
    int64_t timeout_ns;     /* or how long */
    const struct board_map *map; /* must outlive the assembler; NULL masks no channel */
};

/* For one queue that takes every frame, with no timeout and no map. */
struct assembler_config assembler_config_of(const struct settings *settings, const struct geometry *geometry);

struct assembler;

/* Each packet adds one to fates[its fate]: a used one when its frame is given out. */
struct assembler *assembler_open(const struct assembler_config *config, counter fates[PACKET_FATE_COUNT]);
void assembler_close(struct assembler *assembler);

/* Call only after assembler_take() has returned NULL. True for a sound packet of one of the boards. */
bool assembler_add(struct assembler *assembler, const struct udp_datagram *datagram, int64_t now_ns);

/* The next frame that is whole or has been given up, valid until the next call; or NULL. Frames of which no
 * packet came are passed over. */
const struct frame *assembler_take(struct assembler *assembler, int64_t now_ns);

/* No more packets will come: assembler_take() now gives out all that is held. */
void assembler_flush(struct assembler *assembler);
