/* Proposes a ring of a crowded event: the best of the circles through one seed and its neighbours. */
#pragma once

#include "gpu-pipe/finders/crowd/visit.h"

/* Copies every `stride`th point that could share a ring with the seed, measured from the seed. Returns
 * their number, which may be more than the desk holds. */
LANE_FN int propose_gather(const struct visit *visit, float x, float y, int stride)
{
    const struct finder_tables *tables = visit->tables;
    const struct field *field = visit->field;
    struct guess_desk *desk = visit->desk;
    const float reach = NEIGHBOUR_REACH;
    struct window window = window_about(&tables->grid, x, y, reach);
    int count = 0;
    lanes_sync();
    FOR_WINDOW (run, field, &tables->grid, window) {
        struct lane_point point = field_points(field, run);
        lane_float dx = point.x - x, dy = point.y - y, square = lane_fma(dx, dx, dy * dy);
        lane_float density = lane_to_float(run_load_int(field->light, run)) * LIGHT_STEP;
        lane_mask is_near = (square < reach * reach) & ((run_place(run) & (stride - 1)) == 0);
        unsigned near = lanes_chosen(is_near);
        int place = MIN(count, (int)DESK_POINTS);
        lane_pack(desk->sweep.x + place, dx, near);
        lane_pack(desk->sweep.y + place, dy, near);
        lane_pack(desk->weight + place, density, near);
        count += lanes_count(near);
        lanes_sync(); /* once the desk is full, turns write the same places */
    }
    return count;
}

/* Weighs the desk's points by what a new ring would gain from them, and lists the partners. */
LANE_FN int propose_weigh(const struct visit *visit, int count, int stride)
{
    struct guess_desk *desk = visit->desk;
    const float area = (float)M_PI * NEIGHBOUR_REACH * NEIGHBOUR_REACH;
    const float strays = strays_among(visit->tables, PROPOSAL_STRAYS * (float)(count * stride), area);
    int partners = 0;
    FOR_LANES (first, count) {
        lane_mask real = lane_index() < count - first;
        lane_float x = lane_select(real, lane_load(desk->sweep.x + first), 0.0F);
        lane_float y = lane_select(real, lane_load(desk->sweep.y + first), 0.0F);
        lane_float density = lane_select(real, lane_load(desk->weight + first), 0.0F),
                   square = lane_fma(x, x, y * y);
        lane_int gain = lane_rough_log_ratio(density + (strays + PROPOSAL_HOPED), density + strays);
        lane_store(desk->sweep.x + first, x);
        lane_store(desk->sweep.y + first, y);
        lane_store(desk->sweep.square + first, square);
        lane_store(desk->weight + first, lane_select(real, lane_to_float(gain * stride), 0.0F));
        unsigned chosen = lanes_chosen((density < PARTNER_DENSITY) & (square > PARTNER_SQUARE_MIN));
        int place = MIN(partners, (int)SEEDS_MAX);
        lane_pack(desk->seed_x + place, x, chosen);
        lane_pack(desk->seed_y + place, y, chosen);
        partners += lanes_count(chosen);
        lanes_sync();
    }
    return MIN(partners, (int)SEEDS_MAX);
}

/* Returns the score of the best circle through the point, which is not positive if there is none. `number`
 * picks the guesses. */
LANE_FN float propose_guess(const struct visit *visit, int point, int number, struct band *ring)
{
    const struct finder_tables *tables = visit->tables;
    const struct guess_desk *desk = visit->desk;
    const float x = visit->field->x[point], y = visit->field->y[point];
    int stride = 1, count;
    while ((count = propose_gather(visit, x, y, stride)) > DESK_POINTS)
        stride *= 2;
    const int partners = propose_weigh(visit, count, stride);
    if (partners < 2 || (float)partners < PARTNERS_SHARE_MIN * tables->electron_hits)
        return 0;

    struct guess guesses[GUESSES / LANES];
    lane_int best = lane_ints(0);
    for (int first = 0; first < GUESSES; first += LANES) {
        /* As in guess_draw(), but for pairs. */
        lane_int draw = number + first + lane_index(), b = lane_fraction_of(draw, 40503, partners);
        lane_int c = b + 1 + lane_fraction_of(draw, 27146, partners - 1);
        c = lane_min_unsigned(c, c - partners);
        const struct lane_place seed = {lane_floats(0.0F), lane_floats(0.0F)};
        struct guess guess = guesses[first / LANES] =
            guess_through(tables->per_band * PROPOSAL_SHARPNESS, seed, guess_seed(desk, partners, b),
                          guess_seed(desk, partners, c), PROPOSAL_LARGEST);
        lane_float score = sweep_score(&desk->sweep, desk->weight, 0, count, guess.sweep);
        score =
            lane_fma(lane_min(guess.radius, RADIUS_USUAL) - RADIUS_USUAL, PROPOSAL_BONUS / LOG_STEP, score);
        score =
            lane_select((guess.radius >= tables->radius_min) & (guess.radius < RADIUS_LIMIT), score, -1.0F);
        best = lane_max_int(best, lane_rank(score, first + lane_index()));
    }
    int winner = lanes_greatest(best), lane = winner & (LANES - 1);
    const struct guess *those = &guesses[(winner & (GUESSES - 1)) / LANES];
    struct circle circle = {x + lanes_pick(those->x, lane), y + lanes_pick(those->y, lane),
                            lanes_pick(those->radius, lane)};
    *ring = band_about(circle, tables->per_band);
    return lanes_same(lane_from_bits(lane_ints(winner & -RANK_NUMBERS))) * LOG_STEP;
}
