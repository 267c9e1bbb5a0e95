/* What the replay's supervisor and its poll loops share. The supervisor sets up a spill while they
 * rest, then sets their `running`, which each clears itself. */
#pragma once

#include "dpdk-rx/port.h"
#include "formats/mep/sources.h"
#include "pcap-replay/ledger.h"
#include "pcap-replay/replay.h"

/* From the sender to the listener, before the packet leaves: the arguments of ledger_expect(). */
struct notice {
    uint64_t place;
    uint32_t number;
    int64_t due_ns;
};

/* The sender's state within one spill. */
struct progress {
    size_t offset;             /* on the tape */
    uint64_t laps, lap_frames; /* laps finished, and the frames in them */
    uint64_t front, end_frame; /* the places after the newest frame, and after the last */
    uint64_t packets, packets_before_front;
    struct notice noticed;
    bool all_prepared;

    unsigned queue, ready_count, sent_count;
    struct port_packet ready[PORT_PACKETS_MAX];
    int64_t due_ns[PORT_PACKETS_MAX];
    int64_t last_due_ns, blocked_since_ns, finished_ns;
    bool ran_dry, gave_up;
};

/* What the senders of a spill have in common. */
struct schedule {
    const struct replay_config *config;
    struct port *port;
    uint32_t trigger_ip; /* packets to it get the next, unless it is 0 */
    struct rewrite macs;
    unsigned queues;
    struct mep_deal deal;
    uint16_t spill_offset;
    int64_t start_ns;
    int64_t horizon_ns;       /* how far ahead of its time a sender may look at a packet */
    _Atomic int64_t limit_ns; /* the frame that is due at this time is the last */
    atomic_bool abandoned;
};

/* Every sender walks the whole tape, so all reach the same last frame without talking to each other. */
struct sender {
    alignas(CACHE_LINE_BYTES) atomic_bool running;
    const struct schedule *schedule;
    unsigned queue_mask;            /* the queues that it sends to */
    struct queue *notices;          /* the first sender's, of all frames; otherwise NULL */
    _Atomic int64_t waits_until_ns; /* for a packet that is past the horizon */
    struct progress progress;
    struct sending sent;
};

struct listener {
    alignas(CACHE_LINE_BYTES) atomic_bool running;
    atomic_bool stop;
    _Atomic uint64_t answered; /* frames of this spill */
    struct port *port;
    uint16_t udp_port;
    uint32_t delay_frames;
    struct queue notices;
    struct ledger ledger;
};

bool sender_poll(void *state);
bool listener_poll(void *state);
