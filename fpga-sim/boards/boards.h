/* The readout boards: they cluster hits in time and send each frame's clusters in the board stream. */
#pragma once

#include "fpga-sim/rich/beam.h"
#include "trigger/l0/events/builder.h"

/* A particle's hits on a board of 512 channels make one cluster, so they must not come later than this after
 * its first hit. */
#define PARTICLE_SPREAD_MAX_FINE BOARD_HIT_TIME_MAX

enum { IP_AND_UDP_BYTES = 28 }; /* what the MTU must hold beside the payload */

/* Takes one UDP payload. A failure stops the spill. */
typedef int packet_sink(void *context, const uint8_t *payload, size_t length);

struct boards;

/* For free(). `settings` must outlive it. */
struct boards *boards_open(const struct settings *settings, const struct geometry *geometry, uint16_t spill,
                           packet_sink *sink, void *context);

/* The times of a particle's first and last cluster. */
struct cluster_span {
    int64_t first_fine, last_fine;
};

/* Takes a particle with at least one hit. Fails if a board gets more than its frame can hold. */
int boards_add(struct boards *boards, const struct particle *particle, struct cluster_span *span);

/* The clusters in the margin before the end of the frame that will be sent next. */
struct margin boards_margin(const struct boards *boards);

/* Sends the next frame, from 0. Every particle up to BOARD_EDGE_FINE past its end must have been added. */
int boards_send_frame(struct boards *boards, bool ends_burst);
