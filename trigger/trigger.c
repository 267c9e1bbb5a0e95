#include "trigger/trigger.h"

#include "dpdk-rx/port.h"
#include "gpu-pipe/backend/device.h"
#include "pcap-replay/capture/notes.h"
#include "rt-config/pci.h"

#include <stdlib.h>
#include <string.h>

enum { NAP_NS = 1000000, LOOK_EVERY_NS = 300000000 };

/* PCI addresses for rt_plan(), ending with NULL. */
struct near_devices {
    size_t count;
    char text[VALUE_LIST_MAX + QUEUES_MAX][16];
    const char *address[VALUE_LIST_MAX + QUEUES_MAX + 1];
};

static void add_near(struct near_devices *near, const char *name)
{
    struct line address = pci_address_of("", name);
    if (!address.found || near->count == COUNT_OF(near->text))
        return;
    snprintf(near->text[near->count], sizeof(near->text[0]), "%.15s", address.text);
    near->address[near->count] = near->text[near->count];
    near->count++;
}

/* What is wrong with `gpus` or with a GPU that was insisted on is left for the level to say. */
static void find_gpus(struct trigger *trigger, struct near_devices *near)
{
    const struct settings *settings = trigger->config.settings;
    cpu_set_t listed;
    if (settings->finder.backend == BACKEND_CPU || !cores_parse_list(&listed, settings->trigger.gpus))
        return;
    FOR_EACH_CORE (index, listed) {
        struct gpu_device gpu;
        if (gpu_select(&gpu, index)) {
            snprintf(trigger->why_no_gpu, sizeof(trigger->why_no_gpu), "%s", error_message());
            return;
        }
        trigger->shape.on_gpu = true;
        add_near(near, gpu.pci_address);
    }
}

/* Comes before the level allocates, so that its memory is on the cores' NUMA node. */
static int plan_cores(struct trigger *trigger, struct rt_plan *plan)
{
    const struct value_list *ports = &trigger->config.ports;
    struct near_devices near = {0};
    for (size_t i = 0; i < ports->count; i++)
        add_near(&near, ports->item[i]);
    find_gpus(trigger, &near);
    unsigned tasks;
    int status = trigger_count_tasks(&tasks, &trigger->shape, "");
    return status ? status : rt_plan(plan, &trigger->config.settings->host, tasks, near.address);
}

static int open_ports(struct trigger *trigger)
{
    const struct trigger_config *config = &trigger->config;
    struct network_settings network = config->settings->network;
    network.udp_port = trigger->steps->udp_port(config->settings);
    int status = config->ports.count ? ports_open(trigger->ports, &config->ports, &network, PORT_TRIGGER) : 0;
    if (!status)
        link_states_open(&trigger->links, trigger->ports, &config->ports);
    return status;
}

int trigger_start(struct trigger **started, const struct level_steps *level,
                  const struct trigger_config *config)
{
    struct trigger *trigger = *started = allocate(1, level->bytes);
    *trigger = (struct trigger){level, *config, .queues = 1U << config->settings->network.queues_log2};
    trigger->strays =
        (struct strays){.ip = config->settings->network.ip, .udp_port = level->udp_port(config->settings)};
    trigger->shape = (struct trigger_shape){config->settings, level->level, .with_card = config->card,
                                            .cores_for_others = config->cores_for_others};
    bool is_live = trigger_is_live(trigger);
    struct rt_plan plan = {.core_count = 1};
    struct task_list tasks = {0};
    int status = is_live ? plan_cores(trigger, &plan) : 0;
    if (status || (status = level->open(trigger)) || (status = level->prepare(trigger, plan.core_count)) ||
        (status = open_ports(trigger)) || (status = level->start(trigger, &tasks)))
        return status;
    return is_live ? rt_start(&trigger->crew, &plan, tasks.task, tasks.count) : 0;
}

static void sample_ports(struct trigger *trigger)
{
    static struct port_sample sample;
    for (size_t i = 0; i < trigger->config.ports.count; i++)
        if (port_take_sample(trigger->ports[i], &sample))
            strays_look_at(&trigger->strays, sample.bytes, sample.length);
}

/* A cause is told once, when two looks in a row have found it. */
static void tell_if_unusable(struct trigger *trigger)
{
    sample_ports(trigger);
    if (clock_ns() < trigger->next_look_ns)
        return;
    trigger->next_look_ns = clock_ns() + LOOK_EVERY_NS;
    struct books books = trigger->steps->books(trigger);
    trigger->has_used_packet = books.packets[PACKET_USED];

    char text[UNUSABLE_TEXT_BYTES];
    unsigned cause = unusable_cause(&books, &trigger->strays, trigger->steps->level, text);
    if (cause && cause == trigger->last_cause && !(trigger->causes_told >> cause & 1)) {
        fprintf(stderr, "warptrig: packets come, but none can be used: %s\n", text);
        trigger->causes_told |= 1ULL << cause;
    }
    trigger->last_cause = cause;
}

bool trigger_supervise(struct trigger *trigger)
{
    link_states_update(&trigger->links);
    if (trigger->crew && !trigger->has_used_packet)
        tell_if_unusable(trigger);
    if (!trigger->steps->tend(trigger))
        clock_sleep_ns(NAP_NS);
    return !trigger->steps->must_stop(trigger);
}

int trigger_play(struct trigger *trigger, struct tape *tape, struct feed *feed)
{
    int status = 0;
    trigger->input_has_gaps |= feed && recording_tell_gaps(feed->config.paths);
    for (size_t offset = 0; status >= 0;) {
        const struct tape_packet *packet = tape_peek(tape, offset);
        if (!packet) {
            status = feed_top_up(feed);
            continue;
        }
        if (!packet->length)
            return trigger->steps->pass_time ? trigger->steps->pass_time(trigger, packet->time_ns) : 0;
        status = trigger->steps->receive(trigger, packet);
        offset = tape_pass(tape, offset, packet);
    }
    return status;
}

static int drain(struct trigger *trigger, struct trigger_summary *summary)
{
    int status = trigger->steps->drain(trigger);
    if (status)
        return status;
    while (!trigger->steps->is_drained(trigger))
        trigger_supervise(trigger);
    if (trigger->crew)
        rt_stop(trigger->crew, &summary->threads);
    while (trigger->steps->tend(trigger))
        continue;
    summary->ran = true;
    summary->speed = trigger->config.speed ? trigger->config.speed : 1;
    summary->level = trigger->steps->level;
    summary->queues = trigger->queues;
    summary->spills = trigger->spills;
    summary->link_outages = link_states_outages(&trigger->links);
    summary->input_has_gaps = trigger->input_has_gaps;
    trigger->steps->summarise(trigger, summary);
    sample_ports(trigger);
    if (trigger_is_live(trigger))
        unusable_cause(&summary->books, &trigger->strays, summary->level, summary->unusable);
    return 0;
}

int trigger_stop(struct trigger *trigger, int status, struct trigger_summary *summary)
{
    memset(summary, 0, sizeof(*summary));
    if (trigger->crew || (!status && !trigger_is_live(trigger))) {
        int drained = drain(trigger, summary);
        status = status ? status : drained;
    }
    status = trigger->steps->close(trigger, status, summary);
    if (!status && !books_balance(&summary->books))
        status = FAIL(EPROTO, "the books do not balance, which is a fault in warptrig");
    ports_close(trigger->ports, trigger->config.ports.count);
    free(trigger);
    return status;
}
