/* From clusters to points, where two clusters of a chamber cross and its other views agree. */
#pragma once

#include "gpu-pipe/tracks/clusters.h"

/* A view gives no cluster this near to the centre of its gap, or this far from it. */
#define BLIND_WITHIN_MM (BEAM_GAP_MM + CELL_PITCH_MM)
#define BLIND_BEYOND_MM 1000.0F

/* A chamber's views lie up to 35 cm apart, so the unknown slope blurs a point. */
#define POINT_SLACK_MM 8.5F
#define POINT_SLACK_PER_MM 0.008F

/* In a chamber with up to so many clusters, a point may lack one view. */
enum { QUIET_CLUSTERS = 7 };

/* A point holds the slots of two clusters, and how many views should have seen it but did not. */
enum { POINT_SLOT_BITS = 8, POINT_SLOT_MASK = (1 << POINT_SLOT_BITS) - 1 };
enum { VIEWS_UV = 3, VIEWS_XY = 12, VIEWS_UVX = 7, VIEWS_ALL = 15 };

LANE_FN lane_mask is_seen(lane_float at_mm)
{
    return lane_abs(lane_abs(at_mm) - (BLIND_BEYOND_MM + BLIND_WITHIN_MM) / 2) <
           (BLIND_BEYOND_MM - BLIND_WITHIN_MM) / 2;
}

struct listed {
    lane_float at_mm, across_x, across_y;
    lane_int slot, view; /* within the chamber */
};

LANE_FN struct listed listed_cluster(const struct search *search, int count, lane_int index)
{
    struct listed listed;
    listed.at_mm = lane_lookup(search->scratch->listed_mm, count, index);
    listed.slot = lane_to_int(lane_lookup(search->scratch->listed_slot, count, index));
    listed.view = listed.slot & (CHAMBER_VIEWS - 1);
    listed.across_x = lane_lookup(search->tables->across_x, CHAMBER_VIEWS, listed.view);
    listed.across_y = lane_lookup(search->tables->across_y, CHAMBER_VIEWS, listed.view);
    return listed;
}

/* How many views lack the point where two clusters cross. More than any point can, if the clusters are
 * parallel or if two views closer together give the same point. */
LANE_FN lane_int point_misses(const struct search *search, int chamber, struct listed a, struct listed b)
{
    lane_float determinant = lane_fma(a.across_x, b.across_y, -a.across_y * b.across_x);
    lane_float scale = exact_inverse(lane_select(a.view == b.view, 1.0F, determinant));
    lane_float x_mm = lane_fma(a.at_mm, b.across_y, -b.at_mm * a.across_y) * scale;
    lane_float y_mm = lane_fma(b.at_mm, a.across_x, -a.at_mm * b.across_x) * scale;
    lane_float slack_mm = lane_fma(lane_abs(x_mm) + lane_abs(y_mm), POINT_SLACK_PER_MM, POINT_SLACK_MM);
    lane_float at_mm[CHAMBER_VIEWS], distance_mm[CHAMBER_VIEWS];
    UNROLLED
    for (int view = 0; view < CHAMBER_VIEWS; view++)
        at_mm[view] = lane_fma(x_mm, search->tables->across_x[view], y_mm * search->tables->across_y[view]);
    cluster_distances(search, chamber, at_mm, distance_mm);
    lane_int found = lane_ints(0), misses = lane_ints(0);
    UNROLLED
    for (int view = 0; view < CHAMBER_VIEWS; view++) {
        found |= lane_select_int(distance_mm[view] < slack_mm, 1 << view, 0);
        misses = lane_count_up(misses, (distance_mm[view] >= slack_mm) & is_seen(at_mm[view]));
    }
    lane_int best = lane_select_int((found & VIEWS_UV) == VIEWS_UV, VIEWS_UV,
                                    lane_select_int((found & VIEWS_XY) == VIEWS_XY, VIEWS_XY, found));
    lane_int own = lane_ints(1) << a.view | lane_ints(1) << b.view;
    return lane_select_int((a.view != b.view) & (own == best), misses, CHAMBER_VIEWS);
}

/* A lane is a pair of the chamber's unused clusters. */
LANE_FN void make_points(struct search *search, int chamber)
{
    enum { QUOTIENT_BITS = 18 };
    int clusters = list_clusters(search, VIEWS_ALL << chamber * CHAMBER_VIEWS);
    int pairs = clusters * (clusters - 1) / 2, inverse = (1 << QUOTIENT_BITS) / MAX(clusters, 1) + 1;
    int misses_max = clusters <= QUIET_CLUSTERS, count = 0;
    FOR_LANES (first, pairs) {
        /* The clusters stand in a circle: each pairs with the next, then with the next but one, and so on. */
        lane_int pair = lane_min_unsigned(first + lane_index(), pairs - 1);
        lane_int turn = pair * inverse >> QUOTIENT_BITS, one = pair - turn * clusters, other = one + turn + 1;
        struct listed a = listed_cluster(search, clusters, one);
        struct listed b = listed_cluster(search, clusters, lane_min_unsigned(other, other - clusters));
        lane_int misses = point_misses(search, chamber, a, b);
        lane_int slots = lane_select_int(a.view < b.view, a.slot | b.slot << POINT_SLOT_BITS,
                                         b.slot | a.slot << POINT_SLOT_BITS);
        unsigned chosen = lanes_chosen((misses <= misses_max) & (first + lane_index() < pairs));
        lane_pack_int(search->scratch->point[chamber] + count, slots | misses << 2 * POINT_SLOT_BITS, chosen);
        count += lanes_count(chosen);
        if (count > POINTS_MAX) {
            search->too_large = true;
            count = 0;
            break;
        }
    }
    if (lane_leads())
        search->scratch->point_count[chamber] = count;
    lanes_sync();
}

LANE_FN int point_slot(int point, int which)
{
    return point >> which * POINT_SLOT_BITS & POINT_SLOT_MASK;
}

LANE_FN bool point_is_unused(const struct search *search, int point)
{
    const float *cluster_mm = search->scratch->cluster_mm;
    return greater(cluster_mm[point_slot(point, 0)], cluster_mm[point_slot(point, 1)]) < NOWHERE_MM;
}

LANE_FN int point_miss_count(int point)
{
    return point >> 2 * POINT_SLOT_BITS;
}

LANE_FN int point_views(int point)
{
    return view_pair(point_slot(point, 0) % CHAMBER_VIEWS, point_slot(point, 1) % CHAMBER_VIEWS);
}
