#include "analysis/efficiency/record.h"

static size_t first_from(const struct record *record, int64_t time_fine)
{
    size_t low = 0;
    for (size_t high = record->particle_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (record->particle[middle].time_fine < time_fine)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct particle_span record_near(const struct record *record, int64_t time_fine, int64_t window_fine)
{
    return (struct particle_span){first_from(record, time_fine - window_fine),
                                  first_from(record, time_fine + window_fine + 1)};
}
