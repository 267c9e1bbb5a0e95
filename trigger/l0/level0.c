#include "trigger/l0/level0.h"

#include "common/base/interrupt.h"
#include "common/geometry/board_t0.h"
#include "trigger/l0/displays.h"
#include "trigger/l0/logs.h"
#include "trigger/l0/offline.h"

#include <string.h>

/* Offline, the log is emptied after every frame. */
enum { EVENT_LOG_BYTES = 1 << 28, OFFLINE_EVENT_LOG_BYTES = 1 << 23 };
static_assert(OFFLINE_EVENT_LOG_BYTES >
                  3 * FRAME_RING_CELLS * (offsetof(struct logged_event, rings) + sizeof(struct ring_slot)) /
                      2,
              "any frame fits");

static bool logs_events(const struct trigger_config *config)
{
    return config->rings_path || config->take_event;
}

static bool is_raw(const struct trigger_config *config)
{
    return settings_input(config->settings) != INPUT_BOARDS;
}

static bool card_builds(const struct level0 *level0)
{
    return level0->card && !is_raw(&level0->trigger.config);
}

static int open_card(struct level0 *level0)
{
    const struct trigger_config *config = &level0->trigger.config;
    if (config->settings->network.decode)
        return FAIL(EUSAGE, "a decoder plugin needs the packets: take --path dpdk");
    if (level0->trigger.queues > 1)
        return FAIL(EUSAGE, "the card has one queue: leave 'queues' at 1");
    return card_open(&level0->card, config->card, config->settings, config->geometry, config->speed);
}

static int open_pipe(struct level0 *level0)
{
    const struct trigger_config *config = &level0->trigger.config;
    struct pipe_config pipe = {
        .queues = level0->trigger.queues,
        .settings = config->settings,
        .geometry = &level0->finder_geometry,
        .extras =
            (logs_events(config) ? FRAME_RING_WITH_RINGS : 0) | (config->stages ? FRAME_RING_WITH_TIMES : 0),
    };
    int status = config->card ? open_card(level0) : 0;
    if (card_builds(level0))
        level0->frame_rings[0] = card_frame_ring(level0->card);
    for (unsigned queue = 0; queue < pipe.queues && !status && !card_builds(level0); queue++)
        status = frame_ring_open(&level0->frame_rings[queue]);
    if (status)
        return status;
    memcpy(pipe.frame_rings, level0->frame_rings, sizeof(pipe.frame_rings));
    geometry_copy(&level0->finder_geometry, config->geometry);
    if (is_raw(config)) {
        raw_path_clear_times(&level0->finder_geometry);
        pipe.raw_builder = level0->raw_builder =
            raw_builder_open(config->settings, config->geometry, level0->frame_rings, pipe.queues,
                             level0->card ? card_datagrams(level0->card)->payloads : NULL);
    }
    return pipe_open(&level0->pipe, &pipe);
}

static int open_files(struct trigger *trigger)
{
    struct level0 *level0 = (struct level0 *)trigger;
    const struct trigger_config *config = &trigger->config;
    struct recording_config recording = {config->record_path, config->record_buffer_bytes, config->settings,
                                         config->geometry, config->speed};
    int status = recording.pattern ? recording_open(&level0->recording, &recording, trigger->runs) : 0;
    if (status || !logs_events(config))
        return status;
    queue_open(&level0->event_log, trigger_is_live(trigger) ? EVENT_LOG_BYTES : OFFLINE_EVENT_LOG_BYTES,
               sizeof(struct logged_event));
    return logs_open_rings(level0);
}

static int build(struct trigger *trigger)
{
    struct level0 *level0 = (struct level0 *)trigger;
    const struct trigger_config *config = &trigger->config;
    level0->settings_by_slot[level0->newest_slot = 0] = *config->settings;
    int status =
        is_raw(config) ? 0 : board_stream_check(config->geometry, config->settings->detector.merge_window_ns);
    if (!status && !(status = open_pipe(level0)))
        trigger->device = pipe_device_name(level0->pipe);
    return status;
}

static int prepare(struct trigger *trigger, unsigned cores)
{
    struct level0 *level0 = (struct level0 *)trigger;
    trigger->shape.on_gpu = pipe_backend(level0->pipe) == BACKEND_CUDA;
    level0->pipe_tasks = trigger_is_live(trigger)
                             ? trigger_pipe_tasks(&trigger->shape, cores)
                             : MIN(pipe_tasks_wanted(level0->pipe), MAX(trigger->config.threads, 1));
    int status = trigger_is_live(trigger) ? displays_open(level0) : 0;
    if (status || !level0->card)
        return status;
    status = trigger->config.start_card ? trigger->config.start_card() : 0;
    return status ? status : card_start(level0->card, interrupt_came);
}

static uint16_t udp_port(const struct settings *settings)
{
    return settings->network.udp_port;
}

