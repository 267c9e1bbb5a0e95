/* Sends a tape through a port, each packet when it is due, and times the answers to its board frames. */
#pragma once

#include "common/frame_ring/stages.h"
#include "pcap-replay/feed.h"
#include "pcap-replay/result.h"
#include "rt-config/threads_report.h"

enum { REPLAY_LAPS_MAX = 1000000000 };

struct replay_config {
    struct tape *tape;
    struct feed *feed; /* that fills the tape; may be NULL if the tape does not stream */

    double speed;         /* the tape's times are divided by it */
    double packets_per_s; /* instead of those times, unless 0; INFINITY is flat out */
    int64_t late_ns;

    /* A spill ends with the first of these, or with the frame that is then under way. 0 sets no limit. */
    uint64_t laps; /* a tape of several spills has one lap only */
    uint64_t frames, packets;
    double duration_ns; /* on the host's clock */

    unsigned spills;
    double pause_s; /* between spills */
    bool verbatim;  /* no fresh spill and frame numbers, UDP ports or end of burst */
    bool keeps_to_mac,
        keeps_from_mac;          /* else, on a LAN, packets to the trigger go from this port to its MAC */
    bool one_way;                /* no answers are awaited */
    struct frame_stages *stages; /* may be NULL */
    bool (*interrupted)(void);   /* a limit like the others */

    /* For a model; each may be NULL. The second puts the next spill, with the next spill number, on the
     * emptied tape, and the pause lasts until it has. Without it the tape is repeated. */
    void (*spill_ended)(void *context, const struct replay_result *so_far);
    int (*make_spill)(void *context);
    void *context;
};

struct replay;

/* How many cores a replay can use: a sender for each queue, and the listener. */
static inline unsigned replay_tasks(const struct network_settings *network)
{
    return (1U << network->queues_log2) + 1;
}

/* Opens the port and starts the threads. Starts DPDK, so a process can call it once. `config` must stay, and
 * only its speed and limits may change between runs. */
int replay_open(struct replay **opened, const char *port_name, const struct settings *settings,
                const struct replay_config *config);

/* Blocks until the last spill is answered or given up on. */
int replay_run(struct replay *replay, struct replay_result *result);

/* `threads` may be NULL. */
void replay_close(struct replay *replay, struct rt_threads *threads);
