/* The time difference between two streams that see the same particles. */
#pragma once

#include "common/base/base.h"

/* Zeroed is empty; free() `fine`. */
struct times {
    int64_t *fine;
    size_t count;
};

void times_add(struct times *times, int64_t time_fine);

struct coincidence {
    double late_fine, sigma_fine; /* of the other stream, after the reference */
    double pairs;                 /* above chance */
};

/* Looks up to `reach_fine` either way, and sorts both streams. False if no peak stands out from chance. */
bool coincidence_find(struct times *reference, struct times *other, int64_t reach_fine,
                      struct coincidence *found);
