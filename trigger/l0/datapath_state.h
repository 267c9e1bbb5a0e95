/* What the data path's set-up and its two poll loops share. */
#pragma once

#include "trigger/l0/datapath.h"

enum { ARP_FRAME_BYTES = 64 };

struct arp_reply {
    struct port *port;
    size_t length;
    uint8_t bytes[ARP_FRAME_BYTES];
};

struct receiver {
    struct datapath *datapath;
    unsigned queue;
    struct intake intake;
    struct queue arp_replies;
    /* Who sent the first sound packet: answers go there unless the settings name the L0TP. Written once. */
    alignas(CACHE_LINE_BYTES) struct udp_endpoint sender;
    atomic_bool knows_sender, stopped;
};

struct transmitter {
    struct answerer answerer;
    struct udp_endpoint self, l0tp;
    bool addressed;
    struct port_packet next; /* allocated ahead; its length is 0 until it holds an answer */
    int64_t blocked_since_ns;
    unsigned polls;
    alignas(CACHE_LINE_BYTES) counter mtps_delayed, mtps_unsent;
    atomic_bool in_spill, drained;
    struct queue spill_reports;
};

struct datapath {
    struct datapath_config config;
    unsigned queues; /* that have a receiver */
    atomic_bool draining;
    struct transmitter transmitter;
    struct receiver receiver[];
};

bool receiver_poll(void *state);
bool transmitter_poll(void *state);
