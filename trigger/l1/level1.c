#include "trigger/l1/level1.h"

#include "common/base/clock.h"
#include "common/base/json.h"
#include "formats/accepted/reader.h"
#include "rt-config/thread.h"
#include "trigger/l1/candidates_csv.h"

#include <string.h>

enum { NAP_NS = 1000000 };

static void store_batch(struct level1 *level1, const struct farm_batch *batch)
{
    struct mep_books *books = farm_own_books(level1->farm);
    int64_t start_ns = clock_thread_ns();
    if (batch->settings != level1->stored_settings)
        store_settings(level1->store, level1->stored_settings = batch->settings);
    for (const struct mep_event *event = batch->events; event < batch->events + batch->count; event++)
        if (event->fate != MEP_REJECTED)
            counter_add(store_event(level1->store, event) ? &books->events_stored : &books->events_unstored,
                        1);
    level1->store_ns += clock_thread_ns() - start_ns;
}

/* A new object. It adds to the run's figures too. */
static json_t *count_lines(struct level1 *level1, const struct farm_burst *burst)
{
    json_t *lines = json_object();
    for (int line = 0; line < MENU_LINES; line++) {
        const char *name = burst->settings->menu.line[MENU_L2][line].name;
        json_int_t count = burst->books.lines[line];
        if (!name[0])
            continue;
        json_object_set_new(lines, name, json_integer(count));
        json_object_set_new(level1->lines, name, json_integer(count_at(level1->lines, name) + count));
    }
    return lines;
}

