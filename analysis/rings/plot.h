/* Chosen events as one SVG sheet: a panel each, with tubes, hits and rings. */
#pragma once

#include "common/event/batch.h"
#include "common/geometry/geometry.h"
#include "formats/csv/truth_csv.h"

#include <stdio.h>

struct plot;

/* `events` is a list such as "3,8,20-25"; empty takes the first twelve. `geometry` must outlive the plot. */
int plot_open(struct plot **plot, const char *events, const struct geometry *geometry);
void plot_close(struct plot *plot);

/* Keeps event `index` of the batch if its `number` was chosen and is new. `truth` may be NULL. */
void plot_offer(struct plot *plot, uint64_t number, const struct event_batch *batch, size_t index,
                const struct event_rings *rings, const struct truth_event *truth);

/* How many of the listed events have not been offered. */
size_t plot_missing(const struct plot *plot);

/* Fails if none of the chosen events was offered. */
int plot_write(const struct plot *plot, FILE *file);
