/* From a seed to a fitted path: first to the nearest clusters, then to the drift distances themselves, where
 * lone hits count too and the path says which side of the wire it is on. A lane is a view. */
#pragma once

#include "gpu-pipe/tracks/seeds.h"
#include "gpu-pipe/tracks/solve.h"

/* A seed with more slack than this is first fitted to the nearest clusters within a share of it. */
#define ROUGH_SLACK_MM 6.0F
#define NEAREST_SHARE 0.47F
#define NEAREST_MM_MAX 30.0F
#define CLUSTER_WEIGHT 8.0F /* 1/mm^2 */
#define CLUSTER_CHI2_MAX 80.0F

/* A hit's weight falls to nothing at so many times its error: while the time is not yet right, and then. */
#define ROUGH_CUT 18.0F
#define FINE_CUT 4.5F

/* Near the wire a hit is this much less precise. */
#define PRECISION_AT_WIRE 0.4F
#define PRECISION_PER_MM 0.35F

#define SURE_RADIUS_MM 4.6F       /* a straw that is crossed closer than this should fire */
#define TIME_ANCHOR_WEIGHT 0.002F /* 1/ns^2 */

#define PATH_MM_MAX 3000.0F
#define PATH_SLOPE_MAX 0.5F

/* Sums across views are made in steps of this, as integers. */
#define FIT_STEP 0x1p-12F

enum { TURN_CLUSTERS, TURN_ROUGH, TURN_FINE, TURNS };
enum { HALF_PLANES = VIEW_PLANES / HALVES };

/* Also false for a NaN. It keeps every later conversion to an integer in range. */
LANE_FN bool line_is_sane(struct line line)
{
    return fabsf(line.x_mm) + fabsf(line.y_mm) < PATH_MM_MAX &&
           fabsf(line.slope_x) + fabsf(line.slope_y) < PATH_SLOPE_MAX;
}

LANE_FN bool path_is_sane(const struct path *path)
{
    return line_is_sane(path->before) && line_is_sane(path->after);
}

LANE_FN lane_int in_steps(lane_float x)
{
    return lane_to_int(x * (1 / FIT_STEP));
}

LANE_FN float steps_total(lane_int steps)
{
    return (float)lanes_sum(steps) * FIT_STEP;
}

/* Pulls each view towards its nearest cluster, and returns their chi2. */
LANE_FN float measure_clusters(const struct search *search, const struct path *path)
{
    struct track_scratch *scratch = search->scratch;
    float slack_mm =
        lesser(NEAREST_SHARE * seed_slack_mm(search->tables, fabsf(path_bend(path))), NEAREST_MM_MAX);
    lane_int chi2 = lane_ints(0);
    lanes_sync();
    FOR_VIEWS (first) {
        lane_float at_mm = cross_views(search->tables, path, first).across_mm,
                   nearest_mm = lane_floats(slack_mm);
        ROLLED
        for (int row = 0; row < search->cluster_rows; row++) {
            lane_float away_mm = lane_load(scratch->cluster_mm + row * STRAW_VIEWS + first) - at_mm;
            nearest_mm = lane_select(lane_abs(away_mm) < lane_abs(nearest_mm), away_mm, nearest_mm);
        }
        lane_float weight = lane_select(nearest_mm < slack_mm, CLUSTER_WEIGHT, 0.0F);
        lane_store(scratch->weight + first, weight);
        lane_store(scratch->pull + first, weight * nearest_mm);
        lane_store(scratch->pull_per_ns + first, lane_floats(0.0F));
        chi2 += in_steps(weight * nearest_mm * nearest_mm);
    }
    lanes_sync();
    return steps_total(chi2);
}

/* Notes each plane's straw nearest to the path, with its first hit, or else with a time later than any. A
 * half has every other plane. */
