/* The online monitor: one ordinary thread that samples events, and serves the page and the metrics.
 * The poll loops never wait for it. These functions are for the supervising thread. */
#pragma once

#include "common/frame_ring/frame_ring.h"
#include "common/settings/settings.h"
#include "trigger/books/latency.h"
#include "trigger/monitor/reading.h"

/* What it points to must outlive the monitor, but for the geometry. */
struct monitor_config {
    const struct settings *settings;
    const char *device, *input;
    double speed;

    /* L0 */
    const struct geometry *geometry;       /* the finders' */
    struct frame_ring *const *frame_rings; /* QUEUES_MAX of them, NULL past the last */

    /* L1 */
    const struct mep_sources *sources;
};

struct monitor;

/* Takes the TCP port, and says which. Nothing is answered before the first reading. */
int monitor_open(struct monitor **opened, const struct monitor_config *config);
void monitor_close(struct monitor *monitor);

/* For the transmitter to fill. */
struct latency_counts *monitor_latency(struct monitor *monitor);

/* L0: the frame rings may be closed once this returns. The next call takes up those that are there then. */
void monitor_leave_rings(struct monitor *monitor);

/* L0: copies a geometry, which replaces the last one. The sample begins afresh. */
int monitor_set_geometry(struct monitor *monitor, const struct geometry *geometry);

/* True READINGS_A_SECOND times a second, if each is followed by a post. Neither waits for a client. */
bool monitor_wants_reading(const struct monitor *monitor);
void monitor_post(struct monitor *monitor, const struct reading *reading);
