/* The last stage of the L0TP model: which candidates leave as triggers. Used only inside the model. */
#pragma once

#include "fpga-sim/l0tp/l0tp.h"

struct l0tp_output {
    const struct l0tp_settings *settings;
    struct l0tp_counts *counts;
    l0tp_sink *sink;
    void *context;
    bool driven[L0TP_LINES]; /* from outside the settings' schedule */

    bool on[L0TP_LINES];
    unsigned changes[L0TP_LINES]; /* of the schedule, so far */
    int64_t last_period;
    struct l0tp_trigger held; /* until its period is over, as the other kind may join it; word 0 for none */
};

void l0tp_output_begin(struct l0tp_output *output);
void l0tp_output_end(struct l0tp_output *output, int64_t time_fine);

/* `ready_ns` is when the candidate was known. */
void l0tp_output_offer(struct l0tp_output *output, const struct l0tp_trigger *candidate, double ready_ns);

static inline bool l0tp_is_late(const struct l0tp_settings *settings, int64_t time_fine, double ready_ns)
{
    return ready_ns > time_fine * FINE_NS + settings->latency_us * 1000;
}
