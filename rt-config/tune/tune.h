/* Makes the changes that an audit asks for, and takes them back. */
#pragma once

#include "rt-config/audit/audit.h"

#include <stdio.h>

/* In these two, a change that fails is only marked so: the others go on, and 0 is returned. */

/* Journals the old value of each, makes it and reads it back. */
int rt_apply(const char *root, struct knob_changes *changes);

/* Puts back all that the journal holds, and appends what it did to `changes`. Keeps the journal if one fails.
 */
int rt_restore(const char *root, struct knob_changes *changes);

size_t rt_count_results(const struct knob_changes *changes, enum knob_result result);

/* Writes a profile for the TuneD daemon, which sets the same at every boot. */
void rt_write_tuned_profile(FILE *file, const struct rt_report *report);
