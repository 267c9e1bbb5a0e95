/* One step of the least-squares fit. Its unknowns are the track's x and y in each chamber. The views measure
 * them, and three conditions tie them together, as tightly as scattering allows: the two lines meet in the
 * magnet, and in y the track has no kink in the second chamber nor in the third. */
#pragma once

#include "gpu-pipe/tracks/views.h"

/* Holds in place what a chamber does not measure. In 1/mm^2. */
#define ANCHOR_WEIGHT 0.002F

#define SCATTER_MIN 3e-6F

/* Here a lane is a chamber, and every fourth lane the same one. */
LANE_FN lane_int lane_chamber(void)
{
    return lane_index() & (STRAW_CHAMBERS - 1);
}

LANE_FN lane_float chamber_view(const float by_view[STRAW_VIEWS], int view)
{
    return lane_lookup(by_view, STRAW_VIEWS, lane_chamber() * CHAMBER_VIEWS + view);
}

LANE_FN lane_float chambers_sum(lane_float x)
{
    x += lanes_swap(x, 1);
    return x + lanes_swap(x, 2);
}

/* What a chamber's own views say: how far to move, the covariance of that, and what chi2 would gain. */
struct shift {
    lane_float x_mm, y_mm;
    lane_float xx, xy, yy;
    lane_float gain;
};

/* A view's pull is its weight times the distance from the path to its measurement. */
LANE_FN struct shift chamber_shift(const struct track_scratch *scratch, float later_ns)
{
    enum { U, V, X, Y };
    lane_float weight[CHAMBER_VIEWS], pull[CHAMBER_VIEWS];
    UNROLLED
    for (int view = 0; view < CHAMBER_VIEWS; view++) {
        weight[view] = chamber_view(scratch->weight, view);
        pull[view] =
            lane_fma(later_ns, chamber_view(scratch->pull_per_ns, view), chamber_view(scratch->pull, view));
    }
    lane_float both = lane_fma(0.5F, weight[U] + weight[V], ANCHOR_WEIGHT);
    lane_float xx = both + weight[X], yy = both + weight[Y], xy = 0.5F * (weight[V] - weight[U]);
    lane_float pull_x = lane_fma((float)M_SQRT1_2, pull[V] + pull[U], pull[X]);
    lane_float pull_y = lane_fma((float)M_SQRT1_2, pull[V] - pull[U], pull[Y]);
    lane_float scale = exact_inverse(lane_fma(xx, yy, -xy * xy));
    struct shift shift;
    shift.xx = yy * scale;
    shift.xy = -xy * scale;
    shift.yy = xx * scale;
    shift.x_mm = lane_fma(shift.xx, pull_x, shift.xy * pull_y);
    shift.y_mm = lane_fma(shift.xy, pull_x, shift.yy * pull_y);
    shift.gain = lane_fma(shift.x_mm, pull_x, shift.y_mm * pull_y);
    return shift;
}

/* A number for each condition. */
struct triple {
    lane_float meet, second, third;
};

/* By how much each is missed, and the covariance of that. */
struct conditions {
    struct triple miss;
    lane_float mm, ms, mt, ss, st, tt;
};

/* Of the path, once every chamber has shifted it. */
LANE_FN struct conditions conditions_of(const struct tracker_tables *tables, const struct path *path,
                                        struct triple lever, struct shift shift)
{
    float second_mm = tables->chamber_z_mm[1], third_mm = tables->chamber_z_mm[2];
    float between = (fmaf(path->after.slope_y, third_mm, path->after.y_mm) -
                     fmaf(path->before.slope_y, second_mm, path->before.y_mm)) *
                    tables->inverse_gap_mm[1];
    float scatter = path_bend(path) * tables->scatter_per_bend;
    float scatter2 = fmaf(scatter, scatter, SCATTER_MIN * SCATTER_MIN);
    lane_float meet_xy = lever.meet * shift.xy, second_yy = lever.second * shift.yy;
    struct conditions all;
    all.miss.meet = chambers_sum(lever.meet * shift.x_mm) + (path->after.x_mm - path->before.x_mm);
    all.miss.second = chambers_sum(lever.second * shift.y_mm) + (between - path->before.slope_y);
    all.miss.third = chambers_sum(lever.third * shift.y_mm) + (path->after.slope_y - between);
    all.mm = lane_fma(scatter2, fmaf(second_mm, second_mm, third_mm * third_mm),
                      chambers_sum(lever.meet * shift.xx * lever.meet));
    all.ms = chambers_sum(meet_xy * lever.second);
    all.mt = chambers_sum(meet_xy * lever.third);
    all.ss = chambers_sum(second_yy * lever.second) + scatter2;
    all.st = chambers_sum(second_yy * lever.third);
    all.tt = chambers_sum(lever.third * shift.yy * lever.third) + scatter2;
    return all;
}

