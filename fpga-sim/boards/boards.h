/* The readout boards: they cluster hits in time and send each frame's clusters in the board stream. */
#pragma once

#include "fpga-sim/rich/beam.h"
#include "trigger/l0/events/builder.h"

/* A particle's hits on one board make one cluster, so they must not come later than this after its first hit.
 */
#define PARTICLE_SPREAD_MAX_FINE BOARD_HIT_TIME_MAX

/* Takes one UDP payload. A failure stops the spill. */
typedef int packet_sink(void *context, const uint8_t *payload, size_t length);

struct boards_config {
    uint32_t board_mask;
    uint8_t source;
    uint16_t spill;
    size_t payload_bytes_max;
    packet_sink *sink;
    void *context;
    const double *offsets_ns; /* how late each of BOARDS_MAX stamps, never below 0; may be NULL */
};

static inline int32_t boards_offset_fine(const double *offsets_ns, unsigned board)
{
    return offsets_ns ? (int32_t)(offsets_ns[board] / FINE_NS + 0.5) : 0;
}

struct boards;

struct boards *boards_open(const struct boards_config *config);
void boards_close(struct boards *boards);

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
