#include "trigger/l0/level0.h"

#include "common/geometry/board_t0.h"
#include "trigger/l0/displays.h"
#include "trigger/l0/logs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NAP_NS = 1000000, RING_LOG_BYTES = 1 << 28 };

/* Offline, the log is emptied after every frame. */
enum { OFFLINE_RING_LOG_BYTES = 1 << 23 };
static_assert(OFFLINE_RING_LOG_BYTES > 3 * RING_CELLS * sizeof(struct logged_event) / 2, "any frame fits");

static bool is_live(const struct trigger_config *config)
{
    return config->ports.count || config->path == PATH_SMART_NIC;
}

static int open_ring(struct trigger *trigger, struct frame_ring **ring)
{
    const struct trigger_config *config = &trigger->config;
    if (config->path == PATH_DPDK)
        return ring_open(ring);
    if (trigger->queues > 1)
        return FAIL(EUSAGE, "the card has one queue: leave 'queues' at 1");
    int status = card_open(&trigger->card, config->settings, config->geometry, config->speed);
    *ring = status ? NULL : card_ring(trigger->card);
    return status;
}

static int open_pipe(struct trigger *trigger)
{
    const struct trigger_config *config = &trigger->config;
    struct pipe_config pipe = {
        .ring_count = trigger->queues,
        .settings = config->settings,
        .geometry = config->geometry,
        .extras = (config->rings_path ? RING_WITH_RINGS : 0) | (config->stages ? RING_WITH_TIMES : 0),
    };
    for (unsigned queue = 0; queue < trigger->queues; queue++) {
        int status = open_ring(trigger, &trigger->rings[queue]);
        if (status)
            return status;
        pipe.rings[queue] = trigger->rings[queue];
    }
    return pipe_open(&trigger->pipe, &pipe);
}

static int open_files(struct trigger *trigger)
{
    const struct trigger_config *config = &trigger->config;
    struct recording_config recording = {config->record_path, config->record_buffer_bytes, config->settings,
                                         config->geometry, config->speed};
    int status = recording.path ? recording_open(&trigger->recording, &recording) : 0;
    if (status || !config->rings_path)
        return status;
    queue_open(&trigger->ring_log, is_live(config) ? RING_LOG_BYTES : OFFLINE_RING_LOG_BYTES,
               sizeof(struct logged_event));
    return logs_open_rings(trigger);
}

static unsigned receivers_a_ring(const struct trigger *trigger)
{
    return trigger->card ? 0 : 1;
}

/* How many of the pipe's tasks each ring gets, when there are so many cores for all tasks. */
static unsigned pipe_tasks_on(const struct trigger *trigger, long cores)
{
    assert(trigger->queues);
    long spare = (cores - 1) / (long)trigger->queues - receivers_a_ring(trigger);
    return MIN(pipe_tasks_wanted(trigger->pipe), MAX(spare, 1));
}

static int plan_cores(const struct trigger *trigger, struct rt_plan *plan)
{
    const struct trigger_config *config = &trigger->config;
    const char *near[QUEUES_MAX + VALUE_LIST_MAX + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < config->ports.count; i++)
        if (port_name_is_pci(config->ports.item[i]))
            near[count++] = config->ports.item[i];
    for (unsigned queue = 0; queue < trigger->queues && pipe_pci_address(trigger->pipe, queue); queue++)
        near[count++] = pipe_pci_address(trigger->pipe, queue);

    unsigned pipe_tasks =
        pipe_tasks_on(trigger, sysconf(_SC_NPROCESSORS_ONLN) - 1 - config->cores_for_others);
    return rt_plan(plan, &config->settings->host,
                   trigger->queues * (receivers_a_ring(trigger) + pipe_tasks) + 1, near);
}

static int open_input(struct trigger *trigger)
{
    const struct trigger_config *config = &trigger->config;
    if (!trigger->card)
        return ports_open(trigger->ports, &config->ports, &config->settings->network, PORT_TRIGGER);
    int status = config->start_card ? config->start_card() : 0;
    return status ? status : card_start(trigger->card, command_interrupted);
}

