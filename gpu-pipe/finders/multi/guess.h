/* Guesses the next ring: circles through points that no ring explains yet, scored against all points. */
#pragma once

#include "gpu-pipe/finders/multi/model.h"
#include "gpu-pipe/finders/points/sweep.h"

enum { GUESSES = RANK_NUMBERS, SEEDS_MAX = LOOKUP_MAX };

/* Guesses are cut back to this radius, between the usual one and the largest. Seeds so far apart that they
 * need more than GUESS_LIMIT are from two rings. */
#define GUESS_LARGEST 0.992F
#define GUESS_LIMIT 1.01F

/* A point with less density than this is unexplained, and a seed. */
#define DENSITY_EXPLAINED 0.46F

/* What a guess is taken to add. It is above a true ring's, so that points shared with other rings count. */
#define DENSITY_HOPED 1.8F

/* A guess's bonus in log likelihood for each unit of radius, up to the usual one. */
#define RADIUS_BONUS 14.0F

/* A score overrates its guess, so only a guess that scores this many times a ring's cost is fitted. */
#define GUESS_COSTS 1.35F

/* A warp's view of the points, given its rings so far. */
struct guess_desk {
    struct sweep_points sweep;
    union {
        int keys[POINTS_MAX];     /* until the points are loaded */
        float weight[POINTS_MAX]; /* what a new ring through the point would gain from it, in LOG_STEPs */
    };
    float seed_x[SEEDS_MAX + LANES_MAX], seed_y[SEEDS_MAX + LANES_MAX];
} __attribute__((aligned(64)));

/* What one warp works on. */
struct search {
    struct team team;
    const struct finder_tables *tables;
    struct guess_desk *desk;
    struct points points;
};

/* Lays out the desk for the points' present density, and returns the number of seeds. */
LANE_FN int guess_prepare(struct search search, const struct density *density)
{
    struct points points = search.points;
    struct guess_desk *desk = search.desk;
    int seeds = 0;
    lanes_sync();
    FOR_POINTS (turn, points) {
        lane_mask real = points_real(points, turn);
        lane_int gain = lane_rough_log_ratio(density->at[turn] + DENSITY_HOPED, density->at[turn]);
        lane_store(desk->weight + turn * LANES, lane_select(real, lane_to_float(gain), 0.0F));
        unsigned unexplained = lanes_chosen(real & (density->at[turn] < DENSITY_EXPLAINED));
        if (turn < SEEDS_MAX / LANES || seeds < SEEDS_MAX) {
            lane_pack(desk->seed_x + seeds, points.at[turn].x, unexplained);
            lane_pack(desk->seed_y + seeds, points.at[turn].y, unexplained);
            seeds += lanes_count(unexplained);
        }
    }
    lanes_sync();
    return points.turns.most * LANES <= SEEDS_MAX ? seeds : MIN(seeds, (int)SEEDS_MAX);
}

/* Three different seeds for each number. Fractions that grow by steps far from any simple ratio cover all
 * triples more evenly than random ones. The second seed follows the first by less than half of the list, and
 * the third precedes it. */
LANE_FN void guess_draw(lane_int number, int seeds, lane_int seed[3])
{
    int half = (seeds - 1) >> 1;
    seed[0] = lane_fraction_of(number, 53685, seeds);
    seed[1] = seed[0] + 1 + lane_fraction_of(number, 43977, half);
    seed[2] = seed[0] - 1 - lane_fraction_of(number, 36025, half);
    seed[1] = lane_min_unsigned(seed[1], seed[1] - seeds);
    seed[2] = lane_min_unsigned(seed[2], seed[2] + seeds);
}

struct lane_place {
    lane_float x, y;
};

LANE_FN struct lane_place guess_seed(const struct guess_desk *desk, int seeds, lane_int seed)
{
    return (struct lane_place){lane_lookup(desk->seed_x, seeds, seed),
                               lane_lookup(desk->seed_y, seeds, seed)};
}

struct guess {
    lane_float x, y, radius;
    struct sweep_circle sweep;
};

