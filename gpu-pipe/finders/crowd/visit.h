/* One warp's work on one ring of a crowded event: it copies the points near the ring to its desk, and fits
 * the ring there while the other rings stand still. The likelihood and the fit are those of model.h. */
#pragma once

#include "gpu-pipe/finders/crowd/constants.h"
#include "gpu-pipe/finders/crowd/field.h"
#include "gpu-pipe/finders/multi/guess.h"

/* The rings' densities are added up in integers, so that their order does not matter. */
#define LIGHT_STEP 0x1p-12F

/* The desk gets the points within so many bands, which leaves the ring room to move. */
#define GATHER_BANDS 1.4F

enum { DESK_POINTS = POINTS_MAX - LANES_MAX };

struct visit {
    const struct finder_tables *tables;
    struct field *field;
    struct guess_desk *desk; /* `weight` holds the density of the other rings */
    int count;               /* of the points near the ring; beyond DESK_POINTS the desk is useless */
    float strays;            /* their density here */
    float toll;              /* what every ring of this flash costs besides */
};

LANE_FN lane_int ring_light(struct band ring, lane_float miss)
{
    return lane_to_int(ring_density(ring, miss) * (1 / LIGHT_STEP));
}

/* Far enough for any point whose miss is within so many bands. */
LANE_FN float ring_reach(const struct finder_tables *tables, struct band ring, float bands)
{
    return fmaf(1.01F * bands, tables->band, ring.radius);
}

/* Adds the ring's light to the field, or with a `sign` of -1 takes it away. */
LANE_FN void ring_shine(const struct finder_tables *tables, struct field *field, struct band ring, int sign)
{
    struct window window = window_about(&tables->grid, ring.x, ring.y, ring_reach(tables, ring, 1));
    FOR_WINDOW (run, field, &tables->grid, window)
        run_add_to(field->light, run, sign * ring_light(ring, point_miss(field_points(field, run), ring)));
}

/* Marks the points on the ring's crest with `rank`, unless they have a higher one. */
LANE_FN void ring_claim(const struct finder_tables *tables, struct field *field, struct band ring, int rank)
{
    struct window window = window_about(&tables->grid, ring.x, ring.y, ring_reach(tables, ring, 1));
    FOR_WINDOW (run, field, &tables->grid, window) {
        lane_float miss = point_miss(field_points(field, run), ring);
        run_raise_to(field->claim, run, lane_select_int(lane_abs(miss) < CLAIM_BANDS, rank, 0));
    }
}

/* The strays' density in an area that has so many. */
LANE_FN float strays_among(const struct finder_tables *tables, float strays, float area)
{
    return fmaf(strays * tables->stray_a_hit, rough_inverse(area),
                fmaf(STRAYS_OF_SETTING, tables->stray_density, STRAYS_MIN));
}

LANE_FN float window_area(const struct finder_grid *grid, struct window window)
{
    return (float)(window.rows * window.columns) * grid->cell_area;
}

/* Fills the desk. `shines` says that the ring's own light is in the field. A point with a claim above `rank`
 * is taken to lie on another ring's crest. */
