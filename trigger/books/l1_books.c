#include "trigger/books/l1_books.h"

void mep_books_add(struct mep_books *books, const struct mep_books *other, int sign)
{
    for (size_t i = 0; i < sizeof(*books) / sizeof(counter); i++)
        counter_add((counter *)books + i, sign * counter_read((const counter *)other + i));
}

static uint64_t sum(const counter *counts, size_t count)
{
    uint64_t total = 0;
    while (count--)
        total += counts[count];
    return total;
}

static uint64_t unjudged(const struct mep_books *books)
{
    uint64_t total = 0;
    for (int fate = 0; fate < MEP_FATE_COUNT; fate++)
        total += mep_fate_is_unjudged(fate) ? books->events[fate] : 0;
    return total;
}

bool mep_books_balance(const struct mep_books *books)
{
    uint64_t kept = books->events_in - books->events[MEP_REJECTED] - books->events[MEP_SHED],
             filed = books->events_stored + books->events_unstored;
    return books->packets_in == sum(books->packets, PACKET_FATE_COUNT) &&
           books->fragments_in ==
               books->fragments_built + books->fragments_duplicate + books->fragments_late &&
           books->events_in == sum(books->events, MEP_FATE_COUNT) && (!filed || filed == kept);
}

bool mep_books_show_loss(const struct mep_books *books)
{
    bool lost = unjudged(books) || books->events[MEP_SHED] || books->events_absent || books->bursts_cut ||
                books->events_unstored || books->port_drops;
    for (int fate = 0; fate < PACKET_FATE_COUNT; fate++)
        lost |= packet_fate_is_loss(fate) && books->packets[fate];
    return lost;
}

static void set_count(json_t *object, const char *key, const counter *count)
{
    json_object_set_new(object, key, json_integer(counter_read(count)));
}

json_t *mep_books_json(const struct mep_books *books, const struct mep_sources *sources)
{
    json_t *packets = json_object(), *fragments = json_object(), *events = json_object(),
           *lacking = json_object();
    set_count(packets, "in", &books->packets_in);
    for (int fate = 0; fate < PACKET_FATE_COUNT; fate++)
        if (fate == PACKET_USED || books->packets[fate])
            set_count(packets, packet_fate_name(fate), &books->packets[fate]);
    set_count(fragments, "in", &books->fragments_in);
    set_count(fragments, "built", &books->fragments_built);
    set_count(fragments, "duplicate", &books->fragments_duplicate);
    set_count(fragments, "late", &books->fragments_late);
    set_count(events, "in", &books->events_in);
    for (int fate = 0; fate < MEP_FATE_COUNT; fate++)
        set_count(events, mep_fate_name(fate), &books->events[fate]);
    for (unsigned i = 0; i < sources->count; i++)
        if (books->lacking[i])
            set_count(lacking, mep_sender_name(sources->sender[i]).text, &books->lacking[i]);

    json_t *object = json_pack("{so so so so}", "packets", packets, "fragments", fragments, "events", events,
                               "events_lacking", lacking);
    set_count(object, "fragments_flagged", &books->fragments_flagged);
    set_count(object, "events_absent", &books->events_absent);
    set_count(object, "bursts_cut", &books->bursts_cut);
    set_count(object, "events_stored", &books->events_stored);
    set_count(object, "events_unstored", &books->events_unstored);
    set_count(object, "port_drops", &books->port_drops);
    return object;
}
