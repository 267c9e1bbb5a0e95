/* The faults and flaws that the settings asked of the boards' model, and that never occurred. A test that
 * relied on one would pass for the wrong reason. */
#pragma once

#include "fpga-sim/boards/links.h"

struct model_run {
    const struct link_tally *links; /* NULL if the board stream was not sent */
    uint64_t spill_frames;
    bool has_given_events;
    bool goes_on; /* later spills draw their own faults, so unmet_tell_draws() follows the last */
};

/* Says each on standard error. */
void unmet_tell(const struct model_settings *settings, const struct model_run *run);

/* Only those that strike at random. */
void unmet_tell_draws(const struct model_settings *settings, const struct model_run *run);

/* The same words, for another model's. */
void unmet_say(const char *key, const char *why);
