#include "analysis/survey/mep_file.h"

#include "common/base/error.h"

#include <string.h>

static void count_event(struct mep_file *file, const struct mep_reader *reader)
{
    const struct mep_event *event = &reader->event;
    char burst[16];
    tally_add(&file->fates, mep_fate_name(event->fate), 1);
    for (unsigned lines = event->lines; lines; lines &= lines - 1)
        tally_add(&file->lines, reader->names.line_name[__builtin_ctz(lines)], 1);
    snprintf(burst, sizeof(burst), "%u", event->burst);
    tally_add(&file->bursts, burst, 1);
    file->events++;
    file->unjudged += mep_fate_is_unjudged(event->fate);
    file->incomplete += event->fate == MEP_INCOMPLETE;
    file->fragments += event->fragment_count;
}

static void add_settings(struct mep_file *file, const struct mep_reader *reader)
{
    json_t *text = json_string(reader->settings.text), *geometry = json_string(reader->geometry.text);
    json_array_append_new(file->settings, text ? text : json_null()); /* null if it is not UTF-8 */
    size_t count = json_array_size(file->geometries);
    if (geometry && !(count && json_equal(geometry, json_array_get(file->geometries, count - 1))))
        json_array_append(file->geometries, geometry);
    json_decref(geometry);
}

int mep_file_survey(struct mep_file *file, const char *path)
{
    struct mep_reader *reader;
    int item = mep_reader_open(&reader, path, NULL);
    if (item)
        return item;
    file->settings = json_array();
    file->geometries = json_array();
    while ((item = mep_reader_next(reader)) > 0)
        if (item == MEP_ITEM_PACKET)
            mep_census_add(&file->census, reader->packet, reader->length);
        else if (item == MEP_ITEM_EVENT)
            count_event(file, reader);
        else
            add_settings(file, reader);
    mep_census_finish(&file->census);
    file->packets = reader->packets;
    file->head = reader->head;
    mep_reader_shortfall(reader, file->missing);
    size_t said = strlen(file->missing);
    if (file->incomplete)
        snprintf(file->missing + said, sizeof(file->missing) - said, "%s%ju events lack a board's fragment",
                 said ? "; " : "", file->incomplete);
    mep_reader_close(reader);
    return item || file->packets ? item : FAIL(ENODATA, "%s is empty", path);
}

void mep_file_free(struct mep_file *file)
{
    tally_free(&file->fates);
    tally_free(&file->lines);
    tally_free(&file->bursts);
    json_decref(file->settings);
    json_decref(file->geometries);
}

static json_t *stored_json(const struct mep_file *file)
{
    const struct stored_head *head = &file->head;
    json_t *object =
        json_pack("{so so so sI sO sO si sb ss? sI sI}", "fates", tally_json(&file->fates), "lines",
                  tally_json(&file->lines), "bursts", tally_json(&file->bursts), "fragments",
                  (json_int_t)file->fragments, "settings", file->settings, "geometries", file->geometries,
                  "version", head->version, "closed", head->closed, "missing",
                  file->missing[0] ? file->missing : NULL, "events", (json_int_t)file->events,
                  "events_cut_off", (json_int_t)(head->events - MIN(file->events, head->events)));
#define ADD_LOSS(loss, name, what) json_object_set_new(object, name, json_integer(head->lost.count[loss]));
    STORED_LOSSES(ADD_LOSS)
    return object;
}

json_t *mep_file_json(const struct mep_file *file)
{
    return json_pack("{sI so* so*}", "packets", (json_int_t)file->packets, "stored",
                     file->head.version ? stored_json(file) : NULL, "mep_events",
                     mep_events_json(&file->census));
}

void mep_file_print(const struct mep_file *file)
{
    printf("Packets      %ju\n", file->packets);
    mep_events_print(&file->census);
    if (!file->head.version)
        return;
    printf("Stored       %ju events with %ju fragments, from %zu bursts, in format %u\n", file->events,
           file->fragments, file->bursts.names, file->head.version);
    tally_print("Fates", &file->fates, "");
    tally_print("Lines", &file->lines, "");
    printf("Missing      %s\n", file->missing[0] ? file->missing : "nothing");
}
