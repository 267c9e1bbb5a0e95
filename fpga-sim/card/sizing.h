/* The card in virtual time, fed by the boards' model, under a host that takes every frame at once. */
#pragma once

#include "fpga-sim/boards/spill.h"
#include "fpga-sim/card/report.h"

struct nic_trial {
    const struct settings *settings;
    const struct geometry *geometry;
    /* Makes a spill at that rate, as spill_generate() does. */
    int (*generate)(const void *context, double rate_hz, const struct spill_sinks *sinks);
    const void *context;
};

int nic_try_rate(const struct nic_trial *trial, double rate_hz, struct nic_report *report);

/* The same, at the highest rate that does not saturate it, to 0.1%. Fails outside 0.1 to 100 MHz. */
int nic_find_limit(const struct nic_trial *trial, struct nic_report *report);
