/* The fit finder: one circle through all of an event's tubes. */
#pragma once

#include "gpu-pipe/finders/classic/taubin.h"

/* Any three points lie on a circle. */
enum { FIT_HITS_MIN = 4 };

struct fit_scratch {
    float x[POINTS_MAX], y[POINTS_MAX];
};

/* The finders of this folder know nothing of time: each tube that fired is one point. They also get the
 * points' places as plain arrays. */
LANE_FN struct points classic_points(struct team team, const struct finder_tables *tables,
                                     struct event_scratch *event, int hit_count, struct point_store *store,
                                     float *x, float *y)
{
    struct keys keys = keys_sort(team, tables, event, hit_count);
    int count = keys_choose(team, event, keys.count, keys.span, event->words);
    struct points points = {count, {1, POINT_TURNS}, store->at};
    points_load(points, tables, event->words);
    if (team.warp == 0) {
        FOR_POINTS (turn, points) {
            lane_store(x + turn * LANES, points.at[turn].x);
            lane_store(y + turn * LANES, points.at[turn].y);
        }
    }
    team_sync(team);
    return points;
}

LANE_FN void classic_report(const struct finder_tables *tables, struct points points, struct circle circle,
                            float width, struct ring *ring)
{
    points_report(tables, points, band_about(circle, 1 / width), width, ring);
}

/* Within the settings' range, but for the error of a fit. */
LANE_FN bool classic_radius_fits(const struct finder_tables *tables, float radius)
{
    return radius > fmaxf(tables->radius_min - tables->pitch, 0) && radius < 1 + tables->pitch;
}

LANE_FN void fit_find(struct team team, const struct finder_tables *tables, struct event_scratch *event,
                      struct fit_scratch *scratch, const char *desks, int hit_count)
{
    (void)desks;
    struct point_store store;
    struct points points = classic_points(team, tables, event, hit_count, &store, scratch->x, scratch->y);
    if (team.warp == 0) {
        struct circle circle = {0, 0, 0};
        struct annulus all = annulus_around(scratch->x, scratch->y, points.count, circle, INFINITY);
        bool found = taubin_fit(&all, tables->reach, &circle) >= FIT_HITS_MIN &&
                     classic_radius_fits(tables, circle.radius);
        if (found)
            classic_report(tables, points, circle, 2, event->rings.ring);
        if (lane_leads())
            rings_set_found(&event->rings, found);
    }
    team_sync(team);
}
