/* From hits to clusters. A track between two wires leaves drift distances that add up to the wires' spacing.
 * That settles left and right, and it fails for hits that are out of time. */
#pragma once

#include "gpu-pipe/tracks/views.h"

/* Slack in that sum, beyond the tables', for the slope, which grows away from the beam. */
#define PAIR_SLACK_PER_MM 0.0005F

/* Three straws in a row give two pairs this close. */
#define SAME_CLUSTER_MM 0.7F

struct drift {
    lane_float radius_mm, mm_per_ns;
};

/* The inverse of drift_time_ns(), for a track at that time. */
LANE_FN struct drift drift_of(const struct tracker_tables *tables, lane_int key, lane_float track_ns)
{
    lane_float time =
        lane_to_float((key & KEY_TIME_MASK) + (tables->first_fine + STRAW_STEP_FINE / 2) * KEY_TIME_STEP);
    lane_float drift_ns = lane_max(lane_fma(time, (float)FINE_NS / KEY_TIME_STEP, -track_ns), 0.0F);
    lane_float slowness2 = lane_fma(drift_ns, 4 * DRIFT_NS_PER_MM2, DRIFT_NS_PER_MM * DRIFT_NS_PER_MM);
    lane_float speed = lane_rough_inverse_root(slowness2);
    struct drift drift = {lane_fma(slowness2, speed, -DRIFT_NS_PER_MM) * (0.5F / DRIFT_NS_PER_MM2), speed};
    return drift;
}

LANE_FN lane_float wire_of(const struct tracker_tables *tables, lane_int cell, int first)
{
    return lane_fma(lane_to_float(cell), CELL_PITCH_MM, lane_load(tables->first_wire_mm + first));
}

/* Puts the hits of the drift window in their views' columns, and returns the most that one view has. */
LANE_FN int deal_hits(const struct search *search, const struct straw_hit *hits, int hit_count)
{
    struct track_scratch *scratch = search->scratch;
    int first_fine = search->tables->first_fine;
    unsigned span_fine = search->tables->span_fine;
    lanes_sync();
    FOR_VIEWS (first)
        lane_store_int(scratch->count + first, lane_ints(0));
    lanes_sync();
    FOR_EACH (index, hit_count) {
        unsigned channel = hits[index].channel, time = hits[index].time_fine - first_fine;
        view_append(scratch, channel / VIEW_CHANNELS % STRAW_VIEWS,
                    (int)(channel % VIEW_CHANNELS << KEY_CELL_SHIFT | time * KEY_TIME_STEP),
                    (channel < STRAW_CHANNELS) & (time < span_fine));
    }
    lanes_sync();
    lane_int rows = lane_ints(0);
    FOR_VIEWS (first)
        rows = lane_max_int(rows, lane_load_int(scratch->count + first));
    return lanes_greatest(rows);
}

/* Sorts every column, and pads it with KEY_NONE to one row past the longest. */
LANE_FN void sort_hits(const struct search *search)
{
    struct track_scratch *scratch = search->scratch;
    FOR_VIEWS (first) {
        lane_int count = lane_load_int(scratch->count + first);
        ROLLED
        for (int row = 0; row < search->hit_rows; row++) {
            lane_int key = lane_select_int(count > row, lane_load_int(scratch->key[row] + first), KEY_NONE);
            ROLLED
            for (int above = 0; above < row; above++) {
                lane_int other = lane_load_int(scratch->key[above] + first);
                lane_store_int(scratch->key[above] + first, lane_min_unsigned(key, other));
                key = lane_max_int(key, other);
            }
            lane_store_int(scratch->key[row] + first, key);
        }
        lane_store_int(scratch->key[search->hit_rows] + first, lane_ints(KEY_NONE));
    }
}

/* Pairs each straw's first hit with that of the straw before it. Returns how many clusters each view has.
 * There are fewer than hits, so an empty row follows them, if there is room. */
