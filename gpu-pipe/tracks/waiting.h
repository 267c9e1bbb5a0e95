/* Doubtful tracks wait until a round of the search is over, and are then taken best first. */
#pragma once

#include "gpu-pipe/tracks/keep.h"

#define MERIT_DRIFT 2.0F /* what a second fit may lose without another track being the cause */

/* The place of the best waiting track if `sign` is 1, and of the worst if it is -1; and its merit. */
LANE_FN int extreme_waiting(const struct search *search, float sign, float *merit)
{
    const float *merits = search->scratch->waiting_merit;
    int place = 0;
    ROLLED
    for (int i = 1; i < search->waiting_count; i++)
        place = sign * merits[i] > sign * merits[place] ? i : place;
    *merit = merits[place];
    return place;
}

LANE_FN void set_waiting(const struct search *search, int place, struct path path, float merit)
{
    lanes_sync();
    if (lane_leads()) {
        search->scratch->waiting[place] = path;
        search->scratch->waiting_merit[place] = merit;
    }
    lanes_sync();
}

/* Where there is no room, the worst track gives way. A second round can find it again. */
LANE_FN void let_wait(struct search *search, const struct fit *fit)
{
    struct track_scratch *scratch = search->scratch;
    int place = search->waiting_count, others = place ? ~0 : 0;
    float worst_merit = 0;
    if (place == WAITING_MAX)
        place = extreme_waiting(search, -1, &worst_merit);
    else
        search->waiting_count++;
    if (fit->merit <= worst_merit)
        return;
    set_waiting(search, place, fit->path, fit->merit);
    FOR_VIEWS (first) {
        lane_float at_mm = cross_views(search->tables, &fit->path, first).across_mm;
        ROLLED
        for (int slot = first; slot < search->cluster_rows * STRAW_VIEWS; slot += STRAW_VIEWS) {
            lane_mask own = lane_abs(lane_load(scratch->cluster_mm + slot) - at_mm) < CLAIM_MM;
            lane_int before = lane_load_int(scratch->wanted_by + slot) & (others & ~(1 << place));
            lane_store_int(scratch->wanted_by + slot, before | lane_select_int(own, 1 << place, 0));
        }
    }
    lanes_sync();
}

/* True if one waiting track has both points and the cluster in that slot, so a fit would find it again. */
LANE_FN bool is_waiting(const struct search *search, int near, int far, int slot)
{
    const int *by = search->scratch->wanted_by;
    return search->waiting_count && by[point_slot(near, 0)] & by[point_slot(near, 1)] &
                                        by[point_slot(far, 0)] & by[point_slot(far, 1)] & by[slot];
}

/* Each is fitted again, as a better one may have claimed its hits. True if any was kept. */
LANE_FN bool settle_waiting(struct search *search)
{
    const struct track_scratch *scratch = search->scratch;
    bool kept = false;
    ROLLED
    while (search->waiting_count) {
        float merit;
        int best = extreme_waiting(search, 1, &merit);
        struct fit fit = {0};
        fit.path = scratch->waiting[best];
        bool stands = fit_path(search, &fit, TURN_FINE);
        if (stands && fit.merit < merit - MERIT_DRIFT) {
            set_waiting(search, best, scratch->waiting[best], fit.merit);
            continue;
        }
        if (stands)
            keep_track(search, &fit);
        kept |= stands;
        int last = --search->waiting_count;
        set_waiting(search, best, scratch->waiting[last], scratch->waiting_merit[last]);
    }
    return kept;
}
