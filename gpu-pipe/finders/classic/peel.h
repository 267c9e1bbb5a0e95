/* What turns a search for one ring into a finder of several: fit the points near the search's rough circle,
 * take them away, and search again.
 *
 *     for (struct peel peel = peel_start(...); peel_goes_on(&peel);)
 *         peel_take(&peel, a rough circle through many of peel.scratch's points);
 */
#pragma once

#include "gpu-pipe/finders/classic/fit.h"

enum { PEEL_HITS_MIN = 5 };

/* How far from a rough circle and from a fitted one its points lie, in pitches. */
#define PEEL_ROUGH_BAND 1.2F
#define PEEL_FITTED_BAND 0.65F

struct peel_scratch {
    float x[POINTS_MAX], y[POINTS_MAX]; /* the points that no ring has taken */
    int slots[WARPS_MAX];
};

struct peel {
    struct team team;
    const struct finder_tables *tables;
    struct event_scratch *event;
    struct peel_scratch *scratch;
    struct points points;
    int left, rings;
};

LANE_FN struct peel peel_start(struct team team, const struct finder_tables *tables,
                               struct event_scratch *event, struct peel_scratch *scratch,
                               struct point_store *store, int hit_count)
{
    struct points points = classic_points(team, tables, event, hit_count, store, scratch->x, scratch->y);
    return (struct peel){team, tables, event, scratch, points, points.count, 0};
}

/* Once this is false, the event's rings are complete. */
LANE_FN bool peel_goes_on(const struct peel *peel)
{
    if (team_leads(peel->team))
        rings_set_found(&peel->event->rings, peel->rings);
    team_sync(peel->team);
    return peel->left >= PEEL_HITS_MIN && peel->rings < RINGS_SOUGHT_MAX;
}

LANE_FN struct annulus peel_near(const struct peel *peel, struct circle circle, float pitches)
{
    return annulus_around(peel->scratch->x, peel->scratch->y, peel->left, circle,
                          pitches * peel->tables->pitch);
}

LANE_FN void peel_remove(struct peel *peel, struct annulus taken)
{
    struct peel_scratch *scratch = peel->scratch;
    peel->left = 0;
    FOR_LANES (first, taken.count) {
        unsigned kept =
            lanes_chosen((annulus_holds(&taken, first) == 0) & (first + lane_index() < taken.count));
        lane_float x = lane_load(scratch->x + first), y = lane_load(scratch->y + first);
        team_sync(peel->team);
        if (peel->team.warp == 0) {
            lane_pack(scratch->x + peel->left, x, kept);
            lane_pack(scratch->y + peel->left, y, kept);
        }
        peel->left += lanes_count(kept);
    }
}

LANE_FN void peel_take(struct peel *peel, struct circle circle)
{
    const struct finder_tables *tables = peel->tables;
    int hits = 0;
    ROLLED for (int step = 0; step < 2; step++)
    {
        struct annulus near = peel_near(peel, circle, step ? PEEL_FITTED_BAND : PEEL_ROUGH_BAND);
        hits = taubin_fit(&near, tables->reach, &circle);
    }
    if (hits < PEEL_HITS_MIN || !classic_radius_fits(tables, circle.radius)) {
        peel->left = 0;
        return;
    }
    if (peel->team.warp == 0 && peel->rings < SMALL_RINGS_MAX)
        classic_report(tables, peel->points, circle, PEEL_FITTED_BAND * tables->pitch,
                       &peel->event->rings.ring[peel->rings]);
    peel->rings++;
    peel_remove(peel, peel_near(peel, circle, PEEL_FITTED_BAND));
}
