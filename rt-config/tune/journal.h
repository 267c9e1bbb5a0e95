/* The old texts of the files that were changed: a line of JSON each, with "path" and "text". */
#pragma once

#include "rt-config/knob.h"

#include <stdio.h>

/* A reboot ends the changes, and empties /run. */
#define JOURNAL_PATH "/run/warptrig-rt.journal"

struct journal {
    struct path path;
    FILE *file;
    struct knob_changes entries; /* each `path` and `old` text, as the file was when opened, oldest first */
    long last_entry_start;
};

/* Creates it if need be, and locks it. Drops a last line that a crash cut short: that change was not made.
 * Close it whatever this returns. */
int journal_open(struct journal *journal, const char *root);

int journal_add(struct journal *journal, const char *path, const char *text);

/* At last_entry_start, takes back the entry that was just added; at 0, all. */
int journal_cut(struct journal *journal, long length);

/* Removes the file if it is empty. */
void journal_close(struct journal *journal);