static struct rt_task metered(struct trigger *trigger, unsigned meter, struct rt_task task)
{
    return trigger->config.counts_cycles ? meter_task(&trigger->meters[meter], task) : task;
}

static int start_threads(struct trigger *trigger, const struct rt_plan *plan, unsigned pipe_tasks)
{
    struct rt_task tasks[RT_TASKS_MAX];
    size_t count = 0;
    for (unsigned queue = 0; queue < trigger->queues; queue++) {
        if (!trigger->card)
            tasks[count++] = metered(trigger, queue, datapath_receiver(trigger->datapath, queue));
        for (unsigned i = 0; i < pipe_tasks; i++) {
            struct pipe_task task = pipe_task(trigger->pipe, queue, i);
            tasks[count++] = (struct rt_task){pipe_backend(trigger->pipe) == BACKEND_CUDA ? "feed" : "find",
                                              task.poll, task.state};
        }
    }
    tasks[count++] = metered(trigger, QUEUES_MAX, datapath_transmitter(trigger->datapath));
    return rt_start(&trigger->crew, plan, tasks, count);
}

int trigger_start(struct trigger *trigger, const struct trigger_config *config)
{
    const struct network_settings *network = &config->settings->network;
    *trigger = (struct trigger){.config = *config, .queues = 1U << network->queues_log2};
    trigger->settings_by_slot = allocate(MENU_SLOTS, sizeof(struct settings));
    trigger->settings_by_slot[0] = *config->settings;
    struct rt_plan plan = {.core_count = 1};
    int status = board_t0_check(config->geometry, config->settings->detector.merge_window_ns);
    if (status || (status = open_files(trigger)) || (status = open_pipe(trigger)))
        return status;
    if (is_live(config) && ((status = plan_cores(trigger, &plan)) || (status = displays_open(trigger)) ||
                            (status = open_input(trigger))))
        return status;

    struct datapath_config datapath = {
        .ports = trigger->ports,
        .port_count = config->ports.count,
        .card = trigger->card,
        .settings = config->settings,
        .geometry = config->geometry,
        .speed = config->speed,
        .ring_log = config->rings_path ? &trigger->ring_log : NULL,
        .stages = config->stages,
        .latency = trigger->monitor ? monitor_latency(trigger->monitor) : NULL,
        .taps = trigger->recording ? recording_taps(trigger->recording) : NULL,
    };
    memcpy(datapath.rings, trigger->rings, sizeof(datapath.rings));
    trigger->datapath = datapath_open(&datapath);
    unsigned pipe_tasks = pipe_tasks_on(trigger, plan.core_count);
    if ((status = pipe_start(trigger->pipe, pipe_tasks)) ||
        (status = watch_start(&trigger->watch, trigger->pipe, trigger->datapath,
                              config->settings->trigger.choke_file)))
        return status;
    return is_live(config) ? start_threads(trigger, &plan, pipe_tasks) : 0;
}

static bool is_sound(const struct trigger *trigger)
{
    FILE *rings = trigger->rings_csv.file;
    return !watch_fault(trigger->watch) &&
           !(rings && (ferror(rings) || datapath_events_unlogged(trigger->datapath)));
}

bool trigger_supervise(struct trigger *trigger)
{
    const char *news = trigger->card ? card_supervise(trigger->card, clock_ns()) : NULL;
    if (news) {
        fprintf(stderr, "warptrig: %s\n", news);
        trigger->card_outage = trigger->card_outage ? NULL : news;
    }
    displays_update(trigger);
    if (!logs_write(trigger))
        clock_sleep_ns(NAP_NS);
    return is_sound(trigger) || datapath_in_spill(trigger->datapath);
}

int trigger_offer_menu(struct trigger *trigger, const struct settings *settings, const struct menu *menu)
{
    unsigned slot = datapath_withdraw_menu(trigger->datapath) ? trigger->newest_slot : !trigger->newest_slot;
    trigger->newest_slot = !slot;
    logs_write_spills(trigger); /* some may be of that slot */
    int status = pipe_set_menu(trigger->pipe, slot, menu);
    if (status)
        return status;
    trigger->settings_by_slot[slot] = *settings;
    trigger->newest_slot = slot;
    datapath_offer_menu(trigger->datapath);
    return 0;
}

