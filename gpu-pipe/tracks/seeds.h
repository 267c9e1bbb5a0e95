/* From points to seeds. Points in two chambers fix a track but for its bend; each cluster of the other two
 * chambers proposes one, and their eight views judge it. */
#pragma once

#include "gpu-pipe/tracks/merit.h"
#include "gpu-pipe/tracks/points.h"

/* How far from a seed its clusters can lie: for the resolution, and three times the scattering over 25 m. */
#define SEED_SLACK_MM 1.8F
#define SEED_SCATTER_MM 80000.0F

#define SLOPE_Y_MAX 0.03F /* no steeper track from the decay region crosses all chambers */

/* A seed scores up to 1 for each view with a cluster near it. It loses for each view without, for each that
 * its points lack, and for its rarity. */
#define SEED_MISS_COST 0.17F
#define POINT_MISS_COST 0.34F
#define RARITY_SHARE 0.1F
#define SEED_SCORE_MIN 0.7F

/* The tracks through two points: the line before the magnet is unbent + bend * per_bend. */
struct family {
    float unbent[LINE_TERMS], per_bend[LINE_TERMS];
};

LANE_FN struct family family_through(const struct search *search, const struct stage *stage, int near,
                                     int far)
{
    /* A copy, which the GPU makes in a few wide loads. */
    const struct seed_solution solution = stage->solution[point_views(near)][point_views(far)];
    struct family family;
    UNROLLED
    for (int term = 0; term < LINE_TERMS; term++) {
        family.per_bend[term] = solution.per_bend[term];
        family.unbent[term] = solution.offset[term];
        UNROLLED
        for (int i = 0; i < 4; i++)
            family.unbent[term] = fmaf(search->scratch->cluster_mm[point_slot(i < 2 ? near : far, i % 2)],
                                       solution.per_mm[i][term], family.unbent[term]);
    }
    return family;
}

LANE_FN struct path family_path(const struct family *family, float bend)
{
    struct line line = {fmaf(bend, family->per_bend[LINE_X], family->unbent[LINE_X]),
                        fmaf(bend, family->per_bend[LINE_SLOPE_X], family->unbent[LINE_SLOPE_X]),
                        fmaf(bend, family->per_bend[LINE_Y], family->unbent[LINE_Y]),
                        fmaf(bend, family->per_bend[LINE_SLOPE_Y], family->unbent[LINE_SLOPE_Y])};
    struct path path = {line, line, 0};
    path.after.slope_x += bend;
    return path;
}

/* Notes where the family meets each view: at unbent_mm + bend * lever_mm. Where the lever is 0 its inverse is
 * no number, but no cluster there proposes a bend. */
LANE_FN void project_family(const struct search *search, const struct family *family)
{
    struct path unbent = family_path(family, 0), bent = family_path(family, 1);
    lanes_sync();
    FOR_VIEWS (first) {
        lane_float unbent_mm = cross_views(search->tables, &unbent, first).across_mm;
        lane_store(search->scratch->unbent_mm + first, unbent_mm);
        lane_float lever_mm = cross_views(search->tables, &bent, first).across_mm - unbent_mm;
        lane_store(search->scratch->lever_mm + first, lever_mm);
        lane_store(search->scratch->bend_per_mm + first, exact_inverse(lever_mm));
    }
    lanes_sync();
}

#define seed_slack_mm(tables, bend_size) \
    ((bend_size) * ((tables)->scatter_per_bend * SEED_SCATTER_MM) + SEED_SLACK_MM)

LANE_FN lane_float score_chamber(const struct search *search, int chamber, lane_float bend, lane_float per_mm)
{
    const float *unbent_mm = search->scratch->unbent_mm + chamber * CHAMBER_VIEWS;
    const float *lever_mm = search->scratch->lever_mm + chamber * CHAMBER_VIEWS;
    lane_float at_mm[CHAMBER_VIEWS], distance_mm[CHAMBER_VIEWS], score = lane_floats(0.0F);
    UNROLLED
    for (int view = 0; view < CHAMBER_VIEWS; view++)
        at_mm[view] = lane_fma(bend, lever_mm[view], unbent_mm[view]);
    cluster_distances(search, chamber, at_mm, distance_mm);
    UNROLLED
    for (int view = 0; view < CHAMBER_VIEWS; view++) {
        lane_float nearness = lane_parabola(distance_mm[view] * per_mm);
        score += lane_select(is_seen(at_mm[view]) & (nearness == 0), -SEED_MISS_COST, nearness);
    }
    return score;
}

