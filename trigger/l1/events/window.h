/* The inside of the MEP builder: the events of one burst that wait for fragments, and a memory of those that
 * have left. Numbers here go on counting where the wire's 24 bits wrap. */
#pragma once

#include "common/base/queue.h"
#include "trigger/books/books.h"

/* A packet may begin so far ahead of the highest number. */
enum { WINDOW_LEAP = 4096 };

struct window {
    const struct mep_sources *sources;
    struct books *books;
    int64_t size, reach; /* events more than `reach` behind `front` have left, and are forgotten */
    struct slot {
        int64_t number, opened_ns;
        size_t written; /* of `packets`, when it was opened */
        uint32_t epoch, timestamp, bytes;
        uint8_t fragment_count;
        bool waits, mistimed, conflicts;
    } * slots;
    uint32_t *offsets;    /* by slot and sender: of its fragment in `packets`, or 0 */
    struct queue packets; /* copies, which stay while an event needs them */

    uint32_t epoch;       /* tells this burst's slots from older ones */
    int64_t first, front; /* the burst's lowest number, and the one after its highest */
    int64_t low;          /* the lowest number that waits */
    unsigned waiting_count;
    const struct slot *left; /* the event that left last */
};

/* How a packet's first fragment sits with what has come before it. */
enum window_fit {
    FIT_NEW,
    FIT_EARLY,    /* new, and below every number of the burst */
    FIT_MISTIMED, /* new, but others gave its number another timestamp */
    FIT_REPEAT,   /* its event has left, or has a fragment of this sender */
    FIT_STRAY,    /* a repeat with another timestamp, or far from every number */
};

void window_open(struct window *window, const struct mep_sources *sources, struct books *books, size_t events,
                 size_t bytes);
void window_close(struct window *window);

/* Forgets all, and expects numbers near `event`. Nothing may be waiting. */
void window_begin(struct window *window, uint32_t event);

/* The full event number nearest to `front` whose low 24 bits are `event`. */
int64_t window_number(const struct window *window, uint32_t event);

enum window_fit window_fit(const struct window *window, const struct mep *mep, unsigned sender);

/* Whether the lowest event must leave before window_add() may be called. */
bool window_is_full(struct window *window);

/* Takes a packet that is no stray. */
void window_add(struct window *window, const uint8_t *packet, size_t length, const struct mep *mep,
                unsigned sender, int64_t now_ns);

/* The waiting event with the lowest number, or NULL. */
const struct slot *window_lowest(const struct window *window);

/* Takes the lowest event out. Until the next window_add() or window_is_full(), window_copy() gives its
 * MEPs. */
struct mep_event window_release(struct window *window);
void window_copy(const struct window *window, uint8_t *meps);
