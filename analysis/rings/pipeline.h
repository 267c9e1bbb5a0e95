/* Carries a source through a finder, chunk by chunk, with reading, finding, formatting and delivery
 * overlapped. */
#pragma once

#include "formats/csv/rings_csv.h"
#include "include/warptrig.h"
#include "trigger/files/source.h"

struct chunk {
    struct warptrig_batch *storage;
    struct event_batch batch; /* the same hits, with what only files know of them */
    uint64_t *numbers;
    struct burst_id *bursts;
    struct rings_csv_extras extras;
    const struct ring_slot *slots;
    size_t ring_count, unjudged;
    char *csv; /* the events' rows, if they were asked for */
    size_t csv_bytes;
    double progress; /* source_progress() once it was read */
};

struct pipeline {
    struct event_source *source;
    struct warptrig_finder *finder;
    unsigned threads; /* at most; they start as the input proves long enough */
    bool wants_csv, wants_shapes, wants_bits;
    /* Gets every chunk, in order, on one thread at a time. A failure ends the run. */
    int (*deliver)(void *state, const struct chunk *chunk);
    void *state;
};

int pipeline_run(const struct pipeline *pipeline);