/* The circle through three places, cut back to the radius `largest`. */
LANE_FN struct guess guess_through(float per_band, struct lane_place a, struct lane_place b,
                                   struct lane_place c, float largest)
{
    lane_float bx = b.x - a.x, by = b.y - a.y, cx = c.x - a.x, cy = c.y - a.y;

    /* The centre lies `rise` half chords from the middle of a and b. If that makes the circle too large, c is
     * from another ring, and the largest ring through a and b is the better guess. */
    const float diameter2 = 4 * largest * largest;
    lane_float chord2 = lane_fma(bx, bx, by * by);
    lane_float rise = lane_fma(cx, cx - bx, cy * (cy - by)) * lane_rough_inverse(lane_fma(bx, cy, -by * cx));
    lane_float most2 = lane_max(lane_fma(lane_rough_inverse(chord2), diameter2, -1.0F), 0.0F);
    lane_float most = most2 * lane_rough_inverse_root(most2);
    rise = lane_max(lane_min(rise, most), -most);

    lane_float x = lane_fma(lane_fma(-rise, by, bx), 0.5F, a.x);
    lane_float y = lane_fma(lane_fma(rise, bx, by), 0.5F, a.y);
    lane_float radius2 = 0.25F * chord2 * lane_fma(rise, rise, 1.0F);
    lane_float per_radius = lane_rough_inverse_root(radius2);
    lane_float scale = 0.5F * per_band * per_radius;
    return (struct guess){x, y, radius2 * per_radius, sweep_circle(x, y, radius2, scale)};
}

/* The circle through the three seeds of that number. */
LANE_FN struct guess guess_circle(struct search search, int seeds, lane_int number)
{
    lane_int seed[3];
    guess_draw(number, seeds, seed);
    return guess_through(search.tables->per_band, guess_seed(search.desk, seeds, seed[0]),
                         guess_seed(search.desk, seeds, seed[1]), guess_seed(search.desk, seeds, seed[2]),
                         GUESS_LARGEST);
}

/* About what the circle would be worth. Negative if it is no ring. */
LANE_FN lane_float guess_score(struct search search, const struct guess *guess)
{
    /* A team serves latency, so it takes more points without a loop: unrolled steps overlap. */
    struct points points = search.points;
    int sure = search.team.warps > 1 ? points.turns.sure * LANES : 0;
    int count = MIN(points.count, points.turns.most * LANES);
    lane_float score = sweep_score(&search.desk->sweep, search.desk->weight, sure, count, guess->sweep);
    lane_float radius = guess->radius;
    float bar = GUESS_COSTS * ring_cost(search.tables) + RADIUS_BONUS * RADIUS_USUAL;
    score = lane_fma(lane_min(radius, RADIUS_USUAL), RADIUS_BONUS / LOG_STEP, score - bar / LOG_STEP);
    return lane_select((radius >= search.tables->radius_min) & (radius < GUESS_LIMIT), score, -1.0F);
}

/* The best of the GUESSES guesses from `number` on. False if none is a ring. */
LANE_FN bool guess_best(struct search search, int seeds, int number, struct band *ring)
{
    struct guess guesses[GUESSES / LANES];
    for (int first = 0; first < GUESSES; first += LANES)
        guesses[first / LANES] = guess_circle(search, seeds, number + first + lane_index());
    lane_int best = lane_ints(0);
    for (int first = 0; first < GUESSES; first += LANES) {
        lane_int rank = lane_rank(guess_score(search, &guesses[first / LANES]), first + lane_index());
        best = first ? lane_max_int(best, rank) : rank;
    }
    int winner = lanes_greatest(best), lane = winner & (LANES - 1);
    const struct guess *those = &guesses[(winner & (GUESSES - 1)) / LANES];
    struct circle circle = {lanes_pick(those->x, lane), lanes_pick(those->y, lane),
                            lanes_pick(those->radius, lane)};
    *ring = band_about(circle, search.tables->per_band);
    return winner >= 0;
}
