#include "trigger/books/table.h"

void books_add_intake(struct books *books, const struct intake_counts *counts)
{
    counter_add(&books->packets_in, counter_read(&counts->packets_in));
    counters_add(books->packets, counts->packets, sizeof(counts->packets), 1);
    counter_add(&books->events_in, counter_read(&counts->events_in));
    counter_add(&books->events_shed, counter_read(&counts->events_shed));
    counter_add(&books->hits_in, counter_read(&counts->hits_in));
}

struct books books_since(const struct books *books, const struct books *earlier)
{
    struct books since = *books;
    books_add(&since, earlier, -1);
    return since;
}

static uint64_t sum(const counter *counts, size_t first, size_t end)
{
    uint64_t total = 0;
    while (first < end)
        total += counts[first++];
    return total;
}

uint64_t books_packets_offered(const struct books *books)
{
    return books->packets_in + books->port_drops + books->port_errors;
}

uint64_t books_events_judged(const struct books *books)
{
    return books->events_judged + sum(books->events, MEP_ACCEPTED, MEP_SAMPLE + 1);
}

uint64_t books_events_unjudged(const struct books *books)
{
    return books->events_incomplete + books->events_too_large + books->events_timed_out +
           books->events_unsound + sum(books->events, MEP_INCOMPLETE, MEP_FAULTED + 1);
}

uint64_t books_events_shed(const struct books *books)
{
    return books->events_shed + books->events_stale + books->events_overflowed + books->events[MEP_SHED];
}

bool books_balance(const struct books *books)
{
    uint64_t decided = books->events_judged + sum(books->events, 0, MEP_INCOMPLETE),
             kept = books->events_in - books->events[MEP_REJECTED] - books->events[MEP_SHED],
             filed = books->events_stored + books->events_unstored + books->events_outside_run;
    return books->packets_in == sum(books->packets, 0, PACKET_FATE_COUNT) &&
           books->fragments_in == books->fragments_built + books->fragments_duplicate +
                                      books->fragments_conflicting + books->fragments_late &&
           books->events_in == decided + books_events_unjudged(books) + books_events_shed(books) &&
           (!filed || filed == kept);
}

bool books_show_loss(const struct books *books)
{
    for (enum level level = LEVEL_L0; level <= LEVEL_L1; level++)
        for (const struct counter_row *row = counter_table[level]; row->name; row++)
            if (row->gravity == COUNTS_LOSS && counter_row_value(row, books))
                return true;
    return false;
}
