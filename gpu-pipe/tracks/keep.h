/* From a fitted path to a track of the event. Nothing is fitted between the fit and keep_track(). */
#pragma once

#include "gpu-pipe/tracks/fit.h"

enum { FIT_UNKNOWNS = 6 };

#define CLAIM_MM 0.4F            /* a cluster further from the path may be a neighbour's */
#define MOMENTUM_MAX_GEV 1000.0F /* of a track that does not bend */

/* Takes the hits of the last fit, and the clusters on its path, out of the search. */
LANE_FN void claim_hits(struct search *search, const struct path *path)
{
    struct track_scratch *scratch = search->scratch;
    lane_int claimed = lane_ints(0);
    lanes_sync();
    FOR_TWICE (first, STRAW_VIEWS) {
        lane_int fitted[VIEW_PLANES];
        UNROLLED
        for (int plane = 0; plane < VIEW_PLANES; plane++)
            fitted[plane] = lane_load_int(scratch->fitted_key[plane] + first);
        FOR_ROWS (row, search->hit_rows) {
            lane_int key = lane_load_int(scratch->key[row] + first);
            lane_mask own = (key == fitted[0]) | (key == fitted[1]) | (key == fitted[2]) | (key == fitted[3]);
            lane_store_int(scratch->key[row] + first, lane_select_int(own, key | KEY_USED, key));
        }
        lane_float at_mm = cross_views(search->tables, path, first).across_mm;
        FOR_ROWS (row, search->cluster_rows) {
            float *clusters = scratch->cluster_mm + row * STRAW_VIEWS + first;
            lane_mask own = lane_abs(lane_load(clusters) - at_mm) < CLAIM_MM;
            lane_store(clusters, lane_select(own, NOWHERE_MM, lane_load(clusters)));
            claimed = lane_count_up(claimed, own);
        }
    }
    lanes_sync();
    search->clusters_left -= lanes_sum(claimed);
}

LANE_FN float direction_x(struct line line)
{
    return line.slope_x / sqrtf(1 + line.slope_x * line.slope_x + line.slope_y * line.slope_y);
}

LANE_FN void find_vertex(const struct apparatus *apparatus, struct track *track)
{
    struct position beam = beam_position(apparatus, TRACK_Z_MM);
    float x_mm = track->x_mm - beam.x_mm, y_mm = track->y_mm - beam.y_mm;
    float slope_x = track->slopes.x - apparatus->beam.x, slope_y = track->slopes.y - apparatus->beam.y;
    float back_mm = (x_mm * slope_x + y_mm * slope_y) / (decay_angle2(apparatus, track->slopes) + ANGLE2_MIN);
    x_mm -= back_mm * slope_x;
    y_mm -= back_mm * slope_y;
    track->vertex_z_mm = TRACK_Z_MM - back_mm;
    track->approach_mm = sqrtf(x_mm * x_mm + y_mm * y_mm);
}

LANE_FN struct track track_of(const struct apparatus *apparatus, const struct fit *fit)
{
    struct line before = fit->path.before;
    float charge_per_gev = (direction_x(fit->path.after) - direction_x(before)) / apparatus->kick_gev;
    struct track track = {
        .x_mm = fmaf(before.slope_x, TRACK_Z_MM - MAGNET_Z_MM, before.x_mm),
        .y_mm = fmaf(before.slope_y, TRACK_Z_MM - MAGNET_Z_MM, before.y_mm),
        .slopes = {before.slope_x, before.slope_y},
        .slope_x_after = fit->path.after.slope_x,
        .momentum_gev = 1 / greater(fabsf(charge_per_gev), 1 / MOMENTUM_MAX_GEV),
        .vertex_z_mm = 0,
        .approach_mm = 0,
        .time_ns = fit->path.time_ns,
        .chi2 = greater(fit->chi2, 0) / (float)(fit->hits + fit->shared - FIT_UNKNOWNS),
        .charge = (int8_t)(charge_per_gev < 0 ? -1 : 1),
        .hits = (hit_count_t)(fit->hits + fit->shared),
        .views = (uint8_t)fit->views,
        .unused = {0},
    };
    find_vertex(apparatus, &track);
    return track;
}

/* A track outside the time window is not reported, but its hits still leave the search. */
LANE_FN void keep_track(struct search *search, const struct fit *fit)
{
    claim_hits(search, &fit->path);
    if (fabsf(fit->path.time_ns) > search->tables->window_ns)
        return;
    if (search->track_count == EVENT_TRACKS_MAX) {
        search->too_large = true;
        return;
    }
    if (lane_leads())
        search->scratch->kept[search->track_count] = *fit;
    search->track_count++;
}
