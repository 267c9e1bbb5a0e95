#include "trigger/l0/logs.h"

#include "common/base/json.h"
#include "formats/csv/rings_csv.h"

int logs_open_rings(struct level0 *level0)
{
    int status = output_open(&level0->rings_csv, level0->trigger.config.rings_path);
    if (!status)
        fputs(RINGS_CSV_HEADER, level0->rings_csv.file);
    return status;
}

static bool pass_events_on(struct level0 *level0)
{
    const struct trigger_config *config = &level0->trigger.config;
    for (const struct logged_event *event; (event = queue_peek(&level0->event_log, NULL));
         queue_pop(&level0->event_log))
        config->take_event(config->context, event);
    return false; /* offline, so no more can have come */
}

static bool write_rings(struct level0 *level0)
{
    char text[1 << 16], *end = text;
    for (struct logged_event *entry;
         end + RINGS_CSV_EVENT_BYTES <= text + sizeof(text) && (entry = queue_peek(&level0->event_log, NULL));
         queue_pop(&level0->event_log))
        end = rings_csv_event(end, entry->event, entry->time_fine, entry->flaw, &entry->rings);
    if (end > text)
        fwrite(text, 1, end - text, level0->rings_csv.file);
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

bool logs_write_spills(struct level0 *level0)
{
    uint64_t spills_before = level0->trigger.spills;
    for (struct spill_report report; datapath_next_spill(level0->datapath, &report);
         level0->trigger.spills++) {
        if (level0->trigger.config.spill_lines)
            print_json_line(level0->trigger.config.spill_lines, spill_json(level0, &report));
        level0->books = report.books;
    }
    return level0->trigger.spills != spills_before;
}

bool logs_write(struct level0 *level0)
{
    bool wrote = level0->trigger.config.take_event ? pass_events_on(level0) : write_rings(level0);
    return logs_write_spills(level0) || wrote;
}
