/* A port's dealings with its switch and its neighbours. */
#include "common/base/clock.h"
#include "dpdk-rx/port_state.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

enum { PROBES = 6, PROBE_EVERY_NS = 500000000, NAP_NS = 1000000 };

static_assert(sizeof(struct vlan_tags) == sizeof(uint64_t), "they are stored in one step");

bool port_is_on_lan(const struct port *port)
{
    return port->is_nic || port->interface[0];
}

void port_want_announcement(struct port *port)
{
    port->wants_announcement = port_is_on_lan(port);
}

void port_set_vlan(struct port *port, struct vlan_tags tags)
{
    uint64_t word;
    memcpy(&word, &tags, sizeof(word));
    if (atomic_exchange(&port->vlan, word) != word)
        port_want_announcement(port);
}

void port_announce_if_wanted(struct port *port, unsigned queue)
{
    if (!atomic_load_explicit(&port->wants_announcement, memory_order_relaxed) ||
        !atomic_exchange(&port->wants_announcement, false))
        return;
    struct vlan_tags tags;
    memcpy(&tags, &(uint64_t){port->vlan}, sizeof(tags));
    uint8_t frame[LAN_FRAME_BYTES + sizeof(tags)];
    port_send_copy(port, queue, frame, vlan_insert(frame, lan_write_announcement(frame, port->mac), tags));
}

static bool hears_reply(struct port *port, uint32_t ip, uint8_t mac[MAC_BYTES])
{
    bool heard = false;
    for (int64_t until_ns = clock_ns() + PROBE_EVERY_NS; !heard && clock_ns() < until_ns;) {
        struct port_packet packet;
        unsigned count = port_receive(port, 0, &packet, 1);
        heard = count && packet.bytes && lan_read_reply(packet.bytes, packet.length, ip, mac);
        port_free(&packet, count);
        if (!count)
            clock_sleep_ns(NAP_NS);
    }
    return heard;
}

bool port_find_neighbour(struct port *port, uint32_t ip, struct vlan_tags tags, uint8_t mac[MAC_BYTES])
{
    uint8_t frame[LAN_FRAME_BYTES + sizeof(tags)];
    size_t length = vlan_insert(frame, lan_write_probe(frame, port->mac, ip), tags);
    for (int probe = 0; probe < PROBES; probe++) {
        port_send_copy(port, 0, frame, length);
        if (hears_reply(port, ip, mac))
            return true;
    }
    char text[INET_ADDRSTRLEN];
    fprintf(stderr, "warptrig: nobody answers ARP for %s, so the packets keep their destination MAC\n",
            inet_ntop(AF_INET, &ip, text, sizeof(text)));
    return false;
}
