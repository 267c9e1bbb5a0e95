/* Where the boards model's MEPs go: to a capture, end to end into a .mep file, or on time to a port. */
#pragma once

#include "dpdk-rx/port.h"
#include "formats/wire/route.h"
#include "fpga-sim/traffic/emitter.h"

/* Starts zeroed but for the first two fields, and must not move. */
struct outlet {
    const struct settings *settings;
    double speed;

    struct emitted_file file;
    struct port *port;
    struct route route;
    int64_t start_ns,
        now_ns; /* the burst's start, and when the next MEP leaves; for a port, on the host's clock */

    uint64_t packets, bytes;
    int64_t behind_ns; /* the most by which a port's MEP left late */
};

/* One of the two is empty. outlet_close() must follow, whatever this returns. */
int outlet_open(struct outlet *outlet, const char *path, const char *port);

/* Returns `status`, or else its own failure, as output_close() does. */
int outlet_close(struct outlet *outlet, int status);

/* The burst starts so long after the last MEP or, for a port, now if that is later. */
void outlet_begin_burst(struct outlet *outlet, double pause_s);

/* A timed_mep_sink. A port waits for the time and for room, and fails if it takes nothing for seconds. */
int outlet_send(void *context, const uint8_t *packet, size_t length, int64_t time_ns);