LANE_FN void collect_hits(const struct search *search, const struct path *path)
{
    const struct tracker_tables *tables = search->tables;
    struct track_scratch *scratch = search->scratch;
    enum { AHEAD = 1 << 16 }; /* keeps what is rounded positive */
    FOR_TWICE (first, STRAW_VIEWS) {
        lane_float from_first_mm =
            cross_views(tables, path, first).across_mm - lane_load(tables->first_wire_mm + first);
        lane_int lowest = lane_to_int(lane_fma(from_first_mm, 1 / CELL_PITCH_MM, (float)(AHEAD - 1))) - AHEAD;
        FOR_HALVES (half) {
            lane_int cell_key[HALF_PLANES], earliest[HALF_PLANES];
            UNROLLED
            for (int i = 0; i < HALF_PLANES; i++) {
                lane_int cell = lowest + ((HALVES * i + half - lowest) & (VIEW_PLANES - 1));
                cell_key[i] = cell * (1 << KEY_CELL_SHIFT);
                earliest[i] = lane_ints(KEY_TIME_MASK);
            }
            ROLLED
            for (int row = 0; row < search->hit_rows; row += 2) {
                lane_int key = lane_load_int(scratch->key[row] + first),
                         next = lane_load_int(scratch->key[row + 1] + first);
                UNROLLED
                for (int i = 0; i < HALF_PLANES; i++)
                    earliest[i] = lane_min_unsigned(lane_min_unsigned(earliest[i], key - cell_key[i]),
                                                    next - cell_key[i]);
            }
            UNROLLED
            for (int i = 0; i < HALF_PLANES; i++)
                lane_store_int(scratch->crossed_key[HALVES * i + half] + first, cell_key[i] + earliest[i]);
        }
    }
}

/* What became of the straws on a path, a byte for each count. */
enum { TALLY_HIT = 1, TALLY_SHARED = 1 << 8, TALLY_HIDDEN = 1 << 16, TALLY_MISS = 1 << 24 };
#define TALLY_MAX UINT8_MAX

/* Weighted sums over a view's hits: of 1, the residual, its change with the track's time, and products. */
struct view_sums {
    lane_float weight, pull, pull_per_ns;
    lane_float chi2, time_pull, time_weight;
    lane_int tally;
};

LANE_FN void add_straw(const struct search *search, struct view_sums *sums, struct crossing crossing,
                       lane_float track_ns, float inverse_cut, int plane, int first)
{
    const struct tracker_tables *tables = search->tables;
    lane_int key = lane_load_int(search->scratch->crossed_key[plane] + first), cell = key >> KEY_CELL_SHIFT;
    lane_float wire_mm = wire_of(tables, cell, first);
    lane_float from_wire_mm =
        lane_fma(crossing.slope, lane_load(tables->plane_z_mm[plane] + first), crossing.across_mm - wire_mm);
    struct drift drift = drift_of(tables, key, track_ns);
    lane_float late_mm = drift.radius_mm - lane_abs(from_wire_mm);
    lane_float precision = lane_min(lane_fma(drift.radius_mm, PRECISION_PER_MM, PRECISION_AT_WIRE), 1.0F) *
                           tables->inverse_resolution_mm;
    lane_mask live = (lane_abs(wire_mm) > BEAM_GAP_MM) & (cell >= 0) & (cell < VIEW_CELLS) &
                     (lane_abs(crossing.along_mm) < STRAW_LENGTH_MM / 2);
    lane_float trust = lane_select(live, lane_parabola(late_mm * precision * inverse_cut), 0.0F);
    lane_float weight = trust * precision * precision;
    lane_float sided = lane_select(from_wire_mm < 0, -weight, weight), timed = weight * drift.mm_per_ns;
    sums->weight += weight;
    sums->pull = lane_fma(sided, late_mm, sums->pull);
    sums->pull_per_ns = lane_fma(-sided, drift.mm_per_ns, sums->pull_per_ns);
    sums->chi2 = lane_fma(weight * late_mm, late_mm, sums->chi2);
    sums->time_pull = lane_fma(timed, late_mm, sums->time_pull);
    sums->time_weight = lane_fma(timed, drift.mm_per_ns, sums->time_weight);
    lane_store_int(search->scratch->fitted_key[plane] + first, lane_select_int(trust > 0, key, -1));

    /* An earlier hit, from whatever cause, would have hidden the track's own. */
    lane_int absent = lane_select_int(late_mm > 0, TALLY_MISS, TALLY_HIDDEN);
    sums->tally +=
        lane_select_int(trust > 0, lane_select_int((key & KEY_USED) == 0, TALLY_HIT, TALLY_SHARED),
                        lane_select_int(live & (lane_abs(from_wire_mm) < SURE_RADIUS_MM), absent, 0));
}

