#include "trigger/trigger.h"

#include "dpdk-rx/port.h"
#include "pcap-replay/capture/notes.h"

#include <stdlib.h>
#include <string.h>

enum { NAP_NS = 1000000, LOOK_EVERY_NS = 300000000 };

static int plan_cores(struct trigger *trigger, struct rt_plan *plan)
{
    const struct value_list *ports = &trigger->config.ports;
    struct near_devices near = {0};
    for (size_t i = 0; i < ports->count; i++)
        if (port_name_is_pci(ports->item[i]))
            near.address[near.count++] = ports->item[i];
    unsigned tasks = trigger->steps->count_tasks(trigger, &near);
    return rt_plan(plan, &trigger->config.settings->host, tasks, near.address);
}

static int open_ports(struct trigger *trigger)
{
    const struct trigger_config *config = &trigger->config;
    struct network_settings network = config->settings->network;
    network.udp_port = trigger->steps->udp_port(config->settings);
    return config->ports.count ? ports_open(trigger->ports, &config->ports, &network, PORT_TRIGGER) : 0;
}

int trigger_start(struct trigger **started, const struct level_steps *level,
                  const struct trigger_config *config)
{
    struct trigger *trigger = *started = allocate(1, level->bytes);
    *trigger = (struct trigger){level, *config, .queues = 1U << config->settings->network.queues_log2};
    trigger->strays =
        (struct strays){.ip = config->settings->network.ip, .udp_port = level->udp_port(config->settings)};
    bool is_live = trigger_is_live(trigger);
    struct rt_plan plan = {.core_count = 1};
    struct task_list tasks = {0};
    int status = level->open(trigger);
    if (status || (is_live && (status = plan_cores(trigger, &plan))) ||
        (status = level->prepare(trigger, plan.core_count)) || (status = open_ports(trigger)) ||
        (status = level->start(trigger, &tasks)))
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
            return 0;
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
