/* The counters of the software levels. docs/levels.md says what each means. */
#pragma once

#include "common/base/counter.h"
#include "common/physics/menu.h"
#include "formats/mep/event.h"
#include "formats/mep/sources.h"
#include "formats/wire/fate.h"

#include <jansson.h>

/* One thread writes a set, and any may read it. Zeroed is empty. */
struct mep_books {
    counter packets_in, packets[PACKET_FATE_COUNT];
    counter fragments_in; /* of the packets that were used */
    counter fragments_built, fragments_duplicate, fragments_late;
    counter fragments_flagged; /* built ones, in which the board reports an error */
    counter events_in, events[MEP_FATE_COUNT];
    counter events_absent;   /* numbers inside a burst of which nothing came */
    counter events_stored;   /* all that are neither rejected nor shed, if there is a file; */
    counter events_unstored; /* or else these, once it has failed */
    counter bursts_cut;      /* that lack their start or end, but for the ends of the run */
    counter port_drops;
    counter lines[MENU_LINES];
    counter lacking[MEP_SOURCES_MAX]; /* events without that sender's fragment */
};

/* `sign` is 1, or -1 to subtract. */
void mep_books_add(struct mep_books *books, const struct mep_books *other, int sign);

/* True when nothing is under way, unless warptrig is at fault. */
bool mep_books_balance(const struct mep_books *books);
bool mep_books_show_loss(const struct mep_books *books);

/* A new object, without the lines. */
json_t *mep_books_json(const struct mep_books *books, const struct mep_sources *sources);
