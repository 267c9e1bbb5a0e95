/* Writes a file of accepted events. Each event goes to the kernel at once, so a kill leaves all before it. */
#pragma once

#include "common/settings/settings.h"
#include "formats/accepted/stored.h"
#include "formats/mep/event.h"

struct store;

/* The file must not exist. One that `appears_whole` has ".part" added to its name until it is closed with no
 * failure. `path` must outlive the store. */
int store_open(struct store **opened, const char *path, bool appears_whole);

/* Each once at most, before the first settings. */
void store_geometry(struct store *store, const char *csv);
void store_straw_map(struct store *store, const char *csv);

/* The settings by which the events from now on were judged. */
void store_settings(struct store *store, const struct settings *settings);

/* The same, as another file held them. */
void store_settings_text(struct store *store, const struct stored_settings *names, const char *text);

/* STORED_BURST or STORED_BURST_END. Events are of the last burst that was given. */
void store_burst(struct store *store, enum stored_kind kind, const struct stored_burst *burst);

/* False from the first failure on. The file then ends with the last whole event. */
bool store_event(struct store *store, const struct mep_event *event);

/* Waits for the disk, and notes in the file's head what was lost so far. The store adds the events that it
 * could not write. */
void store_checkpoint(struct store *store, struct stored_losses losses);

bool store_has_failed(const struct store *store);

/* Returns the first failure, with a message that says what the file lacks. NULL is left alone, as by the
 * next.
 */
int store_close(struct store *store, struct stored_losses losses);

/* Removes the file: for a run that never began, or whose input was refused. */
void store_discard(struct store *store);
