#include "common/physics/menu_settings.h"

#include <string.h>

#define AT(level, index) offsetof(struct menu_settings, line[level][index])

// clang-format off
#define BIT_ROW(bit, initial) \
    {"bit" #bit, VALUE_PHRASE, AT(MENU_L0, (bit) - MENU_FIRST_BIT), "LINE", initial, "sets that bit of the primitive", 0, 0}
#define ACCEPT_ROW(index, initial) \
    {"accept" #index, VALUE_PHRASE, AT(MENU_L2, index), "LINE", initial, "keeps the event at L2", 0, 0}
// clang-format on

const struct value_spec menu_settings_table[] = {
    BIT_ROW(4, "any:"),
    BIT_ROW(5, "pion: rings 0, hits 4..9 | rings 1, hits ..24, momentum_gev ..41, angle_mrad 1.5..10.5 | "
               "rings 2, momentum_gev ..41, missing_mass2_gev2 -0.02..0.06"),
    BIT_ROW(6, "multi_track: rings 2.."),
    BIT_ROW(7, NULL),
    BIT_ROW(8, NULL),
    BIT_ROW(9, NULL),
    BIT_ROW(10, NULL),
    BIT_ROW(11, NULL),
    ACCEPT_ROW(0, "pinunu: tracks 1, charge 1, momentum_gev 14..36, vertex_z_m 95..185, approach_mm ..50, "
                  "mass_gev 0.128..0.2, missing_mass2_gev2 -0.01.."),
    ACCEPT_ROW(1, "multi_track: l0_mask 3, tracks 3.., vertex_z_m 95..185, approach_mm ..30"),
    ACCEPT_ROW(2, "control: /100"),
    ACCEPT_ROW(3, NULL),
    ACCEPT_ROW(4, NULL),
    ACCEPT_ROW(5, NULL),
    ACCEPT_ROW(6, NULL),
    ACCEPT_ROW(7, NULL),
    {0},
};

struct menu_names menu_names_of(const struct menu_settings *settings, enum menu_level level)
{
    struct menu_names names;
    for (int line = 0; line < MENU_LINES; line++)
        memcpy(names.name[line], settings->line[level][line].name, MENU_NAME_BYTES);
    return names;
}