LANE_FN lane_float score_bends(const struct search *search, const struct stage *stage, lane_float bend)
{
    lane_float score = lane_floats(0.0F),
               per_mm = lane_rough_inverse(seed_slack_mm(search->tables, lane_abs(bend)));
    FOR_HALVES (half)
        score = halves_add(score, score_chamber(search, stage->other[half], bend, per_mm));
    return score;
}

LANE_FN lane_float family_rarity(const struct search *search, const struct family *family, lane_float bend)
{
    lane_float line[LINE_TERMS];
    UNROLLED
    for (int term = 0; term < LINE_TERMS; term++)
        line[term] = lane_fma(bend, family->per_bend[term], family->unbent[term]);
    return rarity(&search->tables->apparatus, line, bend);
}

/* Lists the clusters that can propose a bend. */
LANE_FN int list_proposers(const struct search *search, const struct stage *stage)
{
    return list_clusters(search, VIEWS_UVX << stage->other[0] * CHAMBER_VIEWS |
                                     VIEWS_UVX << stage->other[1] * CHAMBER_VIEWS);
}

/* The listed cluster whose bend scores best, if that is at least `score_min`; or -1. A lane is a proposer. */
LANE_FN int best_proposer(const struct search *search, const struct stage *stage, const struct family *family,
                          int proposers, float score_min)
{
    enum { NUMBERS = 128, SCORE_STEPS = 256 };
    static_assert((int)LISTED_MAX <= (int)NUMBERS, "a rank holds a proposer's number");
    const struct track_scratch *scratch = search->scratch;
    lane_int best = lane_ints(-1);
    FOR_TWICE (first, proposers) {
        lane_int number = first + lane_index();
        lane_float slot =
            lane_select(number < proposers, lane_load(scratch->listed_slot + first), scratch->listed_slot[0]);
        lane_int view = lane_to_int(slot) & (STRAW_VIEWS - 1);
        lane_float away_mm =
            lane_load(scratch->listed_mm + first) - lane_lookup(scratch->unbent_mm, STRAW_VIEWS, view);
        lane_float bend = away_mm * lane_lookup(scratch->bend_per_mm, STRAW_VIEWS, view);
        lane_mask sought = (number < proposers) & (lane_abs(bend) < search->tables->bend_max);
        bend = lane_select(sought, bend, 0.0F);
        lane_float surplus = score_bends(search, stage, bend) - score_min;
        if (!lanes_chosen(sought & (surplus >= 0)))
            continue;
        surplus = lane_fma(family_rarity(search, family, bend), -RARITY_SHARE, surplus);
        lane_int rank = lane_to_int(lane_max(surplus, 0.0F) * (float)SCORE_STEPS) * NUMBERS + number;
        best = lane_max_int(best, lane_select_int(sought & (surplus >= 0), rank, -1));
    }
    return lanes_greatest(best) % NUMBERS;
}

/* The path through both points and the best proposer. Returns its slot, or -1 if none is worth a fit. */
LANE_FN int seed_path(struct search *search, const struct stage *stage, int proposers, int near, int far,
                      struct path *path)
{
    const struct track_scratch *scratch = search->scratch;
    int misses = point_miss_count(near) + point_miss_count(far);

    struct family family = family_through(search, stage, near, far);
    if (fabsf(family.unbent[LINE_SLOPE_Y]) > SLOPE_Y_MAX)
        return -1;
    search->seeds_left--;
    project_family(search, &family);
    int number =
        best_proposer(search, stage, &family, proposers, SEED_SCORE_MIN + POINT_MISS_COST * (float)misses);
    if (number < 0)
        return -1;
    int slot = (int)scratch->listed_slot[number], view = slot % STRAW_VIEWS;
    *path = family_path(&family,
                        (scratch->listed_mm[number] - scratch->unbent_mm[view]) * scratch->bend_per_mm[view]);
    return slot;
}
