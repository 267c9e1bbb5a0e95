/* Watches the links of a trigger's NICs and interfaces, says when they change, and has the ports announce
 * themselves. Main thread only. */
#pragma once

#include "dpdk-rx/port.h"

/* Zeroed has none. */
struct link_states {
    size_t count;
    struct link_state {
        const char *name;
        struct port *port; /* not for readers of a copy */
        bool is_up, has_been_up;
        uint64_t outages;
        int64_t announce_at_ns, announce_gap_ns;
    } link[VALUE_LIST_MAX];
    int64_t next_look_ns;
};

/* Takes those of the open ports that have a link, and has a first look. `names` must stay. */
void link_states_open(struct link_states *links, struct port *const *ports, const struct value_list *names);

/* Call it often: it looks ten times a second. */
void link_states_update(struct link_states *links);

/* The name of a port whose link is down; NULL if there is none. */
const char *link_states_first_down(const struct link_states *links);

/* How often a link has gone down. One that never came up counts once. */
uint64_t link_states_outages(const struct link_states *links);
