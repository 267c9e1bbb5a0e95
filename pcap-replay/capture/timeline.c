#include "pcap-replay/capture/timeline.h"

#define DAY_NS (86400 * NS_PER_S)

int64_t timeline_advance(struct timeline *timeline, int64_t time_ns, struct capture_counts *counts)
{
    if (!time_ns) {
        counts->untimed++;
        return timeline->elapsed_ns;
    }
    if (!timeline->latest_ns) {
        if (counts->untimed && time_ns < DAY_NS)
            counts->untimed = 0; /* a made-up capture whose clock starts at 0: those times were real */
        else
            timeline->latest_ns = time_ns;
    }
    int64_t step_ns = time_ns - timeline->latest_ns;
    if (step_ns < 0)
        counts->backwards++;
    else
        timeline->elapsed_ns += MIN(step_ns, INT64_MAX - timeline->elapsed_ns);
    if (step_ns >= 0 || step_ns < -REORDERING_MAX_NS)
        timeline->latest_ns = time_ns;
    return timeline->elapsed_ns;
}
