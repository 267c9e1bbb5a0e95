/* The multi finder: for each flash of hits, the best of a few attempts, with each ring refitted beside the
 * others. docs/finders.md explains it.
 *
 * A crew is the warps that share a flash, at most one an attempt. A team of eight is two crews, which
 * keep in step, as they meet at the team's barriers. */
#pragma once

#include "gpu-pipe/finders/multi/attempt.h"

enum { ATTEMPTS = 4, REPORT_WORDS = sizeof(struct ring) / 4 };

/* More unexplained points than this do not raise the bar for a ring any further. */
enum { LEFTOVERS_MAX = 9 };

/* So many leftovers may be a missed ring's. The others count as strays, more than once as rings hide some,
 * and so do a dropped ring's points, which are this share of an electron's. */
#define LEFTOVERS_USUAL 11.0F
#define DROPPED_SHARE 0.6F
#define STRAYS_A_LEFTOVER 1.8F

/* What a crew shares. */
struct crew_results {
    struct attempt attempt[ATTEMPTS];
    struct ring report[RINGS_SOUGHT_MAX];
    int report_count;
};

/* One for each crew. The warps tell each other their `points` and `worst` through the first. */
struct multi_scratch {
    int points[WARPS_MAX], worst[WARPS_MAX];
    struct crew_results results;
} __attribute__((aligned(16)));

LANE_FN struct team crew_of(struct team team)
{
    return team.warps <= ATTEMPTS ? team : (struct team){team.warp & (ATTEMPTS - 1), ATTEMPTS};
}

/* The best attempt up to the first convincing one. A lone warp stops there; a crew has made the later ones
 * meanwhile, and ignores them. */
LANE_FN struct attempt *multi_search(struct search search, struct attempt attempt[ATTEMPTS])
{
    struct team crew = crew_of(search.team);
    ROLLED
    for (int number = crew.warp; number < ATTEMPTS; number += crew.warps)
        if (attempt_make(search, number, &attempt[number]))
            break;
    team_sync(search.team);

    int best = 0;
    /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the crew's first warp has made it. */
    float most = attempt[0].worth;
    for (int number = 1; number < ATTEMPTS && !attempt[number - 1].convincing; number++) {
        best = attempt[number].worth > most ? number : best;
        most = greater(most, attempt[number].worth);
    }
    return &attempt[best];
}

/* Fits and reports a ring that is part of `density`. Returns its worth beside the other rings. */
LANE_FN float multi_refit(struct search search, const struct density *density, float strays, struct band ring,
                          struct ring *report)
{
    const struct finder_tables *tables = search.tables;
    struct moments sum = {0};
    lane_int gain = lane_ints(0);
    FOR_POINTS (turn, search.points) {
        lane_float all = density->at[turn], own = ring_density(ring, points_miss(search.points, turn, ring));
        moments_add(&sum, search.points.at[turn], ring, own * lane_rough_inverse(all));
        gain += lane_rough_log_ratio(all, lane_max(all - own, strays));
    }
    struct fit fit = moments_fit(tables, &sum, ring, PRIOR_HITS_LAST);
    float worth = fit_worth(fit, gain);
    points_report(tables, search.points, fit.ring, tables->band, report);
    return moments_are_straight(tables, &sum) ? WORTH_OF_LINE : worth;
}

/* The strays' density, judged from the points that the first `count` rings leave over. The
 * settings give the least. */
LANE_FN float multi_strays(const struct finder_tables *tables, const struct attempt *attempt, int count)
{
    float leftovers = fmaf(attempt->count - count, DROPPED_SHARE * tables->electron_hits,
                           attempt->unexplained - LEFTOVERS_USUAL);
    return greater(leftovers * STRAYS_A_LEFTOVER * tables->stray_a_detector_hit, tables->stray_density);
}

/* Refits and reports this warp's share of the attempt's first `count` rings. Returns the lane_rank() of the
 * one that falls furthest short of being worth its place, which is negative if none does. */
LANE_FN int multi_review(struct search search, struct crew_results *results, const struct attempt *attempt,
                         int count)
{
    struct density density;
    const float strays = multi_strays(search.tables, attempt, count);
    density_start(&density, search.points, strays);
    ROLLED
    for (int i = 0; i < count; i++)
        density_add(&density, search.points, attempt->ring[i]);

    /* The more points are left over, and the more rings there are, the more easily one arises by chance. */
    float bar = MIN(attempt->unexplained, (int)LEFTOVERS_MAX) + count - 1;
    struct team crew = crew_of(search.team);
    int worst = -1;
    ROLLED
    for (int i = crew.warp; i < count; i += crew.warps) {
        float shortfall = bar - multi_refit(search, &density, strays, attempt->ring[i], &results->report[i]);
        int rank = lanes_same(lane_rank(lane_floats(shortfall), lane_ints(i)));
        worst = MAX(worst, rank);
    }
    return worst;
}

