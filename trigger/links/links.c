#include "trigger/links/links.h"

#include "common/base/clock.h"

#include <stdio.h>

/* A switch may ignore a new link for some seconds, so the gap between announcements starts short and doubles.
 * Switches forget an address after 300 s by default. */
static const int64_t look_every_ns = NS_PER_S / 10, first_gap_ns = NS_PER_S, longest_gap_ns = 16 * NS_PER_S;

static void look_at(struct link_state *link, int64_t now_ns)
{
    if (port_is_up(link->port) != link->is_up) {
        link->is_up = !link->is_up;
        link->has_been_up = true;
        link->outages += !link->is_up;
        link->announce_at_ns = now_ns;
        link->announce_gap_ns = first_gap_ns;
        fprintf(stderr, "warptrig: the link of %s is %s\n", link->name, link->is_up ? "up" : "down");
    }
    if (!link->is_up || now_ns < link->announce_at_ns)
        return;
    port_want_announcement(link->port);
    link->announce_at_ns = now_ns + link->announce_gap_ns;
    link->announce_gap_ns = MIN(2 * link->announce_gap_ns, longest_gap_ns);
}

void link_states_open(struct link_states *links, struct port *const *ports, const struct value_list *names)
{
    for (size_t i = 0; i < names->count; i++) {
        if (!port_is_on_lan(ports[i]))
            continue;
        bool is_up = port_is_up(ports[i]);
        links->link[links->count++] =
            (struct link_state){names->item[i], ports[i], is_up, is_up, .announce_gap_ns = first_gap_ns};
        if (!is_up)
            fprintf(stderr, "warptrig: waiting for the link of %s\n", names->item[i]);
    }
}

void link_states_update(struct link_states *links)
{
    int64_t now_ns = clock_ns();
    if (now_ns < links->next_look_ns)
        return;
    links->next_look_ns = now_ns + look_every_ns;
    for (size_t i = 0; i < links->count; i++)
        look_at(&links->link[i], now_ns);
}

const char *link_states_first_down(const struct link_states *links)
{
    for (size_t i = 0; i < links->count; i++)
        if (!links->link[i].is_up)
            return links->link[i].name;
    return NULL;
}

uint64_t link_states_outages(const struct link_states *links)
{
    uint64_t outages = 0;
    for (size_t i = 0; i < links->count; i++)
        outages += links->link[i].outages + !links->link[i].has_been_up;
    return outages;
}
