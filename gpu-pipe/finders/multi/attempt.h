/* One warp's greedy attempt to explain the points: guess a ring, fit it, discount its points, and repeat. */
#pragma once

#include "gpu-pipe/finders/multi/guess.h"

enum { SEEDS_MIN = 4, ATTEMPT_STRIDE = 7 /* in rings, between the attempts' series of guesses */ };

/* Taken off each ring's worth when attempts are compared, for the luck in a search. */
#define WORTH_TOLL 2.5F

/* An attempt convinces if its weakest ring is worth this much for each point left unexplained. No ring counts
 * for more than WORTH_SURE. */
#define WORTH_A_POINT 3.0F
#define WORTH_SURE 23.0F

struct attempt {
    float worth; /* of all its rings */
    int count;
    int unexplained; /* points */
    int convincing;  /* so much that no later attempt counts */
    struct band ring[RINGS_SOUGHT_MAX];
};

/* Fits a new ring to the share of each point that it would win from the strays and the rings so far. */
LANE_FN struct fit attempt_fit(struct search search, const struct density *density, struct band ring)
{
    struct moments sum = {0};
    FOR_POINTS (turn, search.points) {
        lane_float own = ring_density(ring, points_miss(search.points, turn, ring));
        moments_add(&sum, search.points.at[turn], ring, own * lane_rough_inverse(own + density->at[turn]));
    }
    return moments_fit(search.tables, &sum, ring, PRIOR_HITS_SEARCH);
}

/* Attempts differ by their `number`, which picks the guesses. Returns attempt->convincing. */
LANE_FN bool attempt_make(struct search search, int number, struct attempt *attempt)
{
    struct density density;
    density_start(&density, search.points, search.tables->stray_density);
    int seeds = guess_prepare(search, &density), count = 0;
    float worth = 0, weakest = WORTH_SURE;
    while (count < RINGS_SOUGHT_MAX && seeds >= SEEDS_MIN) {
        struct band guess;
        if (!guess_best(search, seeds, (number * ATTEMPT_STRIDE + count) * GUESSES, &guess))
            break;
        struct fit fit = attempt_fit(search, &density, guess);
        float ring_worth = fit_worth(fit, density_add(&density, search.points, fit.ring));
        int seeds_left = guess_prepare(search, &density); /* overlaps the sum above */
        if (ring_worth < 0)
            break;
        if (lane_leads())
            attempt->ring[count] = fit.ring;
        count++;
        seeds = seeds_left;
        worth += ring_worth - WORTH_TOLL;
        weakest = lesser(weakest, ring_worth);
    }

    /* A wrong ring is weak, or leaves points unexplained. Each further attempt is less likely to help. */
    bool convincing = WORTH_A_POINT * (seeds + 1 - number) <= weakest;
    if (lane_leads()) {
        attempt->worth = worth;
        attempt->count = count;
        attempt->unexplained = seeds;
        attempt->convincing = convincing;
    }
    return convincing;
}
