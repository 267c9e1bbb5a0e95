/* A kaon beam at 10 MHz, through the boards and both software levels, with the truth beside each verdict. */
#pragma once

#include "fpga-sim/kaons/decay.h"
#include "gpu-pipe/levels/levels.h"

struct outcome {
    struct decay decay;
    struct level_verdict verdict;
};

/* Triggers on each of so many particles that is of that channel and in the acceptance, at its own time.
 * Returns their number, and an array for free(). */
size_t rig_study(const struct settings *settings, uint64_t seed, size_t particles, enum decay_channel channel,
                 struct outcome **outcomes);

/* The candidate with the true momentum of a decay's first track, to 5%; NULL if there is none. */
const union quantities *rig_own_candidate(const struct outcome *outcome);
