/* Gives each spill its run and burst number, and keeps them across a restart. Main thread only. */
#pragma once

#include "trigger/runs/pattern.h"

#include <jansson.h>

enum { RUNS_PATTERNS = 3 };

/* Zeroed, it numbers the bursts of run 0 from 0, and keeps nothing. */
struct runs {
    const char *folder;                 /* of its state; may be NULL */
    const char *pattern[RUNS_PATTERNS]; /* of the outputs; each may be NULL */
    bool has_resumed;                   /* from an earlier process's state */
    json_t *orders;                     /* the operators' own, which are kept with the state; may be NULL */

    json_t *flags;   /* --run and --burst of the last start; may be NULL, as the next */
    json_t *earlier; /* by each earlier run's number, its next burst */
    bool is_unsaved; /* writing the state has failed */

    struct burst_id next;
    bool is_stopped; /* from the next spill on: it gets no number and no file */

    bool in_spill, is_taken; /* the second if that spill is a burst of a run, which is then: */
    struct burst_id now;
    json_t *files; /* that hold it */

    json_t *notes;                        /* [spill, text] for the lines of spills that have yet to end */
    uint64_t changes, changed_from_spill; /* how many have been noted, and from when the latest holds */
};

/* For runs whose folder and patterns are set. Takes the folder for this process alone, and reads its state.
 */
int runs_open(struct runs *runs);
void runs_close(struct runs *runs);

/* From the next spill on. Without a burst, it goes on after the last one of that run that is known. Fails for
 * a burst whose files might be overwritten. */
int runs_start(struct runs *runs, struct burst_choice wanted);

/* The same at the start of the process. If the last one began with that very choice, it has had its effect,
 * and the numbers go on. A run that was stopped stays so, unless another is named. */
int runs_resume(struct runs *runs, struct burst_choice wanted);

/* Says that something is different from that spill on, where spills count from the start of the process.
 * Also saves the state. */
void runs_note(struct runs *runs, uint64_t from_spill, const char *text);

void runs_begin_spill(struct runs *runs);

/* A new object with what the spill's line says of it. */
json_t *runs_end_spill(struct runs *runs, uint64_t spill);

/* Of the present spill, or else the next. The last gives a new object, with nulls outside a run. */
struct burst_id runs_shown_burst(const struct runs *runs);
bool runs_are_taking(const struct runs *runs);
json_t *runs_json(const struct runs *runs);

/* One of the outputs, which may take many files. */
struct run_file {
    const char *pattern;
    struct path name; /* of the present file, or the last; empty before the first */
    struct burst_id first;
};

/* Names its next file, which is no earlier one of this trigger. */
const char *run_file_next(struct run_file *file, const struct runs *runs);

/* Between spills: whether the next one does not belong in the present file. */
bool run_file_is_over(const struct run_file *file, const struct runs *runs);

/* Lists it in the present spill's line. */
void run_file_mention(const struct run_file *file, struct runs *runs);
