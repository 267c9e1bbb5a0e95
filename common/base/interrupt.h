/* Ctrl-C, SIGTERM and SIGHUP. */
#pragma once

#include <stdbool.h>

/* From now on they remove unfinished output before they end the process. Called first, so it also calls
 * output_reserve_standard_fds(). */
void interrupt_catch(void);

/* From now on the first signal only turns interrupt_came() true, so that a run can drain. Another one, more
 * than half a second later, ends the process. */
void interrupt_defer(void);
bool interrupt_came(void);
