/* The L0 triggers that the boards model answers: a trigger file's, or a share of its own particles. */
#pragma once

#include "formats/mep/l0tp_csv.h"
#include "fpga-sim/rich/beam.h"

enum { TRIGGERS_AHEAD_MAX = 64 }; /* more than the clock periods in the boards' horizon */

/* Starts zeroed but for the first two fields, which are ignored once a file is opened. */
struct triggers {
    double share; /* of the particles */
    uint64_t spills;

    struct csv *csv;
    double credit;
    uint64_t burst;       /* under way */
    uint64_t ahead_burst; /* that of the triggers ahead */
    bool begun, burst_ended, file_ended;
    int64_t latest_fine;
    struct l0tp_trigger ahead[TRIGGERS_AHEAD_MAX];
    unsigned taken, added;
};

/* A trigger of a file may lie this far before an earlier row's: as far as the L0TP's inputs can be apart. */
#define TRIGGERS_DISORDER_FINE ((int64_t)L0TP_SKIP_MAX * FRAME_FINE)

/* "-" is standard input. triggers_close() must follow, whatever this returns. */
int triggers_open(struct triggers *triggers, const char *path);
void triggers_close(struct triggers *triggers);

/* 1: another burst has begun. 0: there is none. -errno. A pipe blocks, here and in triggers_next(). */
int triggers_begin_burst(struct triggers *triggers);

/* Gets each particle of the burst. */
void triggers_offer(struct triggers *triggers, const struct particle *particle);

/* 1: the burst's next trigger comes before that time, and is taken. 0: none does. -errno.
 * The start and the end of burst are not given. */
int triggers_next(struct triggers *triggers, int64_t before_fine, struct l0tp_trigger *trigger);