/* The misses over their covariance, by elimination. */
LANE_FN struct triple conditions_tension(const struct conditions *all)
{
    lane_float per_mm = exact_inverse(all->mm), second_share = all->ms * per_mm,
               third_share = all->mt * per_mm;
    lane_float ss = lane_fma(-second_share, all->ms, all->ss), st = lane_fma(-second_share, all->mt, all->st);
    lane_float tt = lane_fma(-third_share, all->mt, all->tt),
               scale = exact_inverse(lane_fma(ss, tt, -st * st));
    lane_float second = lane_fma(-second_share, all->miss.meet, all->miss.second);
    lane_float third = lane_fma(-third_share, all->miss.meet, all->miss.third);
    struct triple tension;
    tension.second = lane_fma(tt, second, -st * third) * scale;
    tension.third = lane_fma(ss, third, -st * second) * scale;
    tension.meet = lane_fma(-third_share, tension.third,
                            lane_fma(-second_share, tension.second, all->miss.meet * per_mm));
    return tension;
}

/* Moves the line through that chamber and the next. */
LANE_FN void move_line(const struct tracker_tables *tables, struct line *line, struct shift shift,
                       int chamber)
{
    float x_mm = lanes_pick(shift.x_mm, chamber), y_mm = lanes_pick(shift.y_mm, chamber);
    float slope_x = (lanes_pick(shift.x_mm, chamber + 1) - x_mm) * tables->inverse_gap_mm[chamber];
    float slope_y = (lanes_pick(shift.y_mm, chamber + 1) - y_mm) * tables->inverse_gap_mm[chamber];
    line->slope_x += slope_x;
    line->slope_y += slope_y;
    line->x_mm += fmaf(-slope_x, tables->chamber_z_mm[chamber], x_mm);
    line->y_mm += fmaf(-slope_y, tables->chamber_z_mm[chamber], y_mm);
}

/* Moves the path to where the scratch's weights and pulls want it, once it is that much later. Returns what
 * must be added to the measurements' chi2 before the move, to get the whole chi2 after it. */
LANE_FN float solve_path(const struct search *search, struct path *path, float later_ns)
{
    const struct tracker_tables *tables = search->tables;
    struct triple lever = {lane_lookup(tables->lever[MEET], STRAW_CHAMBERS, lane_chamber()),
                           lane_lookup(tables->lever[SECOND], STRAW_CHAMBERS, lane_chamber()),
                           lane_lookup(tables->lever[THIRD], STRAW_CHAMBERS, lane_chamber())};
    struct shift shift = chamber_shift(search->scratch, later_ns);
    struct conditions all = conditions_of(tables, path, lever, shift);
    struct triple tension = conditions_tension(&all);

    lane_float force_x = lever.meet * tension.meet;
    lane_float force_y = lane_fma(lever.second, tension.second, lever.third * tension.third);
    shift.x_mm -= lane_fma(shift.xx, force_x, shift.xy * force_y);
    shift.y_mm -= lane_fma(shift.xy, force_x, shift.yy * force_y);
    move_line(tables, &path->before, shift, 0);
    move_line(tables, &path->after, shift, 2);
    path->time_ns += later_ns;

    lane_float strain = lane_fma(tension.meet, all.miss.meet,
                                 lane_fma(tension.second, all.miss.second, tension.third * all.miss.third));
    return lanes_pick(strain - chambers_sum(shift.gain), 0);
}
