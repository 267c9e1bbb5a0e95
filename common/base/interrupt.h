/* Ctrl-C, SIGTERM and SIGHUP. */
#pragma once

#include <stdbool.h>

/* From now on they remove unfinished output before they end the process. */
void interrupt_catch(void);

/* From now on the first one only turns interrupt_came() true, so that a run can drain; so do others within
 * half a second. */
void interrupt_defer(void);
bool interrupt_came(void);
