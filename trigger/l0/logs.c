#include "trigger/l0/logs.h"

#include "common/base/json.h"
#include "formats/csv/rings_csv.h"

int logs_open_rings(struct level0 *level0)
{
    level0->rings_csv = (struct burst_csv){.file.pattern = level0->trigger.config.rings_path,
                                           .columns = RINGS_CSV_COLUMNS,
                                           .is_live = trigger_is_live(&level0->trigger)};
    return burst_csv_open(&level0->rings_csv, level0->trigger.runs);
}

/* The present spill's next; or NULL. */
static const struct logged_event *next_event(struct level0 *level0)
{
    const struct logged_event *event = queue_peek(&level0->event_log, NULL);
    return event && event->spill == level0->trigger.spills ? event : NULL;
}

static bool pass_events_on(struct level0 *level0)
{
    const struct trigger_config *config = &level0->trigger.config;
    for (const struct logged_event *event; (event = next_event(level0)); queue_pop(&level0->event_log))
        config->take_event(config->context, event);
    return false; /* offline, so no more can have come */
}

static bool write_rings(struct level0 *level0)
{
    char text[2 * RINGS_CSV_EVENT_BYTES], *end = text;
    for (const struct logged_event *entry;
         end + RINGS_CSV_EVENT_BYTES <= text + sizeof(text) && (entry = next_event(level0));
         queue_pop(&level0->event_log))
        end = rings_csv_event(end, entry->event - level0->events_before_file, entry->time_fine, entry->flaw,
                              &entry->rings);
    burst_csv_write(&level0->rings_csv, level0->trigger.runs, text, end - text);
    return end > text;
}

static json_t *ranges_json(const struct frame_ranges *ranges)
{
    json_t *array = json_array();
    for (const struct frame_range *range = ranges->range; range < ranges->range + ranges->count; range++)
        json_array_append_new(array, json_pack("[II]", (json_int_t)range->first, (json_int_t)range->last));
    return array;
}

static json_t *spill_json(const struct level0 *level0, const struct spill_report *report)
{
    const struct spill_log *log = &report->log;
    const struct settings *settings = &level0->settings_by_slot[log->menu_slot];
    struct menu_names names = menu_names_of(&settings->menu, MENU_L0);
    char hash[17];
    snprintf(hash, sizeof(hash), "%016jx",
             (uintmax_t)settings_hash(settings, level0->trigger.config.geometry));
    json_t *line =
        json_pack("{si sI sI sb so so ss so}", "spill", log->spill, "first_frame",
                  (json_int_t)log->first_frame, "last_frame", (json_int_t)(uint32_t)(log->end_frame - 1),
                  "saw_end_of_burst", log->saw_end, "dead_frames", ranges_json(&log->dead), "suspect_frames",
                  ranges_json(&log->suspect), "settings_hash", hash, "bit_names", summary_bit_names(&names));
    struct books books = books_since(&report->books, &level0->books);
    json_object_update_new(line, books_json(&books, NULL));
    return line;
}

static void begin_spill(struct level0 *level0)
{
    struct trigger *trigger = &level0->trigger;
    if (!level0->rings_csv.output.file)
        level0->events_before_file = level0->events_before_spill;
    if (!trigger->failure)
        trigger_note_failure(trigger, burst_csv_begin_spill(&level0->rings_csv, trigger->runs));

    const struct settings *latest = level0_settings(level0); /* first, as the spill may end meanwhile */
    const struct spill_report *ended = datapath_ended_spill(level0->datapath);
    recording_begin_spill(level0->recording, trigger->runs, trigger->spills,
                          ended ? &level0->settings_by_slot[ended->log.menu_slot] : latest,
                          trigger->config.geometry);
}

static void settle_files(struct level0 *level0, uint64_t spills_ended, uint64_t events_unlogged)
{
    struct trigger *trigger = &level0->trigger;
    int status = !events_unlogged ? 0
                                  : FAIL(ENOBUFS,
                                         "%s could not be written as fast as the events came, and would lack "
                                         "%ju of them: lower --speed",
                                         level0->rings_csv.file.name.text, (uintmax_t)events_unlogged);
    trigger_note_failure(trigger, burst_csv_settle(&level0->rings_csv, trigger->runs, status));
    recording_settle(level0->recording, trigger->runs, spills_ended);
}

/* The line comes last, so that the files which it names are in place by then. */
static void end_spill(struct level0 *level0)
{
    struct spill_report report = datapath_take_spill(level0->datapath);
    settle_files(level0, level0->trigger.spills + 1, report.events_unlogged);
    json_t *line = level0->trigger.config.spill_lines ? spill_json(level0, &report) : NULL;
    trigger_end_spill(&level0->trigger, line, report.log.began_ns, report.log.ended_ns);
    level0->books = report.books;
    level0->events_before_spill = report.events;
}

bool logs_write(struct level0 *level0)
{
    struct trigger *trigger = &level0->trigger;
    const int64_t now_ns = level0->recording ? clock_ns() : 0;
    if (!trigger->runs->in_spill)
        settle_files(level0, trigger->spills, 0);
    if (trigger_begin_spill(trigger))
        begin_spill(level0);
    bool has_ended = datapath_ended_spill(level0->datapath); /* first, as its events come before it */
    if (!has_ended)
        recording_tend(level0->recording, trigger->runs, now_ns);
    if (!trigger->runs->in_spill)
        return false;
    bool wrote = trigger->config.take_event ? pass_events_on(level0) : write_rings(level0);
    if (has_ended && !wrote)
        end_spill(level0);
    return has_ended || wrote;
}
