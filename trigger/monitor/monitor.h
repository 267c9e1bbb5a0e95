/* The online monitor: one ordinary thread that samples events, and serves the page and the metrics.
 * The poll loops never wait for it. These functions are for the supervising thread. */
#pragma once

#include "common/frame_ring/frame_ring.h"
#include "common/settings/settings.h"
#include "trigger/books/latency.h"
#include "trigger/monitor/reading.h"

/* What it points to must outlive the monitor. */
struct monitor_config {
    const struct settings *settings;
    const struct geometry *geometry;
    struct frame_ring *const *frame_rings; /* QUEUES_MAX of them, NULL past the last */
    const char *device, *input;
    double speed;
};

struct monitor;

/* Takes the TCP port, and says which. Nothing is answered before the first reading. */
int monitor_open(struct monitor **opened, const struct monitor_config *config);
void monitor_close(struct monitor *monitor);

/* For the transmitter to fill. */
struct latency_counts *monitor_latency(struct monitor *monitor);

/* Call it READINGS_A_SECOND times a second. It waits for no client. */
void monitor_post(struct monitor *monitor, const struct reading *reading);