static struct rt_task metered(struct level0 *level0, unsigned meter, struct rt_task task)
{
    return level0->trigger.config.counts_cycles ? meter_task(&level0->meters[meter], task) : task;
}

static void list_tasks(struct level0 *level0, struct task_list *tasks)
{
    const char *judging = pipe_backend(level0->pipe) == BACKEND_CUDA ? "feed" : "find";
    for (unsigned queue = 0; queue < level0->trigger.queues; queue++) {
        if (!card_builds(level0))
            tasks->task[tasks->count++] = metered(level0, queue, datapath_receiver(level0->datapath, queue));
        for (unsigned i = 0; i < level0->pipe_tasks; i++) {
            struct pipe_task task = pipe_task(level0->pipe, queue, i);
            tasks->task[tasks->count++] = (struct rt_task){judging, task.poll, task.state};
        }
    }
    if (level0->raw_builder)
        tasks->task[tasks->count++] = metered(level0, QUEUES_MAX + 1, datapath_framer(level0->datapath));
    tasks->task[tasks->count++] = metered(level0, QUEUES_MAX, datapath_transmitter(level0->datapath));
}

static int start(struct trigger *trigger, struct task_list *tasks)
{
    struct level0 *level0 = (struct level0 *)trigger;
    const struct trigger_config *config = &trigger->config;
    struct datapath_config datapath = {
        .ports = trigger->ports,
        .port_count = config->ports.count,
        .card = level0->card,
        .raw_builder = level0->raw_builder,
        .settings = config->settings,
        .geometry = config->geometry,
        .speed = config->speed,
        .event_log = logs_events(config) ? &level0->event_log : NULL,
        .stages = config->stages,
        .latency = level0->monitor ? monitor_latency(level0->monitor) : NULL,
        .taps = level0->recording ? recording_taps(level0->recording) : NULL,
        .ends = level0->recording ? recording_ends(level0->recording) : NULL,
        .earlier = &level0->earlier,
    };
    memcpy(datapath.frame_rings, level0->frame_rings, sizeof(datapath.frame_rings));
    level0->datapath = datapath_open(&datapath);
    int status = pipe_start(level0->pipe, level0->pipe_tasks);
    bool is_live = trigger_is_live(trigger);
    if (!status && !is_live)
        status = offline_start(level0);
    if (status || (!is_live && pipe_backend(level0->pipe) == BACKEND_CPU))
        return status;
    list_tasks(level0, tasks);
    /* Offline the choke file is left alone, as it may be a live trigger's. */
    return watch_start(&level0->watch, level0->pipe, level0->datapath,
                       is_live ? config->settings->trigger.choke_file : "");
}

static int receive(struct trigger *trigger, const struct tape_packet *packet)
{
    return offline_receive((struct level0 *)trigger, packet->time_ns, tape_queue(packet, 0, trigger->queues),
                           packet->bytes, packet->length);
}

static int pass_time(struct trigger *trigger, int64_t until_ns)
{
    return offline_pass_time((struct level0 *)trigger, until_ns);
}

static bool tend(struct trigger *trigger)
{
    struct level0 *level0 = (struct level0 *)trigger;
    const char *news = level0->card ? card_supervise(level0->card, clock_ns()) : NULL;
    if (news) {
        fprintf(stderr, "warptrig: %s\n", news);
        level0->card_outage = level0->card_outage ? NULL : news;
    }
    if (trigger_is_live(trigger))
        displays_update(level0);
    return logs_write(level0);
}

static bool has_failed(struct trigger *trigger)
{
    const struct level0 *level0 = (struct level0 *)trigger;
    return watch_fault(level0->watch) || burst_csv_has_failed(&level0->rings_csv);
}

static uint64_t spills_begun(struct trigger *trigger)
{
    return datapath_spills_begun(((struct level0 *)trigger)->datapath);
}

/* A spill whose first packet came before an offer does not take it, though it begins a little later. */
static uint64_t spill_that_takes_offer(struct level0 *level0)
{
    clock_sleep_ns(4 * FRAME_NS / level0->trigger.config.speed);
    uint64_t next = datapath_spills_begun(level0->datapath);
    return datapath_menu_waits(level0->datapath) ? next : datapath_menu_spill(level0->datapath);
}

static int offer_settings(struct trigger *trigger, const struct settings *settings, uint64_t *from_spill)
{
    struct level0 *level0 = (struct level0 *)trigger;
    struct menu menu;
    int status = settings_menu(&menu, settings, MENU_L0);
    if (status)
        return status;
    unsigned slot = datapath_withdraw_menu(level0->datapath) ? level0->newest_slot : !level0->newest_slot;
    level0->newest_slot = !slot;
    while (datapath_ended_spill(level0->datapath)) /* it may be of that slot */
        logs_write(level0);
    status = pipe_set_menu(level0->pipe, slot, &menu);
    if (status)
        return status;
    level0->settings_by_slot[slot] = *settings;
    level0->newest_slot = slot;
    datapath_offer_menu(level0->datapath);
    *from_spill = spill_that_takes_offer(level0);
    return 0;
}

