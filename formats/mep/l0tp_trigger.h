/* One decision of the L0 trigger processor. */
#pragma once

#include "common/settings/l0tp_settings.h"

/* NA62's trigger words. The first two may come together. */
enum l0tp_word {
    L0TP_PHYSICS = 0x01,
    L0TP_CONTROL = 0x10,
    L0TP_START_OF_BURST = 0x22,
    L0TP_END_OF_BURST = 0x23,
    L0TP_CHOKE_ON = 0x24, /* then choke off, error on and error off */
};

/* Start or end of burst and the like: such a trigger has an event number, but no hits. */
static inline bool l0tp_is_special(uint8_t word)
{
    return word & 0x20;
}

struct l0tp_trigger {
    int64_t time_fine; /* since the start of burst */
    uint8_t word;
    uint16_t masks;
    uint16_t id[L0TP_INPUTS];
};
