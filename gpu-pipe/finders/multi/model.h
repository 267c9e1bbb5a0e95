/* The likelihood that the multi finder maximises: hits are strays, spread evenly, or lie near a ring.
 *
 * Densities are shares of the density on the crest of the largest ring. A ring's worth is what it adds to the
 * log likelihood: the sum over points of log(density with it / density without), less its cost.
 *
 * The constants here and in the other multi files were tuned together, on simulated events. */
#pragma once

#include "gpu-pipe/finders/points/points.h"

/* Most particles are so fast that their rings are almost the largest; slower ones make a long tail. */
#define RADIUS_USUAL 0.979F
#define RADIUS_PRIOR_RANGE 0.117F

/* The prior keeps a search on track. It also biases the radius, so the last fit trusts it less. */
#define PRIOR_HITS_SEARCH 1.75F
#define PRIOR_HITS_LAST 0.6F

/* Points within so many bands of a straight line, rms, make a ring that is never worth its place. */
#define STRAIGHT_BANDS 0.48F
#define WORTH_OF_LINE (-100.0F)

struct density {
    lane_float at[POINT_TURNS]; /* laid out as the points are */
};

/* What a ring adds to the density at points that miss it by so much. Its light grows with the square of its
 * radius, and spreads over the circumference. */
LANE_FN lane_float ring_density(struct band ring, lane_float miss)
{
    lane_float taper = lane_parabola(miss);
    return taper * taper * ring.radius;
}

LANE_FN void density_start(struct density *density, struct points points, float strays)
{
    FOR_POINTS (turn, points)
        density->at[turn] = lane_floats(strays);
}

/* Returns each lane's gain in log likelihood, in LOG_STEPs. */
LANE_FN lane_int density_add(struct density *density, struct points points, struct band ring)
{
    lane_int gain = lane_ints(0);
    FOR_POINTS (turn, points) {
        lane_float before = density->at[turn];
        density->at[turn] += ring_density(ring, points_miss(points, turn, ring));
        gain += lane_rough_log_ratio(density->at[turn], before);
    }
    return gain;
}

/* Minus the log of the prior odds of a ring. It is the same for any radius: a large ring promises more hits,
 * but is also more common. */
LANE_FN float ring_cost(const struct finder_tables *tables)
{
    return 4.0F + 0.5F * tables->electron_hits;
}

/* What a ring costs besides, if it owns under half of an electron's hits. */
LANE_FN float ring_faintness(const struct finder_tables *tables, float hits)
{
    return 4.0F * greater(0.47F * tables->electron_hits - hits, 0);
}

/* Weighted sums over the points, of their place from a ring's centre and of how far they miss it. */
struct moments {
    struct lane_sum n, x, y, xx, xy, yy, miss, miss_x, miss_y;
};

LANE_FN void moments_add(struct moments *sum, struct lane_point point, struct band ring, lane_float weight)
{
    lane_float x = point.x - ring.x, y = point.y - ring.y;
    lane_float miss = point_miss(point, ring), weight_x = weight * x, weight_y = weight * y;
    lane_sum_add(&sum->n, weight, lane_floats(1.0F));
    lane_sum_add(&sum->x, weight, x);
    lane_sum_add(&sum->y, weight, y);
    lane_sum_add(&sum->xx, weight_x, x);
    lane_sum_add(&sum->xy, weight_x, y);
    lane_sum_add(&sum->yy, weight_y, y);
    lane_sum_add(&sum->miss, weight, miss);
    lane_sum_add(&sum->miss_x, weight_x, miss);
    lane_sum_add(&sum->miss_y, weight_y, miss);
}

struct fit {
    struct band ring;
    float cost;
};

LANE_FN float fit_worth(struct fit fit, lane_int gain)
{
    return fmaf(lanes_sum(gain), LOG_STEP, -fit.cost);
}

/* Whether the points lie as near to a straight line as they would to a ring, so that they are none. */
LANE_FN bool moments_are_straight(const struct finder_tables *tables, const struct moments *sum)
{
    float hits = lanes_steps(sum->n), x = lanes_steps(sum->x), y = lanes_steps(sum->y);
    float xx = fmaf(hits, lanes_steps(sum->xx), -x * x), yy = fmaf(hits, lanes_steps(sum->yy), -y * y);
    float xy = fmaf(hits, lanes_steps(sum->xy), -x * y), width = STRAIGHT_BANDS * tables->band * hits;
    /* For a long, thin shape, the determinant over the trace is the variance across it. */
    return fmaf(xx, yy, -xy * xy) < width * width * (xx + yy);
}

/* One Gauss-Newton step, in which the prior counts as `prior_hits` at the usual radius. Only ratios of the
 * sums matter, so they stay in their own unit. */
LANE_FN struct fit moments_fit(const struct finder_tables *tables, const struct moments *sum,
                               struct band ring, float prior_hits)
{
    const float one_hit = 1 / SUM_STEP;

    /* The prior has less weight for rings that are well below the usual radius. */
    float below = RADIUS_USUAL - ring.radius;
    float prior = prior_hits * one_hit * greater(fmaf(greater(below, 0), -1 / RADIUS_PRIOR_RANGE, 1), 1e-3F);
    float hits = lanes_steps(sum->n), x = lanes_steps(sum->x), y = lanes_steps(sum->y);
    float miss = fmaf(prior, below * tables->per_band, lanes_steps(sum->miss));

    /* Taking the means away leaves two equations, for the centre. Damping keeps a short arc's in bounds. */
    const float damping = 0.1F * one_hit;
    float per_hit = rough_inverse(hits + prior), mean_x = x * per_hit, mean_y = y * per_hit;
    float xx = fmaf(-mean_x, x, lanes_steps(sum->xx) + damping);
    float yy = fmaf(-mean_y, y, lanes_steps(sum->yy) + damping);
    float xy = fmaf(-mean_x, y, lanes_steps(sum->xy));
    float miss_x = fmaf(-mean_x, miss, lanes_steps(sum->miss_x));
    float miss_y = fmaf(-mean_y, miss, lanes_steps(sum->miss_y));
    float per_determinant = rough_inverse(greater(fmaf(xx, yy, -xy * xy), damping * damping));
    float dx = fmaf(miss_x, yy, -miss_y * xy) * per_determinant;
    float dy = fmaf(miss_y, xx, -miss_x * xy) * per_determinant;
    float dr = fmaf(-mean_x, dx, fmaf(-mean_y, dy, miss * per_hit));

    /* The weights favour the points that suit the old circle, so a plain step would fall short. */
    float stride = 1.48F * tables->band;
    struct circle next = {
        fmaf(stride * ring.radius, dx, ring.x),
        fmaf(stride * ring.radius, dy, ring.y),
        lesser(greater(fmaf(stride, dr, ring.radius), tables->radius_min), RADIUS_LIMIT),
    };
    return (struct fit){band_about(next, tables->per_band),
                        ring_cost(tables) + ring_faintness(tables, hits * SUM_STEP)};
}
