#include "analysis/rings/grader.h"

/* Scores the true events before `number` as missed. Returns as truth_next() does for that event itself. */
static int seek(struct grader *grader, uint64_t number)
{
    int status;
    while ((status = truth_next(grader->reader, number, &grader->truth)) > 0 &&
           grader->truth.number < number) {
        score_event(&grader->score, grader->truth.ring, grader->truth.count, &(struct event_rings){0});
        grader->only_in_truth++;
    }
    return status;
}

int grader_add(struct grader *grader, uint64_t number, const struct event_rings *found)
{
    int status = seek(grader, number);
    if (status > 0) {
        score_event(&grader->score, grader->truth.ring, grader->truth.count, found);
    } else {
        grader->truth.count = 0;
        grader->score.rings_found += found->count;
        grader->only_in_input++;
    }
    return MIN(status, 0);
}

int grader_finish(struct grader *grader)
{
    return seek(grader, UINT64_MAX);
}
