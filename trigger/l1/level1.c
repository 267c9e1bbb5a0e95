#include "trigger/l1/level1.h"

#include "rt-config/thread.h"
#include "trigger/l1/candidates_csv.h"
#include "trigger/l1/events/window.h"

#include <stdlib.h>
#include <string.h>

static struct line_total *total_of(struct line_totals *totals, const char *name)
{
    for (size_t i = 0; i < totals->count; i++)
        if (!strcmp(totals->line[i].name, name))
            return &totals->line[i];
    totals->line = reallocate(totals->line, totals->count + 1, sizeof(*totals->line));
    struct line_total *total = &totals->line[totals->count++];
    snprintf(total->name, sizeof(total->name), "%s", name);
    total->events = 0;
    return total;
}

/* A new object: the burst's events by menu line. Also adds them to level1->lines. */
static json_t *count_lines(struct level1 *level1, const struct farm_burst *burst)
{
    json_t *lines = json_object();
    for (int line = 0; line < MENU_LINES; line++) {
        const char *name = burst->settings->menu.line[MENU_L2][line].name;
        json_int_t count = burst->books.lines[line];
        if (!name[0])
            continue;
        json_object_set_new(lines, name, json_integer(count));
        total_of(&level1->lines, name)->events += count;
    }
    return lines;
}

/* The spill's JSON line is printed last, so that the events that it counts are in the file by then. */
static void end_spill(struct level1 *level1, const struct farm_burst *burst)
{
    char hash[17];
    snprintf(hash, sizeof(hash), "%016jx",
             (uintmax_t)settings_hash(burst->settings, level1->trigger.config.geometry));
    json_t *line = json_pack("{sI sI sI sb ss so}", "spill", (json_int_t)level1->trigger.spills,
                             "first_event", (json_int_t)(burst->first_event & MEP_EVENT_MASK), "last_event",
                             (json_int_t)(burst->last_event & MEP_EVENT_MASK), "saw_end_of_burst",
                             burst->saw_end, "settings_hash", hash, "lines", count_lines(level1, burst));
    json_object_update_new(line, books_json(&burst->books, &level1->sources));
    books_add(&level1->books, &burst->books, 1);
    burst_files_end(&level1->files, burst, &level1->books);
    trigger_end_spill(&level1->trigger, line, burst->first_ns, burst->last_ns);
}

/* False if nothing was waiting. */
static bool collect(struct level1 *level1)
{
    const struct farm_batch *batch = farm_collect(level1->farm);
    if (!level1->trigger.runs->in_spill) /* first, as the run may have changed since the last call */
        burst_files_settle(&level1->files, &level1->books);
    if (trigger_begin_spill(&level1->trigger))
        burst_files_begin(&level1->files, &level1->books);
    if (!level1->trigger.runs->in_spill)
        return false;
    if (batch)
        burst_files_write(&level1->files, batch, farm_own_books(level1->farm));
    struct farm_burst burst;
    bool has_ended = !batch && farm_next_burst(level1->farm, &burst);
    if (has_ended)
        end_spill(level1, &burst);
    return batch || has_ended;
}

static void judge_and_collect(void *context)
{
    struct level1 *level1 = context;
    struct rt_task worker = farm_worker(level1->farm, 0);
    while (worker.poll(worker.state) || collect(level1))
        continue;
}

static int open_files(struct trigger *trigger)
{
    struct level1 *level1 = (struct level1 *)trigger;
    trigger->sources = &level1->sources;
    const struct trigger_config *config = &trigger->config;
    if (strcmp(config->settings->trigger.gpus, "0") != 0)
        return FAIL(EUSAGE,
                    "L1 uses the first GPU: leave 'gpus' at 0, and choose one with CUDA_VISIBLE_DEVICES");
    if (!trigger_is_live(trigger))
        trigger->queues = 1;
    const struct mep_deal deal = mep_deal_of(&config->settings->farm, trigger->queues);
    if (deal.shares * deal.queues << deal.events_log2 > WINDOW_LEAP)
        return FAIL(EUSAGE, "the hosts, times the queues, times deal_events must be at most %d", WINDOW_LEAP);
    return burst_files_open(&level1->files, trigger);
}

/* A board whose channels are all masked is no longer among the sources, so the others' counts move. */
static int find_sources(struct trigger *trigger)
{
    static struct mep_sources sources;
    struct level1 *level1 = (struct level1 *)trigger;
    const struct trigger_config *config = &trigger->config;
    memset(&sources, 0, sizeof(sources));
    if (geometry_check_boards(config->geometry))
        return -ERANGE;
    int status = mep_sources_parse(&sources, config->settings->farm.sources, config->geometry);
    if (status)
        return status;
    if (!memcmp(sources.place, level1->sources.place, sizeof(sources.place)))
        return 0;
    monitor_close(level1->monitor); /* it reads them */
    level1->monitor = NULL;
    const struct books before = level1->earlier;
    for (unsigned i = 0; i < MEP_SOURCES_MAX; i++) {
        unsigned place =
            i < sources.count ? level1->sources.place[sources.sender[i].source][sources.sender[i].sub_id] : 0;
        level1->earlier.lacking[i] = place ? before.lacking[place - 1] : 0;
    }
    level1->sources = sources;
    return 0;
}

