#include "trigger/l0/logs.h"

#include "formats/csv/rings_csv.h"

int logs_open_rings(struct trigger *trigger)
{
    int status = output_open(&trigger->rings_csv, trigger->config.rings_path);
    if (!status)
        fputs(RINGS_CSV_HEADER, trigger->rings_csv.file);
    return status;
}

static bool write_rings(struct trigger *trigger)
{
    char text[1 << 16], *end = text;
    for (struct logged_event *entry;
         end + RINGS_CSV_EVENT_BYTES <= text + sizeof(text) && (entry = queue_peek(&trigger->ring_log, NULL));
         queue_pop(&trigger->ring_log))
        end = rings_csv_event(end, entry->event, entry->time_fine, entry->flaw, &entry->rings);
    if (end > text)
        fwrite(text, 1, end - text, trigger->rings_csv.file);
    return end > text;
}

json_t *logs_bit_names(const struct settings *settings)
{
    json_t *names = json_object();
    for (int line = 0; line < MENU_LINES; line++) {
        const char *name = settings->menu.line[MENU_L0][line].name;
        char bit[16];
        snprintf(bit, sizeof(bit), "%d", PRIMITIVE_MENU_SHIFT + line);
        if (name[0])
            json_object_set_new(names, bit, json_string(name));
    }
    return names;
}

static json_t *spill_json(const struct trigger *trigger, const struct spill_report *report)
{
    const struct spill_log *log = &report->log;
    json_t *dead = json_array();
    for (const struct frame_range *range = log->dead; range < log->dead + log->dead_count; range++)
        json_array_append_new(dead, json_pack("[II]", (json_int_t)range->first, (json_int_t)range->last));
    const struct settings *settings = &trigger->settings_by_slot[log->menu_slot];
    char hash[17];
    snprintf(hash, sizeof(hash), "%016jx", (uintmax_t)settings_hash(settings, trigger->config.geometry));
    json_t *line = json_pack(
        "{si sI sI sb so ss so}", "spill", (uint16_t)log->spill, "first_frame", (json_int_t)log->first_frame,
        "last_frame", (json_int_t)(uint32_t)(log->end_frame - 1), "saw_end_of_burst", log->saw_end,
        "dead_frames", dead, "settings_hash", hash, "bit_names", logs_bit_names(settings));
    struct books books = books_since(&report->books, &trigger->books);
    json_object_update_new(line, books_json(&books));
    return line;
}

bool logs_write_spills(struct trigger *trigger)
{
    uint64_t spills_before = trigger->spills;
    for (struct spill_report report; datapath_next_spill(trigger->datapath, &report); trigger->spills++) {
        if (trigger->config.spill_lines)
            command_write_json(trigger->config.spill_lines, spill_json(trigger, &report));
        trigger->books = report.books;
    }
    return trigger->spills != spills_before;
}

bool logs_write(struct trigger *trigger)
{
    bool wrote = write_rings(trigger);
    return logs_write_spills(trigger) || wrote;
}
