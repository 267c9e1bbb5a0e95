/* Turns another experiment's packets, as a plugin decodes them, into the board stream: it cuts each board's
 * slices of time into frames. A frame that a board's slices do not cover is never finished, so its events are
 * unjudged. The assembler's own. */
#pragma once

#include "trigger/l0/events/assembler.h"

struct reframer;

struct reframer *reframer_open(const struct assembler_config *config);
void reframer_close(struct reframer *reframer);

/* PACKET_FOREIGN if it is not the plugin's. Call only after reframer_next() has returned false. */
enum packet_fate reframer_add(struct reframer *reframer, const struct udp_datagram *datagram);

/* The next packet of a frame that is covered, valid until the next call. With `flushed`, those of the
 * unfinished frames follow. */
bool reframer_next(struct reframer *reframer, bool flushed, struct board_packet *packet);

/* The frame in which the slice that was last added begins. */
uint32_t reframer_slice_frame(const struct reframer *reframer);
