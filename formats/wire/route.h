/* The addresses that board packets carry when we make or send them. */
#pragma once

#include "common/settings/settings.h"
#include "formats/wire/udp.h"

#include <arpa/inet.h>

struct route {
    struct udp_endpoint boards, trigger;
    unsigned queues;
};

/* Locally administered MAC addresses, and for the boards the IP address after the trigger's. */
static inline struct route route_of(const struct network_settings *network)
{
    return (struct route){
        .boards = {{0x02, 0x57, 0x54, 0, 0, 2}, network->udp_port, htonl(ntohl(network->ip) + 1)},
        .trigger = {{0x02, 0x57, 0x54, 0, 0, 1}, network->udp_port, network->ip},
        .queues = 1U << network->queues_log2,
    };
}

/* As udp_wrap(), to the UDP port of that detector frame. */
static inline size_t route_wrap(const struct route *route, uint32_t frame, uint8_t *bytes,
                                size_t payload_bytes)
{
    struct udp_endpoint to = route->trigger;
    to.port += frame % route->queues;
    return udp_wrap(bytes, &route->boards, &to, payload_bytes);
}