/* The line comes last, so that it vouches for the file. */
static void end_spill(struct level1 *level1, const struct farm_burst *burst)
{
    char hash[17];
    snprintf(hash, sizeof(hash), "%016jx",
             (uintmax_t)settings_hash(burst->settings, level1->config.geometry));
    json_t *line = json_pack("{sI sI sI sb ss so}", "spill", (json_int_t)burst->burst, "first_event",
                             (json_int_t)(burst->first_event & MEP_EVENT_MASK), "last_event",
                             (json_int_t)(burst->last_event & MEP_EVENT_MASK), "saw_end_of_burst",
                             burst->saw_end, "settings_hash", hash, "lines", count_lines(level1, burst));
    json_object_update_new(line, mep_books_json(&burst->books, &level1->sources));
    mep_books_add(&level1->books, &burst->books, 1);
    level1->spills++;
    if (level1->store && level1->crew)
        store_checkpoint(level1->store, &level1->books);
    if (level1->config.spill_lines)
        command_write_json(level1->config.spill_lines, line);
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

static int plan_cores(const struct level1_config *config, struct rt_plan *plan, unsigned *workers)
{
    const char *near[VALUE_LIST_MAX + 1] = {0};
    for (size_t i = 0, count = 0; i < config->ports.count; i++)
        if (port_name_is_pci(config->ports.item[i]))
            near[count++] = config->ports.item[i];
    int queues = 1 << config->settings->network.queues_log2, asked = config->settings->farm.farm_workers,
        spare = (int)usable_cores() - 1 - (int)config->cores_for_others - queues;
    int wanted = config->settings->host.cores[0] ? RT_TASKS_MAX : MIN(queues + MAX(spare, 1), RT_TASKS_MAX);
    int status = rt_plan(plan, &config->settings->host, asked ? queues + asked : wanted, near);
    *workers = asked ? asked : MAX((int)plan->core_count - queues, 1);
    return status;
}

static int start_threads(struct level1 *level1, const struct rt_plan *plan, unsigned workers)
{
    const struct level1_config *config = &level1->config;
    struct network_settings network = config->settings->network;
    network.udp_port = config->settings->farm.mep_port; /* by which a NIC steers */
    int status = farm_monitor_open(&level1->monitor, level1);
    if (status || (status = ports_open(level1->ports, &config->ports, &network, PORT_TRIGGER)))
        return status;
    struct rt_task tasks[RT_TASKS_MAX];
    size_t count = 0;
    for (unsigned queue = 0; queue < farm_queues(level1->farm); queue++)
        tasks[count++] = farm_receiver(level1->farm, queue);
    for (unsigned worker = 0; worker < workers; worker++)
        tasks[count++] = farm_worker(level1->farm, worker);
    return rt_start(&level1->crew, plan, tasks, count);
}

int level1_check_csv_path(const char *path)
{
    return mep_is_file(path)
               ? FAIL(EUSAGE, "%s is no place for a CSV: events go there with --level l1 -o", path)
               : 0;
}

static int open_files(struct level1 *level1)
{
    const struct level1_config *config = &level1->config;
    if (config->events_path && output_is_stdout(config->events_path))
        return FAIL(EUSAGE, "accepted events go to a file: name one, as in -o accepted.mep");
    int status = config->events_path ? store_open(&level1->store, config->events_path) : 0;
    if (status || !config->csv_path)
        return status;
    /* Only now can two spellings of a new name be seen to be one file. */
    if (config->events_path && command_same_file(config->csv_path, config->events_path))
        return FAIL(EUSAGE, "%s is named twice, and would be overwritten", config->csv_path);
    if (!(status = output_open(&level1->csv, config->csv_path)))
        candidates_csv_header(level1->csv.file);
    return status;
}

int level1_start(struct level1 *level1, const struct level1_config *config)
{
    memset(level1, 0, sizeof(*level1));
    level1->config = *config;
    level1->lines = json_object();
    if (strcmp(config->settings->trigger.gpus, "0") != 0)
        return FAIL(EUSAGE,
                    "L1 uses the first GPU: leave 'gpus' at 0, and choose one with CUDA_VISIBLE_DEVICES");
    bool is_live = config->ports.count;
    struct farm_config farm = {
        .settings = config->settings,
        .geometry = config->geometry,
        .sources = &level1->sources,
        .ports = level1->ports,
        .port_count = config->ports.count,
        .workers = 1,
        .threads_a_worker = is_live ? 1 : config->threads,
        .speed = config->speed,
        .describe = config->csv_path ? candidates_csv_event : NULL,
        .text_bytes = config->csv_path ? CANDIDATES_CSV_EVENT_BYTES : 0,
        .make_room = is_live ? NULL : judge_and_collect,
        .context = level1,
    };
    struct rt_plan plan;
    int status = mep_sources_parse(&level1->sources, config->settings->farm.sources, config->geometry);
    if (status || (status = open_files(level1)) ||
        (is_live && (status = plan_cores(config, &plan, &farm.workers))) ||
        (status = farm_open(&level1->farm, &farm)))
        return status;
    return is_live ? start_threads(level1, &plan, farm.workers) : 0;
}

bool level1_supervise(struct level1 *level1)
{
    farm_monitor_update(level1->monitor, level1);
    if (!collect(level1))
        clock_sleep_ns(NAP_NS);
    bool has_failed = farm_fault(level1->farm) || (level1->store && store_has_failed(level1->store)) ||
                      (level1->csv.file && ferror(level1->csv.file));
    return !has_failed || farm_in_burst(level1->farm);
}

static json_t *drain(struct level1 *level1)
{
    const struct level1_config *config = &level1->config;
    farm_drain(level1->farm);
    while (!farm_is_drained(level1->farm))
        level1_supervise(level1);
    json_t *threads = level1->crew ? rt_stop(level1->crew) : json_array();
    farm_books(level1->farm, &level1->books);
    level1->effort = farm_effort(level1->farm);
    return json_pack("{ss ss sf si so sI sO so sb}", "level", "l1", "backend",
                     value_choice_name(BACKEND_NAMES, farm_backend(level1->farm)), "speed",
                     config->speed ? config->speed : 1, "queues", farm_queues(level1->farm), "threads",
                     threads, "spills", (json_int_t)level1->spills, "lines", level1->lines, "books",
                     mep_books_json(&level1->books, &level1->sources), "nothing_lost",
                     !mep_books_show_loss(&level1->books));
}

/* Events that were stored stay, whatever else has failed. Their file's failure is the one to tell. */
static int close_files(struct level1 *level1, int status, bool ran)
{
    status = output_close(&level1->csv, status);
    if (!ran) {
        store_discard(level1->store);
        return status;
    }
    int stored = store_close(level1->store, &level1->books);
    return stored ? stored : status;
}

int level1_stop(struct level1 *level1, int status, json_t **summary)
{
    bool ran = level1->crew || (!status && !level1->config.ports.count);
    *summary = ran ? drain(level1) : NULL;
    status = close_files(level1, status, ran);
    if (!status && farm_fault(level1->farm))
        status = FAIL(EIO, "%s", farm_fault(level1->farm));
    if (!status && !mep_books_balance(&level1->books))
        status = FAIL(EPROTO, "the books do not balance, which is a fault in warptrig");
    farm_monitor_close(level1->monitor);
    ports_close(level1->ports, level1->config.ports.count);
    farm_close(level1->farm);
    json_decref(level1->lines);
    return status;
}
