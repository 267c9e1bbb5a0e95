/* What the data path's set-up and its two poll loops share. */
#pragma once

#include "dpdk-rx/front.h"
#include "trigger/l0/datapath.h"

struct receiver {
    struct datapath *datapath;
    struct front front;
    struct intake intake; /* for the board stream; or else: */
    struct slicer *slicer;
    /* Who sent the first sound packet: answers go there unless the settings name the L0TP. Written once. */
    alignas(CACHE_LINE_BYTES) struct udp_endpoint sender;
    struct vlan_tags sender_vlan;
    atomic_bool knows_sender, stopped;
};

struct transmitter {
    struct answerer answerer;
    struct udp_endpoint self, l0tp;
    struct vlan_tags vlan;
    bool addressed;
    struct port_packet next; /* allocated ahead; its length is 0 until it holds an answer */
    int64_t blocked_since_ns;
    unsigned polls;
    alignas(CACHE_LINE_BYTES) atomic_bool in_spill, drained;
    struct queue spill_reports;
};

struct datapath {
    struct datapath_config config;
    unsigned queues; /* that have a receiver */
    struct board_map map;
    struct raw_path *raw; /* NULL for the board stream */
    atomic_bool draining, has_framed_all, builder_has_failed;
    struct transmitter transmitter;
    struct receiver receiver[];
};

bool receiver_poll(void *state);
bool framer_poll(void *state);
bool transmitter_poll(void *state);
