/* What the software levels made of each event, as rows of CSV: docs/levels.md describes the columns. */
#pragma once

#include "formats/mep/event.h"
#include "gpu-pipe/levels/levels.h"

/* All but the burst and the run. */
const char *candidates_csv_columns(void);

/* For each row: the names of all lines, and 16 bytes a field. */
enum {
    CANDIDATES_CSV_EVENT_BYTES =
        EVENT_TRACKS_MAX * (MENU_LINES * MENU_NAME_BYTES + 16 * (QUANTITY_COUNT + 11))
};

/* Writes a row for each candidate of event `index`, or one without any, and returns their end. Any thread. */
char *candidates_csv_event(char *text, const struct settings *settings, const struct mep_event *event,
                           const struct level_work *work, size_t index);
