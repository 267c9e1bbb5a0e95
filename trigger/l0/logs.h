/* What the live trigger writes as it goes: rings, the recording's files, and a line for each spill. */
#pragma once

#include "trigger/l0/level0.h"

int logs_open_rings(struct level0 *level0);

/* Writes some of what is waiting; false if nothing was. */
bool logs_write(struct level0 *level0);
