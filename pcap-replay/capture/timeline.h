/* Turns a capture's timestamps into a time that starts at 0 and never goes back, fit for pacing and rates.
 *
 * - A packet without a timestamp (time 0) comes with the one before it.
 * - So does one that is a little early, as when several queues are captured; later packets keep their times.
 * - After a longer step back (joined files, a clock that was set) time carries on from where it was. */
#pragma once

#include "common/base/clock.h"
#include "pcap-replay/capture/capture.h"

#define REORDERING_MAX_NS (NS_PER_S / 100)

struct timeline {
    int64_t latest_ns, elapsed_ns;
};

/* Gives the packet's elapsed time, and counts it if it is untimed or goes backwards. */
int64_t timeline_advance(struct timeline *timeline, int64_t time_ns, struct capture_counts *counts);