static int prepare(struct trigger *trigger, unsigned cores)
{
    struct level1 *level1 = (struct level1 *)trigger;
    const struct trigger_config *config = &trigger->config;
    bool is_live = trigger_is_live(trigger);
    int asked = config->settings->farm.farm_workers;
    level1->workers = is_live && asked ? asked : MAX((int)cores - (int)trigger->queues, 1);
    struct farm_config farm = {
        .settings = config->settings,
        .geometry = config->geometry,
        .sources = &level1->sources,
        .earlier = &level1->earlier,
        .ports = trigger->ports,
        .port_count = config->ports.count,
        .workers = level1->workers,
        .threads_a_worker = is_live ? 1
                            : asked ? (unsigned)asked
                                    : config->threads,
        .speed = config->speed,
        .describe = config->tracks_path ? candidates_csv_event : NULL,
        .text_bytes = config->tracks_path ? CANDIDATES_CSV_EVENT_BYTES : 0,
        .make_room = is_live ? NULL : judge_and_collect,
        .context = level1,
    };
    int status = farm_open(&level1->farm, &farm);
    return status || !is_live || level1->monitor ? status : farm_monitor_open(&level1->monitor, level1);
}

static uint16_t udp_port(const struct settings *settings)
{
    return settings->farm.mep_port;
}

static int start(struct trigger *trigger, struct task_list *tasks)
{
    const struct level1 *level1 = (struct level1 *)trigger;
    for (unsigned queue = 0; queue < trigger->queues; queue++)
        tasks->task[tasks->count++] = farm_receiver(level1->farm, queue);
    for (unsigned worker = 0; worker < level1->workers; worker++)
        tasks->task[tasks->count++] = farm_worker(level1->farm, worker);
    return 0;
}

static int receive(struct trigger *trigger, const struct tape_packet *packet)
{
    farm_offer_frame(((struct level1 *)trigger)->farm, packet->bytes, packet->length, packet->time_ns);
    return 0;
}

static bool tend(struct trigger *trigger)
{
    struct level1 *level1 = (struct level1 *)trigger;
    farm_monitor_update(level1->monitor, level1);
    return collect(level1);
}

static bool has_failed(struct trigger *trigger)
{
    const struct level1 *level1 = (struct level1 *)trigger;
    return farm_fault(level1->farm) || burst_files_have_failed(&level1->files);
}

static uint64_t spills_begun(struct trigger *trigger)
{
    return trigger->spills + farm_bursts_under_way(((struct level1 *)trigger)->farm);
}

static int offer_settings(struct trigger *trigger, const struct settings *settings, uint64_t *from_spill)
{
    uint32_t bursts_before = 0;
    int status = farm_offer_settings(((struct level1 *)trigger)->farm, settings, &bursts_before);
    *from_spill = trigger->spills + bursts_before;
    return status;
}

static struct books present_books(struct trigger *trigger)
{
    struct books books;
    farm_books(((struct level1 *)trigger)->farm, &books);
    return books;
}

static int drain(struct trigger *trigger)
{
    farm_drain(((struct level1 *)trigger)->farm, trigger->is_rebuilding);
    return 0;
}

static bool is_drained(struct trigger *trigger)
{
    return farm_is_drained(((struct level1 *)trigger)->farm);
}

static void summarise(struct trigger *trigger, struct trigger_summary *summary)
{
    struct level1 *level1 = (struct level1 *)trigger;
    summary->backend = farm_backend(level1->farm);
    farm_books(level1->farm, &summary->books);
    summary->sources = level1->sources;
    summary->lines = level1->lines;
    summary->effort = farm_effort(level1->farm);
    summary->effort.store_ns = level1->files.store_ns;
}

static void dismantle(struct trigger *trigger)
{
    struct level1 *level1 = (struct level1 *)trigger;
    if (level1->farm && trigger->is_rebuilding) {
        farm_books(level1->farm, &level1->earlier);
        level1->books = level1->earlier;
    }
    farm_close(level1->farm);
    burst_files_forget_geometry(&level1->files, &level1->books);
    level1->farm = NULL;
}

static int close_files(struct trigger *trigger, int status, const struct trigger_summary *summary)
{
    struct level1 *level1 = (struct level1 *)trigger;
    monitor_close(level1->monitor);
    status = burst_files_close(&level1->files, summary->ran ? &summary->books : NULL, status);
    if (!summary->ran)
        free(level1->lines.line); /* which a summary would have taken over */
    return !status && level1->farm && farm_fault(level1->farm) ? FAIL(EIO, "%s", farm_fault(level1->farm))
                                                               : status;
}

const struct level_steps level1_steps = {
    .level = LEVEL_L1,
    .bytes = sizeof(struct level1),
    .open = open_files,
    .build = find_sources,
    .prepare = prepare,
    .udp_port = udp_port,
    .start = start,
    .receive = receive,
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
