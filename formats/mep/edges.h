/* What one readout board gives for one trigger, whichever payload carries it. */
#pragma once

#include "common/base/clock.h"
#include "formats/mep/l0tp_trigger.h"
#include "formats/mep/mep.h"

struct edge {
    uint16_t channel; /* on its board */
    bool trailing;
    int32_t time_fine; /* after the fragment's timestamp */
};

struct board_readout {
    uint8_t board, word; /* `word` is an enum l0tp_word */
    uint32_t timestamp;
    const struct edge *edges; /* in time order, and inside the board's window */
    unsigned edge_count;
};

static inline uint8_t board_trigger_type(uint8_t word)
{
    return word << 2;
}