LANE_FN void visit_gather(struct visit *visit, struct band ring, bool shines, int rank)
{
    const struct finder_tables *tables = visit->tables;
    const struct field *field = visit->field;
    struct guess_desk *desk = visit->desk;
    struct window window =
        window_about(&tables->grid, ring.x, ring.y, ring_reach(tables, ring, GATHER_BANDS));
    enum { ONE_UNEXPLAINED = 2 * EVENT_HITS_MAX }; /* so that one sum holds two counts */
    int count = 0;
    lane_int around = lane_ints(0);
    lanes_sync();
    FOR_WINDOW (run, field, &tables->grid, window) {
        struct lane_point point = field_points(field, run);
        lane_float miss = point_miss(point, ring);
        lane_int light = run_load_int(field->light, run);
        if (shines)
            light -= ring_light(ring, miss);
        lane_float others = lane_to_float(light) * LIGHT_STEP;
        if (!shines)
            others += lane_select(run_load_int(field->claim, run) > rank, CLAIMED_DENSITY, 0.0F);
        lane_mask off = run.is_real & (lane_abs(miss) > 1.0F);
        around +=
            lane_select_int(off, lane_select_int(others < UNEXPLAINED_DENSITY, ONE_UNEXPLAINED + 1, 1), 0);
        unsigned near = lanes_chosen(lane_abs(miss) < GATHER_BANDS);
        int place = MIN(count, (int)DESK_POINTS);
        lane_pack(desk->sweep.x + place, point.x, near);
        lane_pack(desk->sweep.y + place, point.y, near);
        lane_pack(desk->weight + place, others, near);
        count += lanes_count(near);
        lanes_sync(); /* once the desk is full, turns write the same places */
    }
    const int place = MIN(count, (int)DESK_POINTS);
    const unsigned tally = lanes_sum(around);
    lane_store(desk->sweep.x + place, lane_floats(FAR_AWAY));
    lane_store(desk->sweep.y + place, lane_floats(0.0F));
    lane_store(desk->weight + place, lane_floats(0.0F));
    lanes_sync();
    float area = window_area(&tables->grid, window);
    area = greater(fmaf(-4 * (float)M_PI * tables->band, ring.radius, area), 0.5F * area);
    const unsigned all = tally % ONE_UNEXPLAINED, unexplained = tally / ONE_UNEXPLAINED;
    visit->count = count;
    visit->strays = strays_among(tables, fmaf(STRAYS_OF_ALL, all, STRAYS_OF_UNEXPLAINED * unexplained), area);
}

LANE_FN struct lane_point visit_points(const struct visit *visit, int first)
{
    return (struct lane_point){lane_load(visit->desk->sweep.x + first),
                               lane_load(visit->desk->sweep.y + first), lane_ints(0)};
}

LANE_FN lane_float visit_background(const struct visit *visit, int first)
{
    return lane_load(visit->desk->weight + first) + visit->strays;
}

struct step {
    struct band ring; /* where the step leads */
    float worth;      /* of the ring where it was, beside the others */
};

/* Minus the log of the prior odds of a ring whose points have these moments, and this sum of squared misses.
 */
LANE_FN float visit_cost(const struct visit *visit, struct band ring, const struct moments *sum,
                         float squares)
{
    const float hits = lanes_total(sum->n), stretch = lanes_total(sum->xx) - lanes_total(sum->yy),
                skew = 2 * lanes_total(sum->xy);
    const float bunching = fmaf(stretch, stretch, skew * skew) * rough_inverse(hits + 0.1F);
    float cost = fmaf(fmaf(COST_OF_PROMISED_HIT * ring.radius, ring.radius, COST_OF_ELECTRON_HIT),
                      visit->tables->electron_hits, COST_OF_RING + visit->toll);
    cost = fmaf(COST_OF_STRAYS, visit->strays, fmaf(-CREDIT_OF_OWN_HIT, hits, cost));
    cost = fmaf(COST_OF_MISSES, squares, fmaf(COST_OF_BUNCHING, bunching, cost));
    return fmaf(COST_OF_SLOWNESS, greater(RADIUS_SLOW - ring.radius, 0), cost);
}

LANE_FN struct step visit_step(const struct visit *visit, struct band ring, float prior_hits)
{
    struct moments sum = {0};
    struct lane_sum squares = {0};
    lane_int gain = lane_ints(0);
    FOR_LANES (first, MIN(visit->count, (int)DESK_POINTS)) {
        struct lane_point point = visit_points(visit, first);
        lane_float miss = point_miss(point, ring), without = visit_background(visit, first);
        lane_float own = ring_density(ring, miss), share = own * lane_rough_inverse(own + without);
        moments_add(&sum, point, ring, share);
        lane_sum_add(&squares, share * miss, miss);
        gain += lane_rough_log_ratio(own + without, without);
    }
    struct fit fit = moments_fit(visit->tables, &sum, ring, prior_hits);
    fit.cost = visit_cost(visit, ring, &sum, lanes_total(squares));
    float worth = fit_worth(fit, gain);
    return (struct step){fit.ring, moments_are_straight(visit->tables, &sum) ? WORTH_OF_LINE : worth};
}
