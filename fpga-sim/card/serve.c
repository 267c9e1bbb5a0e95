#include "fpga-sim/card/serve.h"

#include "common/base/error.h"
#include "dpdk-rx/port.h"
#include "formats/wire/card_slot.h"
#include "fpga-sim/card/nic.h"
#include "fpga-sim/settings/models.h"
#include "rt-config/thread.h"

#include <string.h>
#include <unistd.h>

enum { NAP_NS = 2000000, TIMEOUTS_BEFORE_GIVING_UP = 40 };

struct server {
    const struct nic_service *service;
    struct rt_plan plan;
    struct port *port;
    struct nic *nic;
    struct card_registers *registers;

    alignas(CACHE_LINE_BYTES) int64_t first_packet_ns, last_packet_ns;

    alignas(CACHE_LINE_BYTES) int64_t working_since_ns, worked_ns; /* the pipeline's thread */

    alignas(CACHE_LINE_BYTES) struct port_packet next; /* its length is 0 until it holds a frame */
    int64_t due_ns, blocked_since_ns;
};

static bool poll_wire(void *state)
{
    struct server *server = state;
    struct port_packet packets[PORT_PACKETS_MAX];
    unsigned count = port_receive(server->port, 0, packets, PORT_PACKETS_MAX);
    if (!count)
        return false;
    server->last_packet_ns = clock_ns();
    if (!server->first_packet_ns)
        server->first_packet_ns = server->last_packet_ns;
    for (unsigned i = 0; i < count; i++)
        nic_receive(server->nic, packets[i].bytes, packets[i].length, server->last_packet_ns);
    port_free(packets, count);
    return true;
}

static bool poll_pipeline(void *state)
{
    struct server *server = state;
    int64_t now_ns = clock_ns();
    if (server->working_since_ns)
        server->worked_ns += now_ns - server->working_since_ns;
    bool worked = nic_step(server->nic, now_ns);
    server->working_since_ns = worked ? now_ns : 0;
    return worked;
}

static bool poll_egress(void *state)
{
    struct server *server = state;
    struct port_packet *next = &server->next;
    if (!next->buffer && !port_allocate(server->port, next))
        return false;
    int64_t now_ns = clock_ns();
    if (!next->length)
        next->length = nic_transmit(server->nic, now_ns, next->bytes, &server->due_ns);
    if (!next->length || now_ns < server->due_ns)
        return false;

    /* A real cable never refuses a packet, so retry while the port is full. After many gather timeouts, or
     * with no link at the end, take the other end for dead and count the MTP as unsent. */
    bool sent = port_send(server->port, 0, next, 1);
    if (sent || !server->blocked_since_ns)
        server->blocked_since_ns = sent ? 0 : now_ns;
    bool is_over = !sent && server->registers->state == CARD_DRAINED && !port_is_up(server->port);
    if (!sent && !is_over &&
        (uint64_t)(now_ns - server->blocked_since_ns) / TIMEOUTS_BEFORE_GIVING_UP <
            server->registers->setup.gather_timeout_ns)
        return false;
    nic_transmitted(server->nic, sent);
    *next = sent ? (struct port_packet){0} : (struct port_packet){next->bytes, 0, next->buffer};
    return true;
}

static int run_until_unplugged(struct server *server, int slot)
{
    const struct rt_task tasks[NIC_TASKS] = {{"nic-pipeline", poll_pipeline, server},
                                             {"nic-wire", poll_wire, server},
                                             {"nic-egress", poll_egress, server}};
    struct rt_crew *crew;
    int status = rt_start(&crew, &server->plan, tasks, NIC_TASKS);
    if (status)
        return status;
    if (!slot_give(slot, nic_registers(server->nic)))
        for (; !slot_is_empty(slot) && !server->service->interrupted(); clock_sleep_ns(NAP_NS)) {
            struct port_losses losses = ports_losses(&server->port, 1);
            server->registers->counters.port_drops = losses.drops + losses.errors;
        }
    rt_stop(crew, NULL);
    server->next.length = server->working_since_ns = 0;
    return 0;
}

/* A host that leaves before it has given its memory is passed over. */
static int serve_host(struct server *server, int slot)
{
    struct shared_memory memory = {0};
    while (slot_take(slot, &memory) == -EAGAIN && !server->service->interrupted())
        clock_sleep_ns(NAP_NS);
    nic_plug(server->nic, &memory);
    int status = memory.base ? run_until_unplugged(server, slot) : 0;
    nic_plug(server->nic, NULL);
    shared_memory_close(&memory);
    close(slot);
    return status;
}

static int serve_hosts(struct server *server, int listener, struct nic_report *report)
{
    const struct nic_service *service = server->service;
    struct nic_config config = {&models_of(service->settings)->card, .speed = service->speed,
                                .input = settings_input(service->settings), .epoch_ns = clock_ns(),
                                .clock_ns = clock_ns};
    memcpy(config.mac, port_mac(server->port), MAC_BYTES);
    int status = nic_open(&server->nic, &config);
    if (status)
        return status;
    server->registers = nic_registers(server->nic)->base;
    service->ready(service);
    while (!status && !service->interrupted()) {
        int slot = slot_accept(listener);
        if (slot >= 0)
            status = serve_host(server, slot);
        else
            clock_sleep_ns(NAP_NS);
    }
    if (!status) {
        double duration_ns = MAX(server->last_packet_ns - server->first_packet_ns, 1);
        nic_report(server->nic, duration_ns * service->speed, report);
        report->load[PART_CPU] = server->worked_ns / duration_ns;
    }
    nic_close(server->nic);
    return status;
}

int nic_serve(const struct nic_service *service, struct nic_report *report)
{
    const struct settings *settings = service->settings;
    if (settings->network.queues_log2)
        return FAIL(EINVAL, "the card has one queue: leave 'queues' at 1");
    int listener = slot_listen(models_of(settings)->card.card);
    if (listener < 0)
        return listener;
    struct server server = {.service = service};
    int status = rt_plan(&server.plan, &settings->host, NIC_TASKS, NULL);
    if (!status && !(status = ports_open(&server.port, &(struct value_list){1, {service->port}},
                                         &settings->network, PORT_TRIGGER))) {
        status = serve_hosts(&server, listener, report);
        ports_close(&server.port, 1);
    }
    close(listener);
    return status;
}
