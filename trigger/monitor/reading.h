/* The trigger at one moment, as its supervising thread sees it. */
#pragma once

#include "common/event/burst.h"
#include "common/physics/menu_settings.h"
#include "trigger/books/books.h"
#include "trigger/links/links.h"

#include <jansson.h>

enum { READINGS_A_SECOND = 4 };

#define TRIGGER_STATE_NAMES "waiting|spill|between_spills|choked|fault"
enum trigger_state {
    STATE_WAITING,
    STATE_SPILL,
    STATE_BETWEEN_SPILLS,
    STATE_CHOKED,
    STATE_FAULT,
    STATE_COUNT
};

struct reading {
    int64_t at_ns;
    enum trigger_state state;
    char fault[512];       /* empty for none; a link that is down is in `links` */
    char unusable[256];    /* why, if packets have come and none could be used */
    uint64_t spills;       /* that have ended */
    struct burst_id burst; /* the present one, or else the next */
    bool is_run_stopped;
    struct books books;
    struct link_states links;
    struct menu_names lines;

    /* L0 */
    struct menu menu;
    uint64_t packets_unrecorded;

    /* L1 */
    json_t *line_totals; /* events by line, in the spills that have ended; the monitor takes it over */
};

/* The last step, once `spills` and `links` are set. `fault` may be NULL. */
void reading_finish(struct reading *reading, const char *fault, bool is_choked, bool in_spill);
