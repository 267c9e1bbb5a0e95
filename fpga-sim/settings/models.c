#include "fpga-sim/settings/models.h"

static_assert(sizeof(struct model_settings) <= SETTINGS_MODEL_BYTES, "struct settings carries them");

#define AT(section) (offsetof(struct settings, model_storage) + offsetof(struct model_settings, section))

static const struct settings_section sections[] = {
    {"kaons", kaon_settings_table, AT(kaons), NULL},
    {"card", card_settings_table, AT(card), NULL},
    {"boards", board_settings_table, AT(boards), NULL},
    {"faults", fault_settings_table, AT(faults), NULL},
    {0},
};

void settings_default(struct settings *settings)
{
    settings_init(settings, sections);
}
