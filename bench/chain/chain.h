/* The whole chain on one host: this process is the trigger, and a child sends to it over a real port. */
#pragma once

#include "bench/chain/stages.h"
#include "fpga-sim/card/report.h"
#include "fpga-sim/traffic/traffic.h"
#include "pcap-replay/replay.h"
#include "trigger/l0/level0.h"

struct chain_config {
    const struct settings *settings;
    const struct geometry *geometry;
    const struct traffic_options *traffic; /* its `events` are a spill's, and not 0 */
    const char *port, *sender_port;        /* NULL for a private memif */
    const char *sender_cores, *card_cores; /* "" to plan them */
    const char *rings_path;                /* may be NULL */
    double speed, pause_s;
    unsigned spills;
    enum packet_path path;
    bool with_stages, counts_cycles;
    bool repeats_spill; /* else each has new events and faults, which the sender makes in the pause */
    bool idle;          /* answer with the idle responder instead of the trigger */
};

struct chain_result {
    struct nic_report card;     /* zero on the DPDK path */
    double beam_rate_hz, speed; /* as asked for */
    struct spill_tally truth;   /* of the frames that were sent */
    struct replay_result replay;
    struct trigger_summary trigger;
    struct stage_times stages; /* zero unless asked for */
};

/* Starts DPDK, so a process can call it once. The caller passes the trigger's summary to summary_free(). */
int chain_run(const struct chain_config *config, struct chain_result *result);
