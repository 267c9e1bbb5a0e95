/* The flags of `sim boards`, whose two halves send the L0 stream and MEPs. */
#pragma once

#include "cli/command.h"
#include "fpga-sim/traffic/traffic.h"

struct boards_options {
    struct traffic_options traffic;
    char output[VALUE_TEXT_BYTES], port[VALUE_TEXT_BYTES], primitives[VALUE_TEXT_BYTES];
    char triggers[VALUE_TEXT_BYTES];
    double speed, pause_s, trigger_rate_hz;
    uint64_t spills, mep_events;
    bool one_way, as_live, json;
};

/* The command's run() with --triggers or --trigger-rate. */
int boards_send_meps(const struct invocation *invocation);
