/* The primitives that come beside ours, for the same particles: the boards' classic hit count, the muon
 * veto's and the calorimeter's. docs/models.md has their bits. */
#pragma once

#include "fpga-sim/boards/boards.h"
#include "fpga-sim/settings/models.h"

struct sides;

/* `sink` gets the MTPs. */
struct sides *sides_open(const struct board_settings *settings, const struct geometry *geometry,
                         uint64_t seed, packet_sink *sink, void *context);
void sides_close(struct sides *sides);

void sides_add(struct sides *sides, const struct particle *particle);

/* Sends each source's packet for the next frame, and at the end of burst those that its delay has held back.
 * Every particle up to BOARD_EDGE_FINE past the frame's end must have been added. */
int sides_send_frame(struct sides *sides, bool ends_burst);
