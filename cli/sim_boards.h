/* The flags of `sim boards`, whose two halves send the L0 stream and MEPs. */
#pragma once

#include "fpga-sim/traffic/traffic.h"

struct boards_options {
    struct traffic_options traffic;
    char output[VALUE_TEXT_BYTES], port[VALUE_TEXT_BYTES], primitives[VALUE_TEXT_BYTES];
    char triggers[VALUE_TEXT_BYTES];
    double speed, pause_s, trigger_rate_hz;
    uint64_t spills, mep_events;
    bool one_way, as_live, json;
};

/* A spill that is sent live is held in memory, so a long one is made of equal laps. */
static inline uint64_t boards_lap_events_max(const struct traffic_options *traffic)
{
    enum { LAP_EVENTS_MAX = 1000000, LAP_FRAMES_MAX = 1 << 20 };
    return MIN(LAP_EVENTS_MAX, traffic->rate_hz * LAP_FRAMES_MAX * FRAME_NS / NS_PER_S);
}

static inline uint64_t boards_live_laps(const struct traffic_options *traffic)
{
    return MAX(howmany(traffic_file_events(traffic), boards_lap_events_max(traffic)), 1);
}

/* The command's run() with --triggers or --trigger-rate. */
int boards_send_meps(const struct invocation *invocation);
