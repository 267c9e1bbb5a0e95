#include "trigger/l0/beam_clock.h"

#include <math.h>

enum { STEADY_FRAMES = 64 };

/* How much slower than ours the boards' clock may run. */
static const double tolerance = 1e-3;

void beam_clock_start(struct beam_clock *clock, int32_t ahead, int64_t arrival_ns, bool is_firm)
{
    *clock = (struct beam_clock){clock->frame_ns, clock->deadline_ns, is_firm, arrival_ns,
                                 .due_ns = -ahead * clock->frame_ns};
}

void beam_clock_step(struct beam_clock *clock, int32_t ahead, int64_t arrival_ns)
{
    double late_ns = beam_clock_late_ns(clock, ahead, arrival_ns);
    clock->due_ns += late_ns;
    clock->slip_ns += late_ns;
    clock->early_ns = 0;
}

/* Follows two early frames at once, as one may be wild; and late ones only as fast as a clock can drift. */
static void follow_drift(struct beam_clock *clock, double early_ns)
{
    double agreed_ns = fmax(fmin(early_ns, clock->early_ns), 0),
           change_ns = clock->frame_ns * tolerance - agreed_ns;
    clock->early_ns = early_ns - agreed_ns;
    clock->due_ns += change_ns;
    if (clock->slip_ns > 0)
        clock->slip_ns = fmax(clock->slip_ns + change_ns, 0);
}

/* After a stall the lateness shrinks, and under overload it grows. Only a step leaves it as it is. */
static bool is_steadily_late(struct beam_clock *clock, uint32_t frame, double late_ns)
{
    if (late_ns < clock->deadline_ns / 4.0)
        return clock->is_measuring = false;
    if (clock->is_measuring && frame - clock->measured_frame + STEADY_FRAMES < 2 * STEADY_FRAMES)
        return false;
    bool is_steady =
        clock->is_measuring && fabs(late_ns - clock->measured_late_ns) < clock->deadline_ns / 10.0;
    clock->is_measuring = !is_steady;
    clock->measured_frame = frame;
    clock->measured_late_ns = late_ns;
    return is_steady;
}

bool beam_clock_observe(struct beam_clock *clock, uint32_t frame, int32_t ahead, int64_t arrival_ns)
{
    if (!clock->is_firm)
        beam_clock_start(clock, ahead, arrival_ns, true);
    double late_ns = beam_clock_late_ns(clock, ahead, arrival_ns);
    follow_drift(clock, -late_ns);
    bool has_stepped = is_steadily_late(clock, frame, late_ns);
    if (has_stepped)
        beam_clock_step(clock, ahead, arrival_ns);
    return has_stepped;
}