/* Reviews the attempt, and drops its worst ring, until all of the team's rings pass. */
LANE_FN void multi_prune(struct search search, struct multi_scratch *scratch, struct crew_results *results,
                         struct attempt *attempt)
{
    struct team team = search.team, crew = crew_of(team);
    for (int count = attempt->count;;) {
        int worst = multi_review(search, results, attempt, count);
        if (team_leads(crew))
            results->report_count = count;
        if (team_greatest(team, scratch->worst, worst) < 0)
            return;
        for (int warp = 0; crew.warps > 1 && warp < crew.warps; warp++)
            worst = MAX(worst, scratch->worst[team.warp - crew.warp + warp]);
        count -= worst >= 0;
        lanes_sync();
        if (worst >= 0 && team_leads(crew))
            attempt->ring[worst % RANK_NUMBERS] = attempt->ring[count];
        team_sync(team);
    }
}

/* Finds the rings among the `count` keys on this warp's desk, and leaves them in results->report. */
LANE_FN void multi_explain(struct search search, struct multi_scratch *scratch, struct crew_results *results,
                           int count, struct turns turns)
{
    struct point_store store;
    struct points points = {count, turns, store.at};
    points_load(points, search.tables, search.desk->keys);
    sweep_take(&search.desk->sweep, points);
    search.points = points;
    multi_prune(search, scratch, results, multi_search(search, results->attempt));
}

/* The usual sizes get code of their own, with fewer branches and registers. The team takes one path. */
LANE_FN void multi_flash(struct search search, struct multi_scratch *scratch, struct crew_results *results,
                         int count)
{
    int most = search.team.warps > ATTEMPTS ? team_greatest(search.team, scratch->points, count) : count;
    if (search.team.warps == 1 && most <= LANES)
        multi_explain(search, scratch, results, count, (struct turns){1, 1});
    else if (most <= 2 * LANES)
        multi_explain(search, scratch, results, count, (struct turns){2, 2});
    else
        multi_explain(search, scratch, results, count, (struct turns){2, POINT_TURNS});
}

/* Appends a crew's rings, as far as there is room, to the event's `count`. Returns how many have been found.
 */
LANE_FN int multi_collect(struct team team, const struct crew_results *results, struct ring_slot *rings,
                          int count)
{
    int taken = MIN(results->report_count, SMALL_RINGS_MAX - count);
    FOR_TEAM (team, first, taken * REPORT_WORDS) {
        lane_int word = first + lane_index();
        lane_scatter_int((int *)&rings->ring[count], word,
                         lane_load_int((const int *)results->report + first), word < taken * REPORT_WORDS);
    }
    return count + results->report_count;
}

LANE_FN void multi_find(struct team team, const struct finder_tables *tables, struct event_scratch *event,
                        struct multi_scratch *scratch, struct guess_desk *desks, int hit_count)
{
    const struct team alone = {0, 1};
    struct search search = {team, tables, &desks[team.warp], {0, {0, 0}, NULL}};
    int crew_start = team.warp - crew_of(team).warp, rings = 0;
    if (team_leads(team))
        rings_set_found(&event->rings, 0);
    struct keys keys = keys_sort(team, tables, event, hit_count);
    if (keys.count < SEEDS_MIN)
        return;

    for (struct span rest = keys.span; rest.from <= rest.to && rings < RINGS_SOUGHT_MAX;) {
        /* The crews take the next flashes in their order. */
        struct span flash = keys_flash(tables, event, keys.count, &rest);
        for (int start = ATTEMPTS; start < team.warps; start += ATTEMPTS) {
            struct span later = keys_flash(tables, event, keys.count, &rest);
            flash = start == crew_start ? later : flash;
        }
        int count =
            flash.from > flash.to ? 0 : keys_choose(alone, event, keys.count, flash, search.desk->keys);
        multi_flash(search, scratch, &scratch[crew_start / ATTEMPTS].results, count);
        lanes_sync();
        for (int start = 0; start < team.warps; start += ATTEMPTS)
            rings = multi_collect(team, &scratch[start / ATTEMPTS].results, &event->rings, rings);
        if (team_leads(team))
            rings_set_found(&event->rings, rings);
        team_sync(team);
    }
}
