#include "trigger/books/l0_books.h"

#include <stdio.h>

void books_add_intake(struct books *books, const struct intake_counts *counts)
{
    books->packets_in += counter_read(&counts->packets_in);
    for (int fate = 0; fate < PACKET_FATE_COUNT; fate++)
        books->packets[fate] += counter_read(&counts->packets[fate]);
    books->events_in += counter_read(&counts->events_in);
    books->events_shed += counter_read(&counts->events_shed);
    books->hits_in += counter_read(&counts->hits_in);
}

void books_add_answers(struct books *books, const struct answer_counts *counts)
{
#define ADD(name) books->name += counter_read(&counts->name);
    ANSWER_COUNTERS(ADD)
    for (int board = 0; board < BOARDS_MAX; board++)
        ADD(frames_lacking[board])
    for (int line = 0; line < MENU_LINES; line++)
        ADD(events_by_line[line])
}

struct books books_since(const struct books *books, const struct books *earlier)
{
    union {
        struct books books;
        uint64_t count[sizeof(struct books) / sizeof(uint64_t)];
    } since = {*books}, before = {*earlier};
    for (size_t i = 0; i < COUNT_OF(since.count); i++)
        since.count[i] -= before.count[i];
    return since.books;
}

uint64_t books_events_unjudged(const struct books *books)
{
    return books->events_incomplete + books->events_too_large + books->events_timed_out;
}

uint64_t books_events_shed(const struct books *books)
{
    return books->events_shed + books->events_stale + books->events_overflowed;
}

uint64_t books_packets_unused(const struct books *books)
{
    uint64_t packets = books->port_drops;
    for (int fate = 0; fate < PACKET_FATE_COUNT; fate++)
        packets += fate == PACKET_USED ? 0 : books->packets[fate];
    return packets;
}

bool books_balance(const struct books *books)
{
    return books->packets[PACKET_USED] + books_packets_unused(books) ==
               books->packets_in + books->port_drops &&
           books->events_judged + books_events_unjudged(books) + books_events_shed(books) == books->events_in;
}

bool books_show_loss(const struct books *books)
{
    for (int fate = 0; fate < PACKET_FATE_COUNT; fate++)
        if (books->packets[fate] && packet_fate_is_loss(fate))
            return true;
    return books->port_drops || books->frames_incomplete || books->frames_missing || books->frames_skipped ||
           books->mtps_unsent || books_events_shed(books) || books_events_unjudged(books);
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer(count));
}

/* Those that are not 0, under their numbers. */
static json_t *numbered(const uint64_t *counts, int length, int first_number)
{
    json_t *object = json_object();
    for (int i = 0; i < length; i++) {
        char key[16];
        snprintf(key, sizeof(key), "%d", first_number + i);
        if (counts[i])
            set_count(object, key, counts[i]);
    }
    return object;
}

json_t *books_json(const struct books *books)
{
    json_t *object = json_object(), *packets = json_object();
    set_count(packets, "in", books->packets_in + books->port_drops);
    set_count(packets, "port_drops", books->port_drops);
    for (int fate = 0; fate < PACKET_FATE_COUNT; fate++)
        set_count(packets, packet_fate_name(fate), books->packets[fate]);
    json_object_set_new(object, "packets", packets);

    set_count(object, "hits_in", books->hits_in);
    set_count(object, "events_in", books->events_in);
    set_count(object, "events_unjudged", books_events_unjudged(books));
    set_count(object, "events_shed", books_events_shed(books));
#define SET(name) set_count(object, #name, books->name);
    ANSWER_COUNTERS(SET)
    SET(mtps_delayed)
    SET(mtps_unsent)

    json_object_set_new(object, "events_by_bit",
                        numbered(books->events_by_line, MENU_LINES, PRIMITIVE_MENU_SHIFT));
    json_object_set_new(object, "frames_lacking_board", numbered(books->frames_lacking, BOARDS_MAX, 0));
    json_object_set_new(object, "balanced", json_boolean(books_balance(books)));
    json_object_set_new(object, "lost_anything", json_boolean(books_show_loss(books)));
    return object;
}
