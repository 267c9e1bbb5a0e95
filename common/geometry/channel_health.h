/* Finds the channels that fire far more or far less often than their neighbours. */
#pragma once

#include "common/geometry/geometry.h"

#include <jansson.h>

enum channel_health { CHANNEL_SOUND, CHANNEL_HOT, CHANNEL_DEAD, CHANNEL_UNSURE };

/* Which tubes lie around each live one. */
struct neighbours;

/* For free(). */
struct neighbours *neighbours_of(const struct geometry *geometry);

/* Both arrays go by channel. Sets the health of the live ones only. */
void channel_health_find(const struct neighbours *neighbours, const uint32_t *hits, uint8_t *health);

/* A new array of the channels that are hot, or dead. */
json_t *channel_health_json(const struct geometry *geometry, const uint8_t *health,
                            enum channel_health wanted);
