/* What the live trigger writes as it goes: rings, and a line for each spill. */
#pragma once

#include "trigger/l0/level0.h"

int logs_open_rings(struct trigger *trigger);

/* Writes some of what is waiting; false if nothing was. */
bool logs_write(struct trigger *trigger);

/* The same, for the spills that have ended alone. */
bool logs_write_spills(struct trigger *trigger);

/* A new object: the menu's names, under the numbers of their bits. */
json_t *logs_bit_names(const struct settings *settings);
