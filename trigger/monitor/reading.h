/* The trigger at one moment, as its supervising thread sees it. */
#pragma once

#include "common/physics/menu_settings.h"
#include "trigger/books/books.h"
#include "trigger/links/links.h"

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
    char fault[512];
    uint64_t spills; /* that have ended */
    struct books books;
    struct link_states links;
    struct menu menu;
    struct menu_names lines;
};