const struct settings *level0_settings(const struct level0 *level0)
{
    return &level0->settings_by_slot[level0->newest_slot ^ datapath_menu_waits(level0->datapath)];
}

static struct books present_books(struct trigger *trigger)
{
    return datapath_books(((struct level0 *)trigger)->datapath);
}

static int drain(struct trigger *trigger)
{
    struct level0 *level0 = (struct level0 *)trigger;
    level0->cuts_beam =
        trigger->is_rebuilding && trigger->config.settings->input.continuous && trigger->runs->in_spill;
    datapath_drain(level0->datapath);
    return trigger_is_live(trigger) ? 0 : offline_finish(level0);
}

static bool is_drained(struct trigger *trigger)
{
    struct level0 *level0 = (struct level0 *)trigger;
    if (watch_fault(level0->watch))
        datapath_note_gpu_fault(level0->datapath);
    return !trigger_is_live(trigger) || datapath_is_drained(level0->datapath);
}

static void summarise(struct trigger *trigger, struct trigger_summary *summary)
{
    struct level0 *level0 = (struct level0 *)trigger;
    const struct settings *settings = level0_settings(level0);
    summary->books = datapath_books(level0->datapath);
    summary->backend = pipe_backend(level0->pipe);
    summary->mode = summary->backend == BACKEND_CUDA ? settings->trigger.mode : MODE_RESIDENT;
    snprintf(summary->device, sizeof(summary->device), "%s", trigger->device);
    snprintf(summary->finder, sizeof(summary->finder), "%.*s", (int)sizeof(summary->finder) - 1,
             settings->finder.finder);
    summary->bits = menu_names_of(&settings->menu, MENU_L0);
    if (level0->card) {
        summary->card = card_json(level0->card);
        summary->card_outages = level0->earlier_card_outages + card_outages(level0->card);
    }
    double events = MAX(summary->books.events_in, 1);
    summary->has_cycles = trigger->config.counts_cycles;
    summary->receive_cycles = level0->meters[QUEUES_MAX + 1].cycles / events;
    summary->answer_cycles = level0->meters[QUEUES_MAX].cycles / events;
    for (unsigned queue = 0; queue < trigger->queues; queue++)
        summary->receive_cycles += level0->meters[queue].cycles / events;
    if ((summary->has_recording = level0->recording))
        summary->recorded = recording_finish(level0->recording);
}

static void dismantle(struct trigger *trigger)
{
    struct level0 *level0 = (struct level0 *)trigger;
    if (level0->monitor)
        monitor_leave_rings(level0->monitor);
    offline_stop(level0);
    watch_stop(level0->watch);
    datapath_close(level0->datapath, &level0->earlier);
    level0->earlier.books.bursts_cut += level0->cuts_beam;
    level0->cuts_beam = false;
    pipe_close(level0->pipe);
    raw_builder_close(level0->raw_builder);
    for (unsigned queue = 0; queue < trigger->queues && !card_builds(level0); queue++)
        frame_ring_close(level0->frame_rings[queue]);
    level0->earlier_card_outages += level0->card ? card_outages(level0->card) : 0;
    card_close(level0->card);
    geometry_release(&level0->finder_geometry);
    memset(level0->frame_rings, 0, sizeof(level0->frame_rings));
    level0->watch = NULL;
    level0->datapath = NULL;
    level0->pipe = NULL;
    level0->raw_builder = NULL;
    level0->card = NULL;
    level0->card_outage = NULL;
}

static int close_files(struct trigger *trigger, int status, const struct trigger_summary *summary)
{
    (void)summary;
    struct level0 *level0 = (struct level0 *)trigger;
    displays_close(level0);
    status = recording_close(level0->recording, burst_csv_close(&level0->rings_csv, status));
    if (!status && watch_fault(level0->watch))
        status = FAIL(EIO, "%s", watch_fault(level0->watch));
    queue_close(&level0->event_log);
    return status;
}

const struct level_steps level0_steps = {
    .level = LEVEL_L0,
    .bytes = sizeof(struct level0),
    .open = open_files,
    .build = build,
    .prepare = prepare,
    .udp_port = udp_port,
    .start = start,
    .receive = receive,
    .pass_time = pass_time,
    .tend = tend,
    .has_failed = has_failed,
    .spills_begun = spills_begun,
    .offer_settings = offer_settings,
    .books = present_books,
    .drain = drain,
    .is_drained = is_drained,
    .summarise = summarise,
    .dismantle = dismantle,
    .close = close_files,
};
