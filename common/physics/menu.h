/* A trigger menu, ready to apply. Compiles as C and as CUDA. */
#pragma once

#include "common/physics/quantities.h"

#include <stdalign.h>

enum { MENU_LINES = 8, MENU_CLAUSES = 16 };
enum { MENU_FIRST_BIT = 4 }; /* of a primitive: line 0 of the L0 menu sets it */

/* Includes both ends. For a quantity that the clause does not name, `low` is UNMEASURED. */
struct range {
    alignas(8) float low;
    float high;
};

/* One way to set a line's bit: one candidate must lie in every range. */
struct clause {
    alignas(16) uint32_t line_bit; /* 0 for a clause that is not in use */
    bool needs_ring;               /* for L0, set by menu_make(): it names a ring's quantity */
    struct range range[QUANTITY_COUNT];
};

struct menu {
    struct apparatus apparatus;
    unsigned clause_count;
    struct clause clause[MENU_CLAUSES];
};

/* The clause's bit, or 0. Only the first `quantity_count` ranges are looked at. */
SHARED_FN uint32_t clause_bit(const struct clause *clause, const union quantities *candidate,
                              int quantity_count)
{
    bool inside = true;
    for (int i = 0; i < quantity_count; i++)
        inside &=
            (candidate->value[i] >= clause->range[i].low) & (candidate->value[i] <= clause->range[i].high);
    return inside ? clause->line_bit : 0;
}

/* Applies a clause to the event's own quantities. If they pass and it needs no ring, sets its bit in *lines;
 * if they pass and it needs one, returns true unless that bit is set already. For most events no clause
 * does, so their rings' kinematics need not be worked out. */
SHARED_FN bool clause_awaits_ring(const struct clause *clause, const union quantities *event, uint32_t *lines)
{
    if (!clause_bit(clause, event, EVENT_QUANTITY_COUNT))
        return false;
    *lines |= clause->needs_ring ? 0 : clause->line_bit;
    return !(*lines & clause->line_bit);
}

C_API_BEGIN

enum menu_level { MENU_L0, MENU_L2 };

struct menu_settings;

/* Fails if that level's lines have too many clauses, or two have one name. */
int menu_make(struct menu *menu, const struct menu_settings *settings, enum menu_level level,
              struct apparatus apparatus);

/* Bit n is set if line n admits the candidate. An event has the bits of all its candidates. */
uint32_t menu_lines(const struct menu *menu, const union quantities *candidate);

/* The same for a whole event at L0. */
uint32_t menu_lines_of_rings(const struct menu *menu, unsigned hit_count, const struct event_rings *rings);

C_API_END
