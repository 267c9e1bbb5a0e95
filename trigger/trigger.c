#include "trigger/trigger.h"

#include "common/base/json.h"
#include "dpdk-rx/port.h"
#include "gpu-pipe/backend/device.h"
#include "pcap-replay/capture/notes.h"
#include "rt-config/pci.h"

#include <stdlib.h>
#include <string.h>

enum { NAP_NS = 1000000, LOOK_EVERY_NS = 300000000, REBUILD_ROOM_NS = 500000000 };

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

static int build(struct trigger *trigger)
{
    int status = trigger->steps->build(trigger);
    return status ? status : trigger->steps->prepare(trigger, trigger->plan.core_count);
}

static int start(struct trigger *trigger)
{
    struct task_list tasks = {0};
    int status = trigger->steps->start(trigger, &tasks);
    return status || !trigger_is_live(trigger)
               ? status
               : rt_start(&trigger->crew, &trigger->plan, tasks.task, tasks.count);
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
    trigger->runs = config->runs ? config->runs : &trigger->own_runs;
    trigger->plan.core_count = 1;
    int status = trigger_is_live(trigger) ? plan_cores(trigger, &trigger->plan) : 0;
    if (status || (status = level->open(trigger)) || (status = build(trigger)) ||
        (status = open_ports(trigger)))
        return status;
    return start(trigger);
}

bool trigger_begin_spill(struct trigger *trigger)
{
    if (trigger->runs->in_spill || trigger->steps->spills_begun(trigger) == trigger->spills)
        return false;
    runs_begin_spill(trigger->runs);
    return true;
}

void trigger_end_spill(struct trigger *trigger, json_t *line, int64_t began_ns, int64_t ended_ns)
{
    json_t *numbers = runs_end_spill(trigger->runs, trigger->spills++);
    trigger->pause_ns = trigger->spill_ended_ns ? began_ns - trigger->spill_ended_ns : 0;
    trigger->spill_ended_ns = ended_ns;
    json_object_update_new(numbers, json_pack("{so so}", "start_utc", json_utc(clock_utc_ns(began_ns)),
                                              "end_utc", json_utc(clock_utc_ns(ended_ns))));
    json_object_update_new(line, numbers);
    if (trigger->config.spill_lines)
        print_json_line(trigger->config.spill_lines, line);
    else
        json_decref(line);
}

void trigger_note_failure(struct trigger *trigger, int status)
{
    if (status && trigger->failure) /* only the first becomes the command's own error */
        fprintf(stderr, "warptrig: %s\n", error_message());
    if (!status || trigger->failure)
        return;
    trigger->failure = status;
    snprintf(trigger->failure_text, sizeof(trigger->failure_text), "%s", error_message());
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
    if (trigger_is_live(trigger) && !trigger->crew)
        return false; /* a rebuild has failed */
    link_states_update(&trigger->links);
    if (trigger->crew && !trigger->has_used_packet)
        tell_if_unusable(trigger);
    if (!trigger->steps->tend(trigger))
        clock_sleep_ns(NAP_NS);
    return !(trigger->failure || trigger->steps->has_failed(trigger)) || trigger->runs->in_spill;
}

int trigger_play(struct trigger *trigger, struct tape *tape, struct feed *feed)
{
    int status = 0;
    trigger->input_has_gaps |= feed && recording_tell_gaps(stderr, feed->config.paths);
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

static int halt(struct trigger *trigger, struct rt_threads *threads)
{
    int status = trigger->steps->drain(trigger);
    if (status)
        return status;
    while (!trigger->steps->is_drained(trigger))
        trigger_supervise(trigger);
    if (trigger->crew)
        rt_stop(trigger->crew, threads);
    trigger->crew = NULL;
    while (trigger->steps->tend(trigger))
        continue;
    return 0;
}

bool trigger_is_at_rest(struct trigger *trigger)
{
    int64_t due_ns = trigger->spill_ended_ns + trigger->pause_ns, now_ns = clock_ns();
    /* Where pauses are short, their start is as good as it gets. */
    bool is_due = trigger->pause_ns && llabs(now_ns - due_ns) < REBUILD_ROOM_NS &&
                  now_ns - trigger->spill_ended_ns > trigger->pause_ns / 4;
    return trigger->steps->spills_begun(trigger) == trigger->spills && !is_due;
}

static int build_again(struct trigger *trigger, const struct settings *settings,
                       const struct geometry *geometry)
{
    trigger->steps->dismantle(trigger);
    trigger->shape.settings = trigger->config.settings = settings;
    trigger->config.geometry = geometry;
    int status = build(trigger);
    /* Packets that have waited would be answered late, with nothing to show it. */
    ports_discard(trigger->ports, trigger->config.ports.count, settings->network.ip);
    return status ? status : start(trigger);
}

int trigger_rebuild(struct trigger *trigger, const struct settings *settings, const struct geometry *geometry,
                    const struct settings *old_settings)
{
    const struct geometry *old_geometry = trigger->config.geometry;
    trigger->is_rebuilding = true;
    halt(trigger, NULL);
    int status = build_again(trigger, settings, geometry);
    if (status) {
        struct path cause = path_of("%s", error_message());
        trigger_note_failure(trigger, build_again(trigger, old_settings, old_geometry));
        error_set("%s", cause.text);
    }
    trigger->is_rebuilding = false;
    return status;
}

static int drain(struct trigger *trigger, struct trigger_summary *summary)
{
    int status = halt(trigger, &summary->threads);
    if (status)
        return status;
    summary->last_burst = trigger->runs->now;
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
    trigger->steps->dismantle(trigger);
    if (trigger->failure && !status)
        status = FAIL(-trigger->failure, "%s", trigger->failure_text);
    if (!status && !books_balance(&summary->books))
        status = FAIL(EPROTO, "the books do not balance, which is a fault in warptrig");
    ports_close(trigger->ports, trigger->config.ports.count);
    runs_close(&trigger->own_runs);
    free(trigger);
    return status;
}
