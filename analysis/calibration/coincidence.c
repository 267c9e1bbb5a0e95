#include "analysis/calibration/coincidence.h"

#include "common/base/error.h"

#include <math.h>
#include <stdlib.h>

enum {
    PEAK_FINE = 48, /* half the width that holds a peak */
    /* Chance pairs are counted out to here. It is whole clock periods, so that the beam's bunching averages
       out. */
    SIDEBAND_FINE = 1024,
    PAIRS_MAX = 20000000,
};

/* A peak must be this many standard deviations high. The tallest of a million chance peaks has about 5. */
static const double significance = 8;

void times_add(struct times *times, int64_t time_fine)
{
    if (powerof2(times->count + 1))
        times->fine = reallocate(times->fine, 2 * (times->count + 1), sizeof(*times->fine));
    times->fine[times->count++] = time_fine;
}

static int by_time(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* pairs[d] counts those that are d apart, from -reach_fine to reach_fine. */
static void count_pairs(const struct times *reference, const struct times *other, int64_t reach_fine,
                        uint32_t *pairs)
{
    size_t first = 0, total = 0;
    for (size_t i = 0; i < reference->count && total < PAIRS_MAX; i++) {
        int64_t time_fine = reference->fine[i];
        while (first < other->count && other->fine[first] < time_fine - reach_fine)
            first++;
        for (size_t j = first; j < other->count && other->fine[j] <= time_fine + reach_fine; j++, total++)
            pairs[other->fine[j] - time_fine]++;
    }
}

static double sum(const uint32_t *pairs, int64_t from, int64_t to)
{
    double total = 0;
    while (from <= to)
        total += pairs[from++];
    return total;
}

static int64_t tallest(const uint32_t *pairs, int64_t reach_fine)
{
    enum { HALF = PEAK_FINE / 4 };
    int64_t best = -reach_fine;
    double held = sum(pairs, best - HALF, best + HALF), most = held;
    for (int64_t at = best + 1; at <= reach_fine; at++)
        if ((held += (double)pairs[at + HALF] - pairs[at - HALF - 1]) > most) {
            most = held;
            best = at;
        }
    return best;
}

/* Half the span that holds 68% of the peak. An rms would drown in the chance pairs far from it. */
static double sigma_fine(const uint32_t *middle, double chance, double excess)
{
    double wanted = 0.683 * excess - (middle[0] - chance);
    for (int step = 1; step <= PEAK_FINE && wanted > 0; step++) {
        double more = (double)middle[step] + middle[-step] - 2 * chance;
        if (more >= wanted)
            return step - 0.5 + wanted / more;
        wanted -= more;
    }
    return wanted > 0 ? PEAK_FINE : 0.5;
}

static bool measure(const uint32_t *pairs, int64_t centre, struct coincidence *found)
{
    double inside = sum(pairs, centre - PEAK_FINE, centre + PEAK_FINE), shift = 0;
    double chance = (sum(pairs, centre - SIDEBAND_FINE, centre + SIDEBAND_FINE) - inside) /
                    (2 * (SIDEBAND_FINE - PEAK_FINE));
    double excess = inside - chance * (2 * PEAK_FINE + 1);
    if (excess < significance * sqrt(fmax(inside, 1)))
        return false;
    for (int step = -PEAK_FINE; step <= PEAK_FINE; step++)
        shift += step * (pairs[centre + step] - chance) / excess;
    shift = fmax(-PEAK_FINE, fmin(shift, PEAK_FINE));
    *found = (struct coincidence){centre + shift, sigma_fine(pairs + centre + lround(shift), chance, excess),
                                  excess};
    return true;
}

bool coincidence_find(struct times *reference, struct times *other, int64_t reach_fine,
                      struct coincidence *found)
{
    if (!reference->count || !other->count)
        return false;
    qsort(reference->fine, reference->count, sizeof(int64_t), by_time);
    qsort(other->fine, other->count, sizeof(int64_t), by_time);
    int64_t edge_fine = reach_fine + SIDEBAND_FINE;
    uint32_t *room = allocate(2 * edge_fine + 1, sizeof(*room)), *pairs = room + edge_fine;
    count_pairs(reference, other, edge_fine, pairs);
    bool stands_out = measure(pairs, tallest(pairs, reach_fine), found);
    free(room);
    return stands_out;
}
