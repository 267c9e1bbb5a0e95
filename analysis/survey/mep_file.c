#include "analysis/survey/mep_file.h"

#include "common/base/error.h"
#include "common/base/json.h"

#include <string.h>

enum { BURSTS_LISTED = 8 };

static void count_event(struct mep_file *file, const struct mep_reader *reader)
{
    const struct mep_event *event = &reader->event;
    char burst[32];
    tally_add(&file->fates, mep_fate_name(event->fate), 1);
    for (unsigned lines = event->lines; lines; lines &= lines - 1)
        tally_add(&file->lines, reader->names.line_name[__builtin_ctz(lines)], 1);
    const struct burst_id id = reader->burst.id;
    sprintf(burst + (id.run ? sprintf(burst, "%u:", id.run) : 0), "%u", id.burst);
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

static void add_burst(struct mep_file *file, const struct stored_burst *burst, bool has_ended)
{
    if (!has_ended)
        json_array_append_new(
            file->accounts,
            json_pack("{sI sI so}", "run", (json_int_t)burst->id.run, "burst", (json_int_t)burst->id.burst,
                      "share",
                      json_sprintf("%u/%u", burst->share ? burst->share : burst->shares, burst->shares)));
    else
        json_object_update_new(json_array_get(file->accounts, json_array_size(file->accounts) - 1),
                               json_pack("{sI so so}", "events_in", (json_int_t)burst->events, "start_utc",
                                         json_utc(burst->start_utc_ns), "end_utc",
                                         json_utc(burst->end_utc_ns)));
}

int mep_file_survey(struct mep_file *file, const char *path, struct burst_choice choice)
{
    struct mep_reader *reader;
    int item = mep_reader_open(&reader, path, NULL);
    if (item)
        return item;
    reader->choice = choice;
    file->accounts = json_array();
    file->settings = json_array();
    file->geometries = json_array();
    while ((item = mep_reader_next(reader)) > 0)
        if (item == MEP_ITEM_PACKET)
            mep_census_add(&file->census, reader->packet, reader->length);
        else if (item == MEP_ITEM_EVENT)
            count_event(file, reader);
        else if (item == MEP_ITEM_SETTINGS)
            add_settings(file, reader);
        else
            add_burst(file, &reader->burst, item == MEP_ITEM_BURST_END);
    file->events_cut_off = reader->head.events - MIN(reader->events, reader->head.events);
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
    json_decref(file->accounts);
    json_decref(file->settings);
    json_decref(file->geometries);
}

static json_t *stored_json(const struct mep_file *file)
{
    const struct stored_head *head = &file->head;
    json_t *object =
        json_pack("{so so so sI sO sO si sb ss? sI sI sO}", "fates", tally_json(&file->fates), "lines",
                  tally_json(&file->lines), "bursts", tally_json(&file->bursts), "fragments",
                  (json_int_t)file->fragments, "settings", file->settings, "geometries", file->geometries,
                  "version", head->version, "closed", head->closed, "missing",
                  file->missing[0] ? file->missing : NULL, "events", (json_int_t)file->events,
                  "events_cut_off", (json_int_t)file->events_cut_off, "burst_list", file->accounts);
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
    size_t index;
    json_t *burst;
    json_array_foreach (file->accounts, index, burst) {
        const char *share = json_string_value(json_object_get(burst, "share")),
                   *start = json_string_value(json_object_get(burst, "start_utc"));
        if (index < BURSTS_LISTED || index + 1 == json_array_size(file->accounts))
            printf("%-13srun %lld, burst %lld%s%s%s%s\n",
                   !index                  ? "Bursts"
                   : index > BURSTS_LISTED ? "         ... "
                                           : "",
                   json_integer_value(json_object_get(burst, "run")),
                   json_integer_value(json_object_get(burst, "burst")), start ? ", from " : "",
                   start ? start : "", strcmp(share, "1/1") ? ", only share " : "",
                   strcmp(share, "1/1") ? share : "");
    }
    tally_print("Fates", &file->fates, "");
    tally_print("Lines", &file->lines, "");
    printf("Missing      %s\n", file->missing[0] ? file->missing : "nothing");
}
