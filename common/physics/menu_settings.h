/* The [menu] section of the settings: the lines that set primitive bits at L0, and that accept events at L2.
 */
#pragma once

#include "common/base/value.h"
#include "common/physics/menu.h"

enum { MENU_NAME_BYTES = 32, LINE_CLAUSES = 4 };

/* Typed as "pion: rings 0 | rings 1, momentum_gev 12..40". */
struct menu_line {
    char text[VALUE_PHRASE_BYTES];
    char name[MENU_NAME_BYTES]; /* letters, digits and underscores; empty for a line that is not in use */
    unsigned clause_count;
    struct clause clause[LINE_CLAUSES];
    uint64_t downscale; /* at L2 it keeps the events whose number is a multiple of this */
};

struct menu_settings {
    struct menu_line line[2][MENU_LINES]; /* by enum menu_level */
};

struct menu_names {
    char name[MENU_LINES][MENU_NAME_BYTES];
};

struct menu_names menu_names_of(const struct menu_settings *settings, enum menu_level level);

extern const struct value_spec menu_settings_table[];

/* Fills the line at that offset from its text. For struct settings_section. */
int menu_settings_parse(void *settings, size_t line_offset);
