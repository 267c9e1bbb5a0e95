/* When the frame that is owed should be here, on the host's clock. It is learnt from when frames arrive. */
#pragma once

#include "common/base/base.h"

struct beam_clock {
    double frame_ns;
    int64_t deadline_ns;

    bool is_firm; /* most boards have set it, and not just a few */
    int64_t epoch_ns;
    double due_ns;   /* after the epoch */
    double early_ns; /* how long before it was due the last frame came */
    double slip_ns;  /* how much later it has been set than the spill's start implies */

    bool is_measuring; /* whether frames are steadily late: since that frame, which was so late */
    uint32_t measured_frame;
    double measured_late_ns;
};

/* In all of these, `ahead` is how many frames after the owed one a frame lies. */

static inline double beam_clock_late_ns(const struct beam_clock *clock, int32_t ahead, int64_t time_ns)
{
    return time_ns - clock->epoch_ns - clock->due_ns - ahead * clock->frame_ns;
}

/* That frame was on time. */
void beam_clock_start(struct beam_clock *clock, int32_t ahead, int64_t arrival_ns, bool is_firm);

/* The same within a spill, where the change counts as slip. */
void beam_clock_step(struct beam_clock *clock, int32_t ahead, int64_t arrival_ns);

/* Learns from a frame that most boards sent. True if frames have been late by the same time for long enough
 * that the clock has stepped. */
bool beam_clock_observe(struct beam_clock *clock, uint32_t frame, int32_t ahead, int64_t arrival_ns);
