/* The models' sections of the settings file. */
#pragma once

#include "common/settings/settings.h"
#include "fpga-sim/settings/board_settings.h"
#include "fpga-sim/settings/card_settings.h"
#include "fpga-sim/settings/fault_settings.h"
#include "fpga-sim/settings/kaon_settings.h"

struct __attribute__((may_alias)) model_settings {
    struct kaon_settings kaons;
    struct card_settings card;
    struct board_settings boards;
    struct fault_settings faults;
};

/* Every section of the file, at its defaults. */
void settings_default(struct settings *settings);

/* As with strchr(), the result is writable only if the argument is. */
static inline struct model_settings *models_of(const struct settings *whole)
{
    return (struct model_settings *)whole->model_storage;
}
