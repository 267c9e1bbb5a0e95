#include "trigger/l0/summary.h"
#include "common/base/json.h"
#include "trigger/books/losses.h"
#include "trigger/l1/level1.h"

#include <string.h>

enum { LACKING_SHOWN = 8 };

static void print_lacking(FILE *file, json_t *lacking)
{
    const char *name;
    json_t *count;
    size_t shown = 0;
    char what[64];
    json_object_foreach (lacking, name, count) {
        snprintf(what, sizeof(what), "events lacked the fragment of %s", name);
        summary_print_cause(file, shown++ < LACKING_SHOWN ? json_integer_value(count) : 0, what);
    }
    summary_print_cause(file, MAX(shown, LACKING_SHOWN) - LACKING_SHOWN,
                        "more boards were lacking: see --json, and whether --sources names the right ones");
}

static void print_causes(FILE *file, const json_t *books)
{
    const json_t *fragments = json_object_get(books, "fragments");
    char what[128];
    for (int fate = 0; fate < PACKET_FATE_COUNT; fate++) {
        struct loss loss = loss_of_packets(fate, 0);
        snprintf(what, sizeof(what), "%s%s", loss.what,
                 fate == PACKET_UNKNOWN_BOARD ? " (see --sources)" : "");
        summary_print_cause(
            file, count_at(fate == PACKET_USED ? books : json_object_get(books, "packets"), loss.reason),
            what);
    }
    summary_print_cause(file, count_at(fragments, "duplicate"), "fragments came again");
    summary_print_cause(file, count_at(fragments, "late"), "fragments came after their event had left");
    summary_print_cause(file, count_at(books, "fragments_flagged"),
                        "fragments had a board's error flag, and were used");
    for (int fate = 0; fate < MEP_FATE_COUNT; fate++) {
        snprintf(what, sizeof(what), "events were kept unjudged: %s", mep_fate_name(fate));
        if (mep_fate_is_unjudged(fate))
            summary_print_cause(file, count_at(json_object_get(books, "events"), mep_fate_name(fate)), what);
    }
    print_lacking(file, json_object_get(books, "events_lacking"));
    summary_print_cause(file, count_at(books, "events_absent"), "events were skipped by every board");
    summary_print_cause(file, count_at(books, "bursts_cut"), "bursts lacked their start or their end");
    summary_print_cause(file, count_at(books, "events_unstored"), "events could not be written");
}

static void print_books(FILE *file, const json_t *books)
{
    const json_t *packets = json_object_get(books, "packets"), *events = json_object_get(books, "events");
    json_int_t in = count_at(packets, "in") + count_at(books, "port_drops"), used = count_at(packets, "used"),
               unjudged = 0;
    for (int fate = 0; fate < MEP_FATE_COUNT; fate++)
        unjudged += mep_fate_is_unjudged(fate) ? count_at(events, mep_fate_name(fate)) : 0;
    if (in)
        fprintf(file, "Packets   %s in = %s used + %s not\n", summary_count(in), summary_count(used),
                summary_count(in - used));
    fprintf(file, "Events    %s in = %s accepted + %s passed on + %s rejected + %s unjudged + %s shed\n",
            summary_count(count_at(events, "in")), summary_count(count_at(events, "accepted")),
            summary_count(count_at(events, "sample") + count_at(events, "l0_unjudged") +
                          count_at(events, "special")),
            summary_count(count_at(events, "rejected")), summary_count(unjudged),
            summary_count(count_at(events, "shed")));
}

void level1_print(FILE *file, const json_t *summary)
{
    const json_t *books = json_object_get(summary, "books");
    fprintf(file, "Levels    L1 on the %s, L2 on the CPU; spills: %lld\n",
            strcmp(text_at(summary, "backend"), "cuda") ? "CPU" : "GPU", count_at(summary, "spills"));
    summary_print_threads(file, json_object_get(summary, "threads"));
    print_books(file, books);
    const char *name, *label = "Lines";
    json_t *count;
    json_object_foreach (json_object_get(summary, "lines"), name, count) {
        fprintf(file, "%-9s %s %s\n", label, summary_count(json_integer_value(count)), name);
        label = "";
    }
    if (count_at(books, "events_stored"))
        fprintf(file, "Stored    %s events\n", summary_count(count_at(books, "events_stored")));
    fprintf(file, "Result    %s\n",
            json_is_true(json_object_get(summary, "nothing_lost")) ? "nothing lost"
                                                                   : "DATA WAS LOST OR LEFT UNJUDGED");
    print_causes(file, books);
}

void level1_report(json_t *summary, bool as_json)
{
    if (summary && as_json)
        command_print_json(json_incref(summary));
    else if (summary)
        level1_print(stderr, summary);
    json_decref(summary);
}
