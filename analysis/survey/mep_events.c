#include "analysis/survey/mep_events.h"

#include "analysis/survey/tally.h"
#include "trigger/books/table.h"

#include <string.h>

static struct tally counters_in_group(const struct books *books, const char *group)
{
    struct tally tally = {0};
    for (const struct counter_row *row = counter_table[LEVEL_L1]; row->name; row++)
        if (row->key && row->group && !strcmp(row->group, group) &&
            (counter_row_value(row, books) || !row->omits_zero))
            tally_add(&tally, row->key, counter_row_value(row, books));
    assert(tally.names);
    return tally;
}

struct details {
    struct tally packets, fragments; /* by fate, after their total "in" */
    struct tally lacking;            /* events, by the sender whose fragment they lack */
};

static struct details details_of(const struct mep_census *census)
{
    const struct books *books = &census->books;
    struct details details = {.packets = counters_in_group(books, "packets"),
                              .fragments = counters_in_group(books, "fragments")};
    for (unsigned i = 0; i < census->sources.count; i++)
        if (books->lacking[i])
            tally_add(&details.lacking, mep_sender_name(census->sources.sender[i]).text, books->lacking[i]);
    return details;
}

static void details_free(struct details *details)
{
    tally_free(&details->packets);
    tally_free(&details->fragments);
    tally_free(&details->lacking);
}

json_t *mep_events_json(const struct mep_census *census)
{
    const struct books *books = &census->books;
    if (!books->packets_in)
        return NULL;
    struct details details = details_of(census);
    json_t *object = json_pack(
        "{sI sI sI sI sI sI so so so}", "bursts", (json_int_t)census->bursts, "count",
        (json_int_t)books->events_in, "whole", (json_int_t)books->events[MEP_ACCEPTED], "incomplete",
        (json_int_t)books->events[MEP_INCOMPLETE], "mistimed", (json_int_t)books->events[MEP_MISTIMED],
        "absent", (json_int_t)books->events_absent, "lacking", tally_json(&details.lacking), "packets",
        tally_json(&details.packets), "fragments", tally_json(&details.fragments));
    details_free(&details);
    return object;
}

void mep_events_print(const struct mep_census *census)
{
    const struct books *books = &census->books;
    if (!books->packets_in)
        return;
    printf("MEP events   %ju in %ju bursts: %ju whole, %ju incomplete, %ju mistimed; %ju more absent\n",
           books->events_in, census->bursts, books->events[MEP_ACCEPTED], books->events[MEP_INCOMPLETE],
           books->events[MEP_MISTIMED], books->events_absent);
    struct details details = details_of(census);
    tally_print("MEPs", &details.packets, "in");
    tally_print("Fragments", &details.fragments, "in");
    tally_print("Lacking", &details.lacking, "");
    details_free(&details);
}
