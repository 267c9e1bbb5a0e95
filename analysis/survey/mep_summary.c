/* What `inspect` says of a file of MEPs, and of the events that MEPs make. */
#include "analysis/survey/summary.h"
#include "common/base/error.h"
#include "common/base/json.h"
#include "formats/accepted/reader.h"
#include "trigger/books/table.h"

#include <string.h>

static void add_count(json_t *object, const char *key, json_int_t count)
{
    json_object_set_new(object, key, json_integer(count_at(object, key) + count));
}

json_t *summary_mep_events_json(const struct mep_census *census)
{
    json_t *books = books_json(&census->books, &census->sources), *events = json_object_get(books, "events");
    json_t *object = json_pack(
        "{sI sO sO sO sO sI sO sO sO}", "bursts", (json_int_t)census->bursts, "count",
        json_object_get(events, "in"), "whole", json_object_get(events, "accepted"), "incomplete",
        json_object_get(events, "incomplete"), "mistimed", json_object_get(events, "mistimed"), "absent",
        (json_int_t)census->books.events_absent, "lacking", json_object_get(books, "events_lacking"),
        "packets", json_object_get(books, "packets"), "fragments", json_object_get(books, "fragments"));
    json_decref(books);
    return object;
}

static void count_event(json_t *stored, const struct mep_reader *reader)
{
    const struct mep_event *event = &reader->event;
    char key[16];
    add_count(json_object_get(stored, "fates"), mep_fate_name(event->fate), 1);
    for (unsigned lines = event->lines; lines; lines &= lines - 1)
        add_count(json_object_get(stored, "lines"), reader->names.line_name[__builtin_ctz(lines)], 1);
    snprintf(key, sizeof(key), "%u", event->burst);
    add_count(json_object_get(stored, "bursts"), key, 1);
    add_count(stored, "fragments", event->fragment_count);
}

static void add_settings(json_t *stored, const struct mep_reader *reader)
{
    const struct mep_fragment *record = reader->mep.fragment;
    json_t *text = json_stringn((const char *)record->payload + sizeof(reader->names),
                                record->length - sizeof(reader->names));
    json_array_append_new(json_object_get(stored, "settings"), text ? text : json_null()); /* if not UTF-8 */
}

static void add_head(json_t *stored, const struct mep_reader *reader)
{
    const struct stored_head *head = &reader->head;
    char shortfall[MEP_SHORTFALL_BYTES];
    mep_reader_shortfall(reader, shortfall);
    json_object_update_new(stored, json_pack("{si sb ss?}", "version", head->version, "closed", head->closed,
                                             "missing", shortfall[0] ? shortfall : NULL));
    add_count(stored, "events", reader->events);
    add_count(stored, "events_cut_off", head->events - MIN(reader->events, head->events));
    add_count(stored, "events_unstored", head->events_unstored);
    add_count(stored, "events_shed", head->events_shed);
    add_count(stored, "events_absent", head->events_absent);
    add_count(stored, "bursts_cut", head->bursts_cut);
}

int summary_mep_file_json(json_t **summary, const char *path, struct mep_census *census)
{
    struct mep_reader *reader;
    int item = mep_reader_open(&reader, path, NULL);
    if (item)
        return item;
    json_t *stored =
        json_pack("{s{} s{} s{} si s[]}", "fates", "lines", "bursts", "fragments", 0, "settings");
    while ((item = mep_reader_next(reader)) > 0)
        if (item == MEP_ITEM_PACKET)
            mep_census_add(census, reader->packet, reader->length);
        else if (item == MEP_ITEM_EVENT)
            count_event(stored, reader);
        else
            add_settings(stored, reader);
    mep_census_finish(census);
    add_head(stored, reader);
    if (!item && !reader->packets)
        item = FAIL(ENODATA, "%s is empty", path);
    if (!item)
        *summary = json_pack("{sI sO* so*}", "packets", (json_int_t)reader->packets, "stored",
                             reader->head.version ? stored : NULL, "mep_events",
                             census->books.packets_in ? summary_mep_events_json(census) : NULL);
    json_decref(stored);
    mep_reader_close(reader);
    return item;
}

/* Leaves out the members that are 0 or named `except`; and the whole line, if that is all of them. */
static void print_counts(const char *label, json_t *counts, const char *except)
{
    enum { SHOWN = 12 };
    const char *key;
    json_t *count;
    size_t listed = 0;
    json_object_foreach (counts, key, count)
        if (json_integer_value(count) && strcmp(key, except) != 0 && listed++ < SHOWN)
            printf(listed > 1 ? "%.0s, %s %lld" : "%-13s%s %lld", label, key, json_integer_value(count));
    if (listed)
        printf(listed > SHOWN ? ", and %zu more\n" : "\n", listed - SHOWN);
}

void summary_print_mep_events(const json_t *events)
{
    if (!events)
        return;
    printf("%-13s%lld in %lld bursts: %lld whole, %lld incomplete, %lld mistimed; %lld more absent\n",
           "MEP events", count_at(events, "count"), count_at(events, "bursts"), count_at(events, "whole"),
           count_at(events, "incomplete"), count_at(events, "mistimed"), count_at(events, "absent"));
    print_counts("MEPs", json_object_get(events, "packets"), "in");
    print_counts("Fragments", json_object_get(events, "fragments"), "in");
    print_counts("Lacking", json_object_get(events, "lacking"), "");
}

void summary_print_mep_file(const json_t *summary)
{
    const json_t *stored = json_object_get(summary, "stored");
    printf("%-13s%lld\n", "Packets", count_at(summary, "packets"));
    summary_print_mep_events(json_object_get(summary, "mep_events"));
    if (!stored)
        return;
    printf("%-13s%lld events with %lld fragments, from %zu bursts, in format %lld\n", "Stored",
           count_at(stored, "events"), count_at(stored, "fragments"),
           json_object_size(json_object_get(stored, "bursts")), count_at(stored, "version"));
    print_counts("Fates", json_object_get(stored, "fates"), "");
    print_counts("Lines", json_object_get(stored, "lines"), "");
    printf("%-13s%s\n", "Missing", text_at(stored, "missing") ? text_at(stored, "missing") : "nothing");
}
