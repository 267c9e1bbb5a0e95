/* Channels as users name them: "17" or "20-25"; or "28672:5" and "28672:1-32" where the geometry's file goes
 * by source. */
#pragma once

#include "common/geometry/geometry.h"

struct channel_range {
    unsigned first, last;
};

/* Fails unless the geometry has a tube in the range. */
int channels_parse(struct channel_range *range, const char *text, const struct geometry *geometry);

struct channel_name {
    char text[24];
} channel_name(const struct geometry *geometry, unsigned channel);

/* Those in that state, as ranges apart by commas; for free(). */
char *channels_text(const struct geometry *geometry, enum tube_state state);
