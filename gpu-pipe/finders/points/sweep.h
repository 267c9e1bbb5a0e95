/* Scores many circles, one a lane, against all of a flash's points. A third of multi's work is here. */
#pragma once

#include "gpu-pipe/finders/points/points.h"

enum { SWEEP_STRIDE = LANES == 4 ? 4 : 8 }; /* points taken at a time */

struct sweep_points {
    float square[POINTS_MAX], x[POINTS_MAX], y[POINTS_MAX]; /* the square is x^2 + y^2 */
};

/* A point misses the circle by per_square * square + per_x * x + per_y * y + offset: points_miss(),
 * multiplied out. */
struct sweep_circle {
    lane_float per_square, per_x, per_y, offset;
};

LANE_FN void sweep_take(struct sweep_points *sweep, struct points points)
{
    FOR_POINTS (turn, points) {
        lane_float x = points.at[turn].x, y = points.at[turn].y;
        lane_store(sweep->square + turn * LANES, lane_fma(x, x, y * y));
        lane_store(sweep->x + turn * LANES, x);
        lane_store(sweep->y + turn * LANES, y);
    }
}

/* `scale` is that of a struct band. */
LANE_FN struct sweep_circle sweep_circle(lane_float x, lane_float y, lane_float radius_squared,
                                         lane_float scale)
{
    lane_float offset = lane_fma(x, x, lane_fma(y, y, -radius_squared));
    return (struct sweep_circle){scale, -2 * scale * x, -2 * scale * y, scale * offset};
}

/* Adds a stride of points to two sums, so that neither waits for the other. */
LANE_FN void sweep_stride(const struct sweep_points *sweep, const float *weight, int first,
                          struct sweep_circle circle, lane_float sum[2])
{
    for (int i = 0; i < SWEEP_STRIDE; i++) {
        lane_float miss = lane_fma(circle.per_square, sweep->square[first + i], circle.offset);
        miss = lane_fma(circle.per_y, sweep->y[first + i], lane_fma(circle.per_x, sweep->x[first + i], miss));
        sum[i % 2] = lane_fma(lane_parabola(miss), weight[first + i], sum[i % 2]);
    }
}

/* The sum of the points' weights, each tapered by a parabola that ends at the band's edge. The constant
 * `sure` is how many to take without a loop. Weights past `count` are 0. */
LANE_FN lane_float sweep_score(const struct sweep_points *sweep, const float *weight, int sure, int count,
                               struct sweep_circle circle)
{
    lane_float sum[2] = {lane_floats(0.0F), lane_floats(0.0F)};
    UNROLLED
    for (int first = 0; first < sure; first += SWEEP_STRIDE)
        sweep_stride(sweep, weight, first, circle, sum);
    ROLLED
    for (int first = sure; first < count; first += SWEEP_STRIDE)
        sweep_stride(sweep, weight, first, circle, sum);
    return sum[0] + sum[1];
}
