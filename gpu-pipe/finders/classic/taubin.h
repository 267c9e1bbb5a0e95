/* Taubin's algebraic circle fit (IEEE Trans. PAMI 13, 1991). Every warp that calls it gets the same result.
 */
#pragma once

#include "gpu-pipe/finders/points/points.h"

/* Those of `count` points whose distance from (centre_x, centre_y) lies between two radii. */
struct annulus {
    const float *x, *y;
    int count;
    float centre_x, centre_y, inner_squared, outer_squared;
};

LANE_FN struct annulus annulus_around(const float *x, const float *y, int count, struct circle circle,
                                      float band)
{
    float inner = fmaxf(circle.radius - band, 0), outer = circle.radius + band;
    return (struct annulus){x, y, count, circle.x, circle.y, inner * inner, outer * outer};
}

/* Which of the points from `first` belong. */
LANE_FN lane_mask annulus_holds(const struct annulus *annulus, int first)
{
    lane_float dx = lane_load(annulus->x + first) - annulus->centre_x;
    lane_float dy = lane_load(annulus->y + first) - annulus->centre_y, squared = lane_fma(dx, dx, dy * dy);
    return (first + lane_index() < annulus->count) & (squared >= annulus->inner_squared) &
           (squared <= annulus->outer_squared);
}

/* Coordinates that have their origin at the points' mean, and 1 at the farthest of them. Fixed-point sums are
 * precise in these, whatever the size of the detector. */
struct taubin_frame {
    int count;
    float x, y, length;
};

LANE_FN struct taubin_frame taubin_frame_of(const struct annulus *points, float reach)
{
    lane_int count = lane_ints(0);
    struct lane_sum sum_x = {0}, sum_y = {0};
    FOR_LANES (first, points->count) {
        lane_mask held = annulus_holds(points, first);
        count += lane_select_int(held, 1, 0);
        lane_sum_add(&sum_x, lane_select(held, lane_load(points->x + first), 0.0F), lane_floats(1 / reach));
        lane_sum_add(&sum_y, lane_select(held, lane_load(points->y + first), 0.0F), lane_floats(1 / reach));
    }
    struct taubin_frame frame = {lanes_sum(count), 0, 0, 0};
    frame.x = lanes_total(sum_x) * reach / MAX(frame.count, 1);
    frame.y = lanes_total(sum_y) * reach / MAX(frame.count, 1);

    lane_float farthest = lane_floats(1e-12F);
    FOR_LANES (first, points->count) {
        lane_float dx = lane_load(points->x + first) - frame.x, dy = lane_load(points->y + first) - frame.y;
        farthest =
            lane_max(farthest, lane_select(annulus_holds(points, first), lane_fma(dx, dx, dy * dy), 0.0F));
    }
    /* Positive floats compare as their bits do. */
    frame.length = sqrtf(lanes_same(lane_from_bits(lane_ints(lanes_greatest(lane_bits(farthest))))));
    return frame;
}

/* Means of products, in which z is x^2 + y^2. */
struct taubin_moments {
    float xx, xy, yy, xz, yz, zz;
};

LANE_FN struct taubin_moments taubin_moments_of(const struct annulus *points, struct taubin_frame frame)
{
    struct lane_sum xx = {0}, xy = xx, yy = xx, xz = xx, yz = xx, zz = xx;
    float scale = 1 / frame.length, share = 1.0F / frame.count;
    FOR_LANES (first, points->count) {
        lane_mask held = annulus_holds(points, first);
        lane_float x = lane_select(held, (lane_load(points->x + first) - frame.x) * scale, 0.0F);
        lane_float y = lane_select(held, (lane_load(points->y + first) - frame.y) * scale, 0.0F);
        lane_float z = lane_fma(x, x, y * y);
        lane_sum_add(&xx, x, x);
        lane_sum_add(&xy, x, y);
        lane_sum_add(&yy, y, y);
        lane_sum_add(&xz, x, z);
        lane_sum_add(&yz, y, z);
        lane_sum_add(&zz, z, z);
    }
    return (struct taubin_moments){lanes_total(xx) * share, lanes_total(xy) * share, lanes_total(yy) * share,
                                   lanes_total(xz) * share, lanes_total(yz) * share, lanes_total(zz) * share};
}

/* The circle is the least eigenvector of the covariance of (x, y, w), where w = z / (2 sqrt(mean z)). From 0,
 * Newton's method climbs to the least eigenvalue and never passes it. */
LANE_FN float taubin_eigenvalue(struct taubin_moments m)
{
    float mean_z = m.xx + m.yy, to_w = 0.25F / mean_z, ww = (m.zz - mean_z * mean_z) * to_w;
    float xw_xw = m.xz * m.xz * to_w, xw_yw = m.xz * m.yz * to_w, yw_yw = m.yz * m.yz * to_w, value = 0;
    for (int step = 0; step < 3; step++) {
        float x = m.xx - value, y = m.yy - value, w = ww - value, plane = x * y - m.xy * m.xy;
        float determinant = w * plane - xw_xw * y - yw_yw * x + 2 * xw_yw * m.xy;
        value += determinant / fmaxf(plane + (x + y) * w - xw_xw - yw_yw, 1e-9F);
    }
    return value;
}

/* Returns how many points it fitted; 0, and *circle as it was, if they are too few or lie on a line. No point
 * lies further than `reach` from the origin. */
LANE_FN int taubin_fit(const struct annulus *points, float reach, struct circle *circle)
{
    struct taubin_frame frame = taubin_frame_of(points, reach);
    if (frame.count < 3)
        return 0;
    struct taubin_moments m = taubin_moments_of(points, frame);
    if (m.xx * m.yy - m.xy * m.xy < 1e-6F)
        return 0;
    float value = taubin_eigenvalue(m), xx = m.xx - value, yy = m.yy - value, plane = xx * yy - m.xy * m.xy;
    if (!(plane > 1e-6F))
        return 0;
    float x = (m.xz * yy - m.yz * m.xy) / (2 * plane), y = (m.yz * xx - m.xz * m.xy) / (2 * plane);
    *circle = (struct circle){frame.x + x * frame.length, frame.y + y * frame.length,
                              sqrtf(x * x + y * y + m.xx + m.yy) * frame.length};
    return frame.count;
}
