#include "trigger/l1/level1.h"

#include "common/base/clock.h"
#include "common/base/json.h"
#include "common/base/output.h"
#include "formats/csv/geometry_csv.h"
#include "formats/csv/straw_map_csv.h"
#include "rt-config/thread.h"
#include "trigger/l1/candidates_csv.h"

#include <stdlib.h>
#include <string.h>

static void store_maps(struct store *store, const struct trigger_config *config)
{
    char *csv = geometry_text(config->geometry);
    store_geometry(store, csv);
    free(csv);
    if (!config->settings->straws.map)
        return;
    csv = straw_map_text(config->settings->straws.map);
    store_straw_map(store, csv);
    free(csv);
}

static void store_batch(struct level1 *level1, const struct farm_batch *batch)
{
    struct books *books = farm_own_books(level1->farm);
    int64_t start_ns = clock_thread_ns();
    if (!level1->stored_settings)
        store_maps(level1->store, &level1->trigger.config);
    if (batch->settings != level1->stored_settings)
        store_settings(level1->store, level1->stored_settings = batch->settings);
    for (const struct mep_event *event = batch->events; event < batch->events + batch->count; event++)
        if (event->fate != MEP_REJECTED)
            counter_add(store_event(level1->store, event) ? &books->events_stored : &books->events_unstored,
                        1);
    level1->store_ns += clock_thread_ns() - start_ns;
}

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

static struct stored_losses losses_of(const struct level1 *level1, const struct books *books)
{
    struct stored_losses losses = level1->outside;
    losses.count[LOSS_SHED] += books->events[MEP_SHED];
    losses.count[LOSS_ABSENT] += books->events_absent;
    losses.count[LOSS_BURSTS_CUT] += books->bursts_cut;
    losses.count[LOSS_PACKETS] += books->port_drops + books->port_errors;
    for (enum packet_fate fate = 0; fate < PACKET_FATE_COUNT; fate++)
        losses.count[LOSS_PACKETS] += PACKET_FATE_IS_LOSS(fate) ? books->packets[fate] : 0;
    losses.count[LOSS_CONFLICTS] += books->fragments_conflicting;
    losses.count[LOSS_BURSTS_MISFIT] += books->bursts_misfit;
    return losses;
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
    json_t *line = json_pack("{sI sI sI sb ss so}", "spill", (json_int_t)burst->burst, "first_event",
                             (json_int_t)(burst->first_event & MEP_EVENT_MASK), "last_event",
                             (json_int_t)(burst->last_event & MEP_EVENT_MASK), "saw_end_of_burst",
                             burst->saw_end, "settings_hash", hash, "lines", count_lines(level1, burst));
    json_object_update_new(line, books_json(&burst->books, &level1->sources));
    books_add(&level1->books, &burst->books, 1);
    level1->trigger.spills++;
    level1->outside.count[LOSS_BURSTS_CUT] += burst->is_cut_by_run;
    if (level1->store && level1->trigger.crew)
        store_checkpoint(level1->store, losses_of(level1, &level1->books));
    if (level1->trigger.config.spill_lines)
        print_json_line(level1->trigger.config.spill_lines, line);
    else
        json_decref(line);
}

/* False if nothing was waiting. */
static bool collect(struct level1 *level1)
{
    const struct farm_batch *batch = farm_collect(level1->farm);
    if (batch && level1->store)
        store_batch(level1, batch);
    if (batch && level1->csv.file)
        fwrite(batch->text, 1, batch->text_bytes, level1->csv.file);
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

static int open_files(struct level1 *level1)
{
    const struct trigger_config *config = &level1->trigger.config;
    if (config->events_path && output_is_stdout(config->events_path))
        return FAIL(EUSAGE, "accepted events go to a file: name one, as in -o accepted.mep");
    int status = config->events_path ? store_open(&level1->store, config->events_path) : 0;
    if (status || !config->tracks_path)
        return status;
    /* Only now can two spellings of a new name be seen to be one file. */
    if (config->events_path && is_same_file(config->tracks_path, config->events_path))
        return FAIL(EUSAGE, "%s is named twice, and would be overwritten", config->tracks_path);
    if (!(status = output_open(&level1->csv, config->tracks_path)))
        candidates_csv_header(level1->csv.file);
    return status;
}

static int open_level(struct trigger *trigger)
{
    struct level1 *level1 = (struct level1 *)trigger;
    trigger->sources = &level1->sources;
    const struct trigger_config *config = &trigger->config;
    if (strcmp(config->settings->trigger.gpus, "0") != 0)
        return FAIL(EUSAGE,
                    "L1 uses the first GPU: leave 'gpus' at 0, and choose one with CUDA_VISIBLE_DEVICES");
    if (!trigger_is_live(trigger))
        trigger->queues = 1;
    if (geometry_check_boards(config->geometry))
        return -ERANGE;
    int status = mep_sources_parse(&level1->sources, config->settings->farm.sources, config->geometry);
    return status ? status : open_files(level1);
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
        .ports = trigger->ports,
        .port_count = config->ports.count,
        .workers = level1->workers,
        .threads_a_worker = is_live ? 1 : config->threads,
        .speed = config->speed,
        .describe = config->tracks_path ? candidates_csv_event : NULL,
        .text_bytes = config->tracks_path ? CANDIDATES_CSV_EVENT_BYTES : 0,
        .make_room = is_live ? NULL : judge_and_collect,
        .context = level1,
    };
    int status = farm_open(&level1->farm, &farm);
    return status || !is_live ? status : farm_monitor_open(&level1->monitor, level1);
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

static bool must_stop(struct trigger *trigger)
{
    const struct level1 *level1 = (struct level1 *)trigger;
    bool has_failed = farm_fault(level1->farm) || (level1->store && store_has_failed(level1->store)) ||
                      (level1->csv.file && ferror(level1->csv.file));
    return has_failed && !farm_in_burst(level1->farm);
}

static int offer_settings(struct trigger *trigger, const struct settings *settings)
{
    return farm_offer_settings(((struct level1 *)trigger)->farm, settings);
}

static struct books present_books(struct trigger *trigger)
{
    struct books books;
    farm_books(((struct level1 *)trigger)->farm, &books);
    return books;
}

static int drain(struct trigger *trigger)
{
    farm_drain(((struct level1 *)trigger)->farm);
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
    summary->effort.store_ns = level1->store_ns;
}

/* Once the run has begun, the file of accepted events is kept, whatever else has failed. If writing it
 * failed, that is the error returned. */
static int close_level(struct trigger *trigger, int status, const struct trigger_summary *summary)
{
    struct level1 *level1 = (struct level1 *)trigger;
    status = output_close(&level1->csv, status);
    if (summary->ran) {
        int stored = store_close(level1->store, losses_of(level1, &summary->books));
        status = stored ? stored : status;
    } else {
        store_discard(level1->store);
        free(level1->lines.line); /* which a summary would have taken over */
    }
    if (!status && farm_fault(level1->farm))
        status = FAIL(EIO, "%s", farm_fault(level1->farm));
    monitor_close(level1->monitor);
    farm_close(level1->farm);
    return status;
}

const struct level_steps level1_steps = {
    .level = LEVEL_L1,
    .bytes = sizeof(struct level1),
    .open = open_level,
    .prepare = prepare,
    .udp_port = udp_port,
    .start = start,
    .receive = receive,
    .tend = tend,
    .must_stop = must_stop,
    .offer_settings = offer_settings,
    .books = present_books,
    .drain = drain,
    .is_drained = is_drained,
    .summarise = summarise,
    .close = close_level,
};
