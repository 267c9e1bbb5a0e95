/* The points that a finder works on, one for each tube that fired, and the rings that it makes of circles. */
#pragma once

#include "gpu-pipe/finders/points/keys.h"

enum { POINT_TURNS = POINTS_MAX / LANES };

/* Where the lanes past the last point lie: no ring comes near. */
#define FAR_AWAY 1e3F

struct lane_point {
    lane_float x, y;
    lane_int time; /* as in a key */
};

/* Point i is lane i % LANES of entry i / LANES. Each warp has a copy of its own. */
struct point_store {
    struct lane_point at[POINT_TURNS];
};

/* Constants that bound a loop over the points. It takes the first `sure` turns without asking whether they
 * hold any, so that their steps can overlap; and it has code and registers for `most`. */
struct turns {
    int sure, most;
};

struct points {
    int count;
    struct turns turns;
    struct lane_point *at; /* in a point_store */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `turn` is declared here. */
#define FOR_POINTS(turn, points)                                                                           \
    UNROLLED_ON_GPU for (int turn = 0; turn < (points).turns.most;                                         \
                         turn++) if (turn >= (points).turns.sure && turn * LANES >= (points).count) break; \
    else
/* NOLINTEND(bugprone-macro-parentheses) */

struct circle {
    float x, y, radius;
};

/* A circle, and the band about it in which its points lie. */
struct band {
    float x, y, radius;
    float scale; /* from a point's squared distance to its miss */
} __attribute__((aligned(16)));

LANE_FN lane_mask points_real(struct points points, int turn)
{
    return lane_index() < points.count - turn * LANES;
}

/* Fills in the points from the keys that keys_choose() listed. */
LANE_FN void points_load(struct points points, const struct finder_tables *tables, const int *keys)
{
    FOR_POINTS (turn, points) {
        lane_mask real = points_real(points, turn);
        lane_int key = lane_select_int(real, lane_load_int(keys + turn * LANES), 0);
        lane_int tube = TUBE_WORDS * key_channel(key);
        points.at[turn].x = lane_select(real, lane_gather(&tables->tube->x, tube), FAR_AWAY);
        points.at[turn].y = lane_gather(&tables->tube->y, tube);
        points.at[turn].time = key_time(key);
    }
}

/* The band reaches 1 / per_width to either side. */
LANE_FN struct band band_about(struct circle circle, float per_width)
{
    return (struct band){circle.x, circle.y, circle.radius, 0.5F * per_width * rough_inverse(circle.radius)};
}

/* How far outside the circle the points lie: 1 at the band's edge. It needs no root, and is good near the
 * circle. */
LANE_FN lane_float point_miss(struct lane_point point, struct band band)
{
    lane_float dx = point.x - band.x, dy = point.y - band.y;
    return lane_fma(dx, dx, lane_fma(dy, dy, -band.radius * band.radius)) * band.scale;
}

LANE_FN lane_float points_miss(struct points points, int turn, struct band band)
{
    return point_miss(points.at[turn], band);
}

/* Sums over the points in a band. It starts as {0}, and takes at most 2,000 of them. */
struct band_tally {
    lane_int hits_and_times;
    struct lane_sum squares;
};

enum { ONE_HIT = 1 << 20 }; /* above any sum of times */

LANE_FN void band_tally_add(struct band_tally *tally, struct lane_point point, struct band band)
{
    lane_float miss = point_miss(point, band);
    lane_mask near = miss * miss < 1;
    tally->hits_and_times += lane_select_int(near, ONE_HIT + point.time, 0);
    lane_sum_add(&tally->squares, lane_select(near, miss, 0.0F), miss);
}

/* One warp describes a circle by the points in its band, which reaches `width` to either side. */
LANE_FN void band_report(const struct finder_tables *tables, const struct band_tally *tally, struct band band,
                         float width, struct ring *ring)
{
    unsigned total = lanes_sum(tally->hits_and_times), hits = total / ONE_HIT;
    float divisor = MAX(hits, 1U), share = rough_inverse(divisor);
    share *= fmaf(-divisor, share, 2); /* no longer rough */
    float time_fine = fmaf(total % ONE_HIT, share, 0.5F - KEY_TIME_ZERO);
    float square = lanes_total(tally->squares) * share;
    float rms_centimm = fmaf(square * rough_inverse_root(square), 100 * width * tables->unit_mm, 0.5F);
    struct ring made = {
        fmaf(band.x, tables->unit_mm, tables->origin_x_mm),
        fmaf(band.y, tables->unit_mm, tables->origin_y_mm),
        band.radius * tables->unit_mm,
        (hit_count_t)hits,
        (uint8_t)lesser(greater(time_fine, 0), HIT_TIME_MAX_FINE),
        (uint16_t)lesser(rms_centimm, UINT16_MAX),
    };
    if (lane_leads())
        *ring = made;
}

LANE_FN void points_report(const struct finder_tables *tables, struct points points, struct band band,
                           float width, struct ring *ring)
{
    struct band_tally tally = {0};
    FOR_POINTS (turn, points)
        band_tally_add(&tally, points.at[turn], band);
    band_report(tables, &tally, band, width, ring);
}
