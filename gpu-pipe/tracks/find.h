/* The tracker for one event. A round tries each pair of chambers as the start of a track. A sure track leaves
 * the search at once, with its clusters, and the others at the round's end. */
#pragma once

#include "gpu-pipe/tracks/waiting.h"

enum { ROUNDS = 2, TRACK_CLUSTERS_MIN = 6 };

/* Bounds the work on one event. An event that needs more is flagged EVENT_TOO_LARGE. */
enum { SEEDS_MAX = 8192 };

/* True if a sure track runs through the two points. */
LANE_FN bool try_points(struct search *search, const struct stage *stage, int proposers, int near, int far,
                        struct fit *fit)
{
    int slot = seed_path(search, stage, proposers, near, far, &fit->path);
    if (slot < 0 || is_waiting(search, near, far, slot) ||
        !fit_path(search, fit, first_turn_of(search->tables, &fit->path)))
        return false;
    if (is_sure(fit))
        return true;
    let_wait(search, fit);
    return false;
}

/* Tries every pair of points of the stage's chambers. True if it found a track. */
LANE_FN bool run_stage(struct search *search, const struct stage *stage)
{
    const struct track_scratch *scratch = search->scratch;
    int near_count = scratch->point_count[stage->chamber[0]];
    int far_count = scratch->point_count[stage->chamber[1]];
    int proposers = near_count && far_count ? list_proposers(search, stage) : 0;
    bool found = false;
    struct fit fit = {0};
    ROLLED
    for (int i = 0; i < near_count && proposers && search->seeds_left >= 0; i++) {
        int near = scratch->point[stage->chamber[0]][i];
        if (!point_is_unused(search, near))
            continue;
        ROLLED
        for (int j = 0; j < far_count; j++) {
            int far = scratch->point[stage->chamber[1]][j];
            if (!point_is_unused(search, far) || !try_points(search, stage, proposers, near, far, &fit))
                continue;
            keep_track(search, &fit);
            if (search->clusters_left < TRACK_CLUSTERS_MIN)
                return true;
            proposers = list_proposers(search, stage);
            found = true;
            if (!point_is_unused(search, near))
                break;
        }
    }
    return found;
}

/* Goes through the stages until each has been tried in vain. */
LANE_FN void run_round(struct search *search)
{
    int fresh = 0; /* the chambers whose points are of the clusters now left */
    ROLLED
    for (int index = 0, idle = 0; idle < STAGES; index = (index + 1) % STAGES, idle++) {
        if (search->too_large || search->clusters_left < TRACK_CLUSTERS_MIN)
            return;
        const struct stage *stage = &search->tables->stage[index];
        ROLLED
        for (int side = 0; side < 2; side++) {
            if (!(fresh >> stage->chamber[side] & 1))
                make_points(search, stage->chamber[side]);
            fresh |= 1 << stage->chamber[side];
        }
        if (run_stage(search, stage)) {
            fresh = 0;
            idle = -1;
        }
        search->too_large |= search->seeds_left < 0;
    }
}

/* An event that comes with a flaw gets that flaw and no tracks. */
LANE_FN void find_tracks(const struct tracker_tables *tables, struct track_scratch *scratch,
                         const struct straw_hit *hits, int hit_count, unsigned flaw,
                         struct event_tracks *tracks)
{
    struct search search = {tables, scratch, 0, 0, 0, SEEDS_MAX, 0, 0, false};
    make_clusters(&search, hits, flaw ? 0 : hit_count);
    ROLLED
    for (int round = 0; round < ROUNDS; round++) {
        run_round(&search);
        if (!settle_waiting(&search))
            break;
    }
    int count = search.too_large ? 0 : search.track_count;
    lanes_sync();
    FOR_EACH (index, count)
        tracks->track[index] = track_of(&tables->apparatus, &scratch->kept[index]);
    if (lane_leads()) {
        tracks->count = count;
        tracks->flaw = search.too_large ? (unsigned)EVENT_TOO_LARGE : flaw;
    }
    lanes_sync();
}
