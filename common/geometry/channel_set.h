/* A bit for each channel that a hit can name. Compiles as C and as CUDA. */
#pragma once

#include "common/geometry/geometry.h"

struct channel_set {
    uint32_t bits[CHANNELS_MAX / 32];
};

SHARED_FN bool channel_is_in(const struct channel_set *set, unsigned channel)
{
    return set->bits[channel / 32] >> channel % 32 & 1;
}

static inline void channel_set_add(struct channel_set *set, const struct geometry *geometry,
                                   enum tube_state state)
{
    for (unsigned channel = 0; channel < geometry->channel_count; channel++)
        set->bits[channel / 32] |= (uint32_t)(geometry->tube[channel].state == state) << channel % 32;
}