LANE_FN lane_int pair_hits(const struct search *search, int first)
{
    const struct tracker_tables *tables = search->tables;
    float *clusters = search->scratch->cluster_mm + first;
    lane_int count = lane_ints(0), last_cell = lane_ints(-VIEW_CELLS);
    lane_float zero = lane_floats(0.0F), last_cluster_mm = lane_floats(NOWHERE_MM);
    struct drift last = {zero, zero};
    ROLLED
    for (int row = 0; row < search->hit_rows; row++) {
        lane_int key = lane_load_int(search->scratch->key[row] + first), cell = key >> KEY_CELL_SHIFT;
        lane_int cells = cell - last_cell;
        struct drift drift = drift_of(tables, key, zero);
        lane_float excess_mm =
            lane_fma(lane_to_float(cells), -CELL_PITCH_MM, drift.radius_mm + last.radius_mm);
        lane_float at_mm = lane_fma(excess_mm, 0.5F, wire_of(tables, cell, first) - drift.radius_mm);
        lane_float slack_mm = lane_fma(drift.mm_per_ns + last.mm_per_ns, tables->pair_slack_ns,
                                       lane_fma(lane_abs(at_mm), PAIR_SLACK_PER_MM, tables->pair_slack_mm));
        lane_mask paired = (cells > 0) & (cells <= 2) & (lane_abs(excess_mm) < slack_mm) &
                           (lane_abs(at_mm - last_cluster_mm) > SAME_CLUSTER_MM);

        if (row < VIEW_CLUSTERS_MAX)
            lane_store(clusters + row * STRAW_VIEWS, lane_floats(NOWHERE_MM));
        column_put(clusters, lane_select_int(paired, count, VIEW_CLUSTERS_MAX), MIN(row, VIEW_CLUSTERS_MAX),
                   at_mm);
        count = lane_count_up(count, paired);
        last_cluster_mm = lane_select(paired, at_mm, last_cluster_mm);
        last.radius_mm = lane_select(cells > 0, drift.radius_mm, last.radius_mm);
        last.mm_per_ns = lane_select(cells > 0, drift.mm_per_ns, last.mm_per_ns);
        last_cell = cell;
    }
    return count;
}

LANE_FN void make_clusters(struct search *search, const struct straw_hit *hits, int hit_count)
{
    search->hit_rows = deal_hits(search, hits, hit_count);
    search->too_large = search->hit_rows > VIEW_HITS_MAX;
    if (search->too_large)
        return;
    sort_hits(search);
    lane_int most = lane_ints(0), all = lane_ints(0);
    FOR_VIEWS (first) {
        lane_int count = pair_hits(search, first);
        most = lane_max_int(most, count);
        all += count;
    }
    lanes_sync();
    search->cluster_rows = lanes_greatest(most);
    search->clusters_left = lanes_sum(all);
    search->too_large = search->cluster_rows > VIEW_CLUSTERS_MAX;
}

/* From each lane's positions in a chamber's views to the nearest clusters. */
LANE_FN void cluster_distances(const struct search *search, int chamber,
                               const lane_float at_mm[CHAMBER_VIEWS], lane_float distance_mm[CHAMBER_VIEWS])
{
    const float *clusters = search->scratch->cluster_mm + chamber * CHAMBER_VIEWS;
    UNROLLED
    for (int view = 0; view < CHAMBER_VIEWS; view++)
        distance_mm[view] = lane_abs(at_mm[view] - clusters[view]);
    ROLLED
    for (int row = 1; row < search->cluster_rows; row++) {
        UNROLLED
        for (int view = 0; view < CHAMBER_VIEWS; view++)
            distance_mm[view] =
                lane_min(distance_mm[view], lane_abs(at_mm[view] - clusters[row * STRAW_VIEWS + view]));
    }
}

/* Lists the unused clusters of the views whose bits are set, and returns their number. */
LANE_FN int list_clusters(const struct search *search, int views)
{
    struct track_scratch *scratch = search->scratch;
    int count = 0, slots = search->cluster_rows * STRAW_VIEWS;
    lanes_sync();
    FOR_LANES (first, slots) {
        lane_int slot = first + lane_index();
        lane_float at_mm = lane_load(scratch->cluster_mm + first);
        unsigned chosen = lanes_chosen((slot < slots) & (at_mm < NOWHERE_MM) &
                                       ((lane_ints(views) >> (slot & (STRAW_VIEWS - 1)) & 1) != 0));
        lane_pack(scratch->listed_mm + count, at_mm, chosen);
        lane_pack(scratch->listed_slot + count, lane_to_float(slot), chosen);
        count += lanes_count(chosen);
    }
    lanes_sync();
    return count;
}
