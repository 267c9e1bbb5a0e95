/* Which channel a mask or an accept line is meant for, and the other way round. */
#pragma once

#include "analysis/efficiency/study.h"

/* Fills in what is open of the config's signal, of which something must be given, from a small trial that is
 * the same for every seed. docs/efficiency.md has the rule. */
int signal_settle(struct study *study);
