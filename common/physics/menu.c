#include "common/physics/menu.h"

#include "common/base/error.h"
#include "common/physics/menu_settings.h"

#include <string.h>

int menu_make(struct menu *menu, const struct menu_settings *settings, enum menu_level level,
              struct apparatus apparatus)
{
    const struct menu_line *lines = settings->line[level];
    const char *level_name = level == MENU_L0 ? "L0" : "L2";
    *menu = (struct menu){.apparatus = apparatus};
    for (unsigned line = 0; line < MENU_LINES; line++) {
        for (unsigned earlier = 0; earlier < line && lines[line].name[0]; earlier++)
            if (!strcasecmp(lines[earlier].name, lines[line].name))
                return FAIL(EINVAL, "two lines of the %s menu are named '%s'", level_name, lines[line].name);
        for (unsigned i = 0; i < lines[line].clause_count; i++) {
            if (menu->clause_count == MENU_CLAUSES)
                return FAIL(E2BIG, "the %s menu has more than %d alternatives in all", level_name,
                            MENU_CLAUSES);
            struct clause *clause = &menu->clause[menu->clause_count++];
            *clause = lines[line].clause[i];
            clause->line_bit = 1U << line;
            for (int quantity = EVENT_QUANTITY_COUNT; quantity < L0_QUANTITY_COUNT; quantity++)
                clause->needs_ring |= clause->range[quantity].low != UNMEASURED;
        }
    }
    return 0;
}

uint32_t menu_lines(const struct menu *menu, const union quantities *candidate)
{
    uint32_t lines = 0;
    for (unsigned i = 0; i < menu->clause_count; i++)
        lines |= clause_bit(&menu->clause[i], candidate, QUANTITY_COUNT);
    return lines;
}

uint32_t menu_lines_of_rings(const struct menu *menu, unsigned hit_count, const struct event_rings *rings)
{
    union quantities candidate = event_quantities(&menu->apparatus, hit_count, rings);
    uint32_t lines = 0, waiting = 0;
    for (unsigned i = 0; i < menu->clause_count; i++)
        waiting |= (uint32_t)clause_awaits_ring(&menu->clause[i], &candidate, &lines) << i;
    for (unsigned ring = 0; waiting && ring < rings->count; ring++) {
        quantities_set_ring(&candidate, &menu->apparatus, &rings->ring[ring]);
        for (uint32_t rest = waiting; rest; rest &= rest - 1)
            lines |= clause_bit(&menu->clause[__builtin_ctz(rest)], &candidate, L0_QUANTITY_COUNT);
    }
    return lines;
}
