/* What shows a live trigger while it runs: the monitor, and the status line. */
#pragma once

#include "trigger/l0/level0.h"

/* Opens the monitor if the settings ask for it. */
int displays_open(struct level0 *level0);

/* Gives them a reading, if one is due. */
void displays_update(struct level0 *level0);

void displays_close(struct level0 *level0);
