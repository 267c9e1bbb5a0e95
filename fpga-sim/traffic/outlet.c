#include "fpga-sim/traffic/outlet.h"

#include "common/base/interrupt.h"
#include "formats/events/event_file.h"
#include "formats/mep/mep.h"
#include "formats/mep/sources.h"

#include <string.h>

enum { NAP_NS = 20000, LONG_NAP_NS = 100000000, LINGER_NS = 500000000, PATIENCE_S = 10 };

static int open_port(struct outlet *outlet, const char *name)
{
    int status =
        ports_open(&outlet->port, &(struct value_list){1, {name}}, &outlet->settings->network, PORT_SENDER);
    if (status || !port_is_on_lan(outlet->port))
        return status;
    memcpy(outlet->route.boards.mac, port_mac(outlet->port), MAC_BYTES);
    port_find_neighbour(outlet->port, outlet->route.trigger.ip, (struct vlan_tags){0},
                        outlet->route.trigger.mac);
    return 0;
}

int outlet_open(struct outlet *outlet, const char *path, const char *port)
{
    outlet->route = route_of(&outlet->settings->network);
    if (port[0])
        return open_port(outlet, port);
    const char *extension = strrchr(path, '.');
    return extension && !strcasecmp(extension, mep_format.extension) ? output_open(&outlet->file.output, path)
                                                                     : emitted_open(&outlet->file, path);
}

int outlet_close(struct outlet *outlet, int status)
{
    if (outlet->port) {
        status = status ? status : port_await_reader(outlet->port);
        clock_sleep_ns(outlet->packets ? LINGER_NS : 0); /* closing would drop those that a NIC still holds */
        ports_close(&outlet->port, 1);
    }
    return output_close(&outlet->file.output, emitted_flush(&outlet->file, status));
}

void outlet_begin_burst(struct outlet *outlet, double pause_s)
{
    outlet->now_ns += outlet->packets ? llround(pause_s * NS_PER_S) : 0;
    outlet->start_ns = outlet->now_ns = outlet->port ? MAX(outlet->now_ns, clock_ns()) : outlet->now_ns;
}

static void advance(struct outlet *outlet, int64_t time_ns)
{
    outlet->now_ns = MAX(outlet->now_ns, outlet->start_ns + llround(time_ns / outlet->speed));
    if (!outlet->port)
        return;
    int64_t early_ns;
    while ((early_ns = outlet->now_ns - clock_ns()) > 0 && !interrupt_came())
        clock_sleep_ns(MIN(early_ns, LONG_NAP_NS));
    outlet->behind_ns = MAX(outlet->behind_ns, -early_ns);
}

static int send_frame(struct port *port, unsigned queue, const uint8_t *frame, size_t length)
{
    for (int64_t limit_ns = clock_ns() + PATIENCE_S * NS_PER_S; clock_ns() < limit_ns; clock_sleep_ns(NAP_NS))
        if (port_send_copy(port, queue, frame, length))
            return 0;
    return FAIL(ETIMEDOUT, "the port has taken no MEP for %d s: is the farm still running?", PATIENCE_S);
}

int outlet_send(void *context, const uint8_t *packet, size_t length, int64_t time_ns)
{
    struct outlet *outlet = context;
    advance(outlet, time_ns);
    outlet->packets++;
    outlet->bytes += length;
    if (!outlet->port && !outlet->file.writer)
        return fwrite(packet, length, 1, outlet->file.output.file)
                   ? 0
                   : error_from_errno(outlet->file.output.name);

    const struct farm_settings *farm = &outlet->settings->farm;
    struct route route = outlet->route;
    unsigned queue = mep_queue(mep_deal_of(farm, route.queues), mep_first_event(packet));
    route.boards.port = farm->mep_port;
    route.trigger.port = farm->mep_port + queue;
    uint8_t frame[UDP_FRAME_HEADER_BYTES + UDP_FRAME_BYTES_MAX];
    memcpy(frame + UDP_FRAME_HEADER_BYTES, packet, length);
    size_t frame_length = udp_wrap(frame, &route.boards, &route.trigger, length);
    return outlet->port ? send_frame(outlet->port, queue, frame, frame_length)
                        : emitted_write(&outlet->file, outlet->now_ns, frame, frame_length);
}
