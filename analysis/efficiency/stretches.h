/* Independent stretches of beam, each through the whole trigger, on several threads. */
#pragma once

#include "analysis/efficiency/study.h"

struct stretch {
    enum load load;
    enum decay_channel
        channel; /* alone if isolated, or else laid over the mix; DECAY_NONE for just the mix */
    uint64_t events, seed;
    uint64_t number; /* among those of its load and channel */
    bool probes;     /* it takes L2_PROBE too */
};

struct stretch_run {
    const struct study_config *config;
    const struct settings *settings; /* in place of the config's */
    unsigned classic_mask;           /* as for l0_stage_open() */
    const struct stretch *stretch;
    size_t count;

    /* Is called for several stretches at once, each with counts that are its alone for the while. */
    void (*take)(void *context, const struct stretch *stretch, const struct record *record,
                 struct counts *counts);
    void *context;
};

/* Adds those counts to `sum`, if that is not NULL. Fails as the first stretch that fails. */
int stretches_run(const struct stretch_run *run, struct counts *sum);
