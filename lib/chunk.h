/* A run of flat events on its way to rows. Any one thread at a time may work on it. */
#pragma once

#include "lib/flat_event.h"

enum { CHUNK_EVENTS = 4096, CHUNK_HITS = 32 * CHUNK_EVENTS };

/* What all chunks share. Shapes are wanted if rows->own_hit is there. */
struct row_task {
    struct warptrig_finder *finder;
    struct warptrig_events events;
    struct warptrig_rows *rows;
};

/* Zeroed, it is empty. */
struct row_chunk {
    size_t first_event, count;

    /* Set by chunk_find(). */
    size_t row_count, unknown_hits, untimely_hits;
    size_t first_own_hit, own_hit_count; /* in rows->own_hit: where the chunk's hits are in their arrays */

    struct warptrig_batch *batch;
    struct warptrig_ellipse *ellipses; /* by row */
    int64_t time_fine[CHUNK_EVENTS];
    uint8_t flaw[CHUNK_EVENTS];
    struct flat_event event;
    int16_t owners[EVENT_HITS_MAX];
};

/* How many events from `first` on make a chunk. */
size_t chunk_length(const struct warptrig_events *events, size_t first);

int chunk_find(struct row_chunk *chunk, const struct row_task *task, size_t first_event, size_t count);

/* After that: fills in the columns from `first_row` on. */
void chunk_write(const struct row_chunk *chunk, const struct row_task *task, size_t first_row);

/* Frees it too, and takes NULL. */
void chunk_free(struct row_chunk *chunk);
