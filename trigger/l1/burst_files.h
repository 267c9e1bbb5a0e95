/* What L1 writes: the accepted events and the tracks, each in one file or in many. A file of events has one
 * geometry. Failures go to trigger_note_failure(). Main thread only. */
#pragma once

#include "formats/accepted/store.h"
#include "trigger/l1/farm.h"
#include "trigger/runs/burst_csv.h"
#include "trigger/trigger.h"

struct burst_files {
    struct trigger *trigger;
    struct burst_csv tracks;
    struct run_file events;
    struct store *store;                    /* NULL between files */
    const struct settings *stored_settings; /* NULL until it holds any */
    struct stored_losses before;            /* of the run, when the file began */
    uint64_t bursts_cut_by_run;             /* in this file */
    bool has_burst;                         /* the present one's record */
    int64_t store_ns;                       /* of processor time */

    /* Set these for events that were stored before: their burst, and what their file lacks. */
    bool stored_before;
    struct stored_burst account;
    struct stored_losses inherited;
};

/* `files` starts zeroed. Plain names are opened at once. */
int burst_files_open(struct burst_files *files, struct trigger *trigger);

/* In all of these, `books` are the run's, up to the last burst that has ended. */
void burst_files_begin(struct burst_files *files, const struct books *books);
void burst_files_end(struct burst_files *files, const struct farm_burst *burst, const struct books *books);

/* Between bursts. Each finishes the files in which no more belongs. */
void burst_files_settle(struct burst_files *files, const struct books *books);
void burst_files_forget_geometry(struct burst_files *files, const struct books *books);

/* Counts in `own_books` what becomes of the events that are to be kept. */
void burst_files_write(struct burst_files *files, const struct farm_batch *batch, struct books *own_books);

bool burst_files_have_failed(const struct burst_files *files);

/* Accepted events are kept whatever `status` is; but without `books` the run has not begun, or its input was
 * refused, and their file goes. If writing it failed, that is the error returned. */
int burst_files_close(struct burst_files *files, const struct books *books, int status);