LANE_FN struct view_sums sum_straws(const struct search *search, const struct path *path, float inverse_cut,
                                    int first)
{
    struct crossing crossing = cross_views(search->tables, path, first);
    lane_float track_ns = lane_fma(crossing.along_mm, 1 / SIGNAL_MM_PER_NS, path->time_ns),
               none = lane_floats(0.0F);
    const struct view_sums empty = {none, none, none, none, none, none, lane_ints(0)};
    struct view_sums sums = empty;
    FOR_HALVES (half) {
        struct view_sums part = empty;
        UNROLLED
        for (int i = 0; i < HALF_PLANES; i++)
            add_straw(search, &part, crossing, track_ns, inverse_cut, HALVES * i + half, first);
        sums.weight = halves_add(sums.weight, part.weight);
        sums.pull = halves_add(sums.pull, part.pull);
        sums.pull_per_ns = halves_add(sums.pull_per_ns, part.pull_per_ns);
        sums.chi2 = halves_add(sums.chi2, part.chi2);
        sums.time_pull = halves_add(sums.time_pull, part.time_pull);
        sums.time_weight = halves_add(sums.time_weight, part.time_weight);
        sums.tally = halves_add(sums.tally, part.tally);
    }
    return sums;
}

/* Pulls each view towards its hits and counts them. Returns how much later the track is than the path says,
 * judging within each view, where the hits on both sides make that independent of the position. */
LANE_FN float measure_hits(const struct search *search, struct fit *fit, float inverse_cut)
{
    struct track_scratch *scratch = search->scratch;
    lane_int zero = lane_ints(0), chi2 = zero, time_pull = zero, time_weight = zero, tallies = zero,
             views = zero;
    lanes_sync();
    FOR_TWICE (first, STRAW_VIEWS) {
        struct view_sums sums = sum_straws(search, &fit->path, inverse_cut, first);
        if (!in_first_half())
            continue;
        lane_store(scratch->weight + first, sums.weight);
        lane_store(scratch->pull + first, sums.pull);
        lane_store(scratch->pull_per_ns + first, sums.pull_per_ns);
        lane_float mm_per_ns = sums.pull_per_ns * exact_inverse(sums.weight + ANCHOR_WEIGHT);
        chi2 += in_steps(sums.chi2);
        time_pull += in_steps(lane_fma(mm_per_ns, sums.pull, sums.time_pull));
        time_weight += in_steps(lane_fma(-mm_per_ns, sums.pull_per_ns, sums.time_weight));
        tallies += sums.tally;
        views += lane_select_int((sums.tally & TALLY_MAX) > 0, lane_ints(1) << (first + lane_index()), 0);
    }
    lanes_sync();
    int tally = lanes_sum(tallies), seen = lanes_sum(views);
    fit->hits = tally & TALLY_MAX;
    fit->shared = tally / TALLY_SHARED & TALLY_MAX;
    fit->hidden = tally / TALLY_HIDDEN & TALLY_MAX;
    fit->misses = tally / TALLY_MISS;
    fit->views = lanes_count(seen);
    fit->chambers = lanes_count((seen | seen >> 1 | seen >> 2 | seen >> 3) & 0x1111);
    fit->chi2 = steps_total(chi2);
    return steps_total(time_pull) * exact_inverse(steps_total(time_weight) + TIME_ANCHOR_WEIGHT);
}

/* A seed that scatters little is near enough to its hits as it is. */
LANE_FN int first_turn_of(const struct tracker_tables *tables, const struct path *seed)
{
    return seed_slack_mm(tables, fabsf(path_bend(seed))) > ROUGH_SLACK_MM ? TURN_CLUSTERS : TURN_ROUGH;
}

/* True if a track lies near fit->path, which is good enough to start from that turn. */
LANE_FN bool fit_path(const struct search *search, struct fit *fit, int first_turn)
{
    if (!path_is_sane(&fit->path))
        return false;
    ROLLED
    for (int turn = first_turn; turn < TURNS; turn++) {
        float later_ns = 0;
        if (turn == TURN_CLUSTERS) {
            fit->chi2 = measure_clusters(search, &fit->path);
        } else {
            if (turn == MAX(first_turn, TURN_ROUGH))
                collect_hits(search, &fit->path);
            later_ns = measure_hits(search, fit, turn == TURN_ROUGH ? 1 / ROUGH_CUT : 1 / FINE_CUT);
            if (!has_enough_hits(fit))
                return false;
        }
        fit->chi2 += solve_path(search, &fit->path, later_ns);
        if (!path_is_sane(&fit->path) || (turn == TURN_CLUSTERS && fit->chi2 > CLUSTER_CHI2_MAX))
            return false;
    }
    fit->merit = merit_of(&search->tables->apparatus, fit);
    return fit->merit > MERIT_MIN;
}
