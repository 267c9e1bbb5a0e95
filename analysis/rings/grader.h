/* Scores a stream of events against a truth file. */
#pragma once

#include "analysis/rings/score.h"

/* To start, zero it, set score.matching and truth_open() its reader. */
struct grader {
    struct truth_reader *reader;
    struct truth_event truth;
    struct score score;
    uint64_t only_in_truth, only_in_input; /* events; their rings count as missed and as fakes */
};

/* Numbers must rise. Leaves that event's true rings in grader->truth. */
int grader_add(struct grader *grader, uint64_t number, const struct event_rings *found);

/* Takes in the rest of the truth file. */
int grader_finish(struct grader *grader);
