/* The whole chain on one host: this process is the trigger, and a child sends to it over a real port. */
#pragma once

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
    enum path path;
    bool with_stages, counts_cycles;
    bool idle; /* answer with the idle responder instead of the trigger */
};

struct chain_result {
    struct spill_tally truth; /* of the frames that were sent */
    struct replay_result replay;
    struct trigger_summary trigger;
    json_t *card;   /* as from nic_json(); NULL on the other path */
    json_t *stages; /* as from stages_json(); NULL unless asked for */
};

/* Starts DPDK, so a process can call it once. The caller releases the result's objects. */
int chain_run(const struct chain_config *config, struct chain_result *result);