const struct settings *trigger_settings(const struct trigger *trigger)
{
    return &trigger->settings_by_slot[trigger->newest_slot ^ datapath_menu_waits(trigger->datapath)];
}

static json_t *cycles_json(const struct trigger *trigger)
{
    double events = MAX(trigger->books.events_in, 1), receiving = 0,
           answering = trigger->meters[QUEUES_MAX].cycles;
    for (unsigned queue = 0; queue < trigger->queues; queue++)
        receiving += trigger->meters[queue].cycles;
    return json_pack("{sf sf sf}", "receive", receiving / events, "answer", answering / events, "total",
                     (receiving + answering) / events);
}

static json_t *drain(struct trigger *trigger)
{
    datapath_drain(trigger->datapath);
    while (trigger->crew && !datapath_is_drained(trigger->datapath))
        trigger_supervise(trigger);
    json_t *threads = trigger->crew ? rt_stop(trigger->crew) : json_array();
    while (logs_write(trigger))
        continue;
    trigger->books = datapath_books(trigger->datapath);

    const struct settings *settings = trigger->config.settings;
    bool on_gpu = pipe_backend(trigger->pipe) == BACKEND_CUDA;
    json_t *summary = json_pack(
        "{ss ss ss ss sf si so}", "backend", value_choice_name(BACKEND_NAMES, pipe_backend(trigger->pipe)),
        "device", pipe_device_name(trigger->pipe), "mode",
        value_choice_name(MODE_NAMES, on_gpu ? settings->trigger.mode : MODE_RESIDENT), "finder",
        settings->finder.finder, "speed", trigger->config.speed, "queues", trigger->queues, "threads",
        threads);
    json_object_set_new(summary, "spills", json_integer(trigger->spills));
    json_object_set_new(summary, "books", books_json(&trigger->books));
    json_object_set_new(summary, "bit_names", logs_bit_names(trigger_settings(trigger)));
    json_object_set_new(summary, "path", json_string(value_choice_name(PATH_NAMES, trigger->config.path)));
    if (trigger->card)
        json_object_set_new(summary, "card", card_json(trigger->card));
    if (trigger->config.counts_cycles)
        json_object_set_new(summary, "host_cycles_per_event", cycles_json(trigger));
    if (trigger->recording)
        json_object_set_new(summary, "recorded", recording_finish(trigger->recording));
    return summary;
}

int trigger_stop(struct trigger *trigger, int status, json_t **summary)
{
    bool ran = trigger->crew || (!status && !trigger->config.ports.count);
    *summary = ran ? drain(trigger) : NULL;
    displays_close(trigger);
    status = recording_close(trigger->recording, status);
    uint64_t unlogged = trigger->datapath ? datapath_events_unlogged(trigger->datapath) : 0;
    if (!status && unlogged)
        status = FAIL(
            ENOBUFS,
            "%s could not be written as fast as the events came, and would lack %ju of them: lower --speed",
            trigger->rings_csv.name, (uintmax_t)unlogged);
    status = output_close(&trigger->rings_csv, status);
    if (!status && trigger->watch && watch_fault(trigger->watch))
        status = FAIL(EIO, "%s", watch_fault(trigger->watch));
    if (!status && ran && !books_balance(&trigger->books))
        status = FAIL(EPROTO, "the books do not balance, which is a fault in warptrig");

    watch_stop(trigger->watch);
    datapath_close(trigger->datapath);
    ports_close(trigger->ports, trigger->config.ports.count);
    pipe_close(trigger->pipe);
    for (unsigned queue = 0; queue < trigger->queues && !trigger->card; queue++)
        ring_close(trigger->rings[queue]);
    card_close(trigger->card);
    queue_close(&trigger->ring_log);
    free(trigger->settings_by_slot);
    return status;
}
