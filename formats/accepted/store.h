/* Writes a file of accepted events. Each event goes to the kernel at once, so a kill leaves all before it. */
#pragma once

#include "common/settings/settings.h"
#include "formats/accepted/stored.h"
#include "formats/mep/event.h"

struct store;

/* What a run lost before it came to the file. */
struct stored_losses {
    uint64_t events_shed, events_absent, bursts_cut;
};

/* The file must not exist. `path` must outlive the store. */
int store_open(struct store **opened, const char *path);

/* The settings by which the events from now on were judged. */
void store_settings(struct store *store, const struct settings *settings);

/* False from the first failure on. The file then ends with the last whole event. */
bool store_event(struct store *store, const struct mep_event *event);

/* Waits for the disk, and notes in the file's head what the run has lost so far. */
void store_checkpoint(struct store *store, struct stored_losses losses);

bool store_has_failed(const struct store *store);

/* Returns the first failure, with a message that says what the file lacks. NULL is left alone, as by the
 * next.
 */
int store_close(struct store *store, struct stored_losses losses);

/* Removes the file: for a run that never began, or whose input was refused. */
void store_discard(struct store *store);
