/* The search of one flash of a crowded event, in rounds. Within each of a round's steps, the warps share out
 * jobs that read only what earlier steps wrote, so the rings do not depend on who takes which. */
#pragma once

#include "gpu-pipe/finders/crowd/propose.h"

enum { MEMBERS_MAX = 2 * EVENT_RINGS_MAX, PROPOSALS_MAX = EVENT_HITS_MAX / SEED_STRIDE + 1 };

enum { SIFTED_A_JOB = 4 }; /* members, most of which need only a glance */

/* A claim's rank has the round at the top, so that old claims yield; then the score; then the seed. */
enum { SEED_BITS = 13, SCORE_BITS = 13, SCORE_STEPS = 16 };
static_assert(EVENT_HITS_MAX <= 1 << SEED_BITS && ROUNDS <= 1 << (31 - SEED_BITS - SCORE_BITS), "a rank");

/* A ring that has been taken. */
struct member {
    struct band ring,
        lit; /* where it is; and where its light is in the field, with a radius of 0 if nowhere */
    float worth;
    int name; /* from its seed and round; they differ, and give an order that chance has no part in */
    int state;
};

enum { MEMBER_MOVING, MEMBER_SETTLED, MEMBER_DROPPED };

struct proposal {
    struct band ring;
    int rank, seed;
};

/* What the team counts together. On the GPU it lies in shared memory, and the scratch does not. */
struct crowd_counts {
    int members, seeds, proposals, job[2];
    int overflows; /* of a desk, or of `member` */
};

struct crowd_scratch {
    struct field field;
    struct member member[MEMBERS_MAX];
    struct proposal proposal[PROPOSALS_MAX];
    int seed[PROPOSALS_MAX];
    int name[MEMBERS_MAX + LANES_MAX]; /* of the members that are reported */
};

struct crowd {
    struct team team;
    struct crowd_scratch *scratch;
    struct crowd_counts *counts;
    struct visit visit;
    int points, round_number, members;
};

/* Loops over `count` jobs, of which each warp takes the next when it is free. `taken` starts at 0. Without
 * the lanes_sync(), the GPU's compiler takes the lanes to part ways here, and guards every branch of every
 * job. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `job` is declared here. */
#define FOR_JOBS(job, taken, count) ROLLED for (int job; (job = warp_add(taken, 1)) < (count); lanes_sync())

LANE_FN void crowd_gather(struct crowd *crowd, struct band ring, bool shines, int rank)
{
    visit_gather(&crowd->visit, ring, shines, rank);
    if (crowd->visit.count > DESK_POINTS)
        warp_add(&crowd->counts->overflows, 1);
}

/* Whether so few points lie about it that it is on no ring. */
LANE_FN bool point_is_lonely(const struct finder_tables *tables, const struct field *field, int point)
{
    struct window window = window_about(&tables->grid, field->x[point], field->y[point], LONELY_REACH);
    int count = 0;
    for (int row = 0, cell = window.first_cell; row < window.rows; row++, cell += tables->grid.columns)
        count += field->start[cell + window.columns] - field->start[cell];
    return count < LONELY_SHARE * tables->electron_hits;
}

LANE_FN void crowd_list_seeds(struct crowd *crowd)
{
    const struct field *field = &crowd->scratch->field;
    const int first = crowd->round_number * 5 % SEED_STRIDE; /* each round's lie between the last's */
    FOR_ITEMS (crowd->team, i, howmany(crowd->points - first, SEED_STRIDE)) {
        int point = first + i * SEED_STRIDE;
        if (field->light[point] < (int)(SEED_DENSITY / LIGHT_STEP) &&
            !point_is_lonely(crowd->visit.tables, field, point))
            crowd->scratch->seed[team_add(&crowd->counts->seeds, 1)] = point;
    }
}

LANE_FN void crowd_propose(struct crowd *crowd, int seed)
{
    const struct finder_tables *tables = crowd->visit.tables;
    struct band ring;
    float score = propose_guess(&crowd->visit, seed, seed % 1024 * GUESSES, &ring);
    if (score < PROPOSAL_SCORE_MIN * tables->electron_hits)
        return;
    int steps = (int)lesser(score * SCORE_STEPS, (1 << SCORE_BITS) - 1);
    int rank = (crowd->round_number << SCORE_BITS | steps) << SEED_BITS | seed;
    ring_claim(tables, &crowd->scratch->field, ring, rank);
    int place = warp_add(&crowd->counts->proposals, 1);
    if (lane_leads())
        crowd->scratch->proposal[place] = (struct proposal){ring, rank, seed};
}

LANE_FN void crowd_review(struct crowd *crowd, struct member *member)
{
    const bool is_last = crowd->round_number == ROUNDS - 1;
    const bool rests = member->state == MEMBER_SETTLED && member->worth > WORTH_SAFE && !is_last;
    if (lanes_agreed(member->state == MEMBER_DROPPED || rests))
        return;
    const struct band ring = member->lit;
    crowd_gather(crowd, ring, true, 0);
    struct step step = visit_step(&crowd->visit, ring, is_last ? PRIOR_HITS_LAST : PRIOR_HITS_CROWD);
    float dx = step.ring.x - ring.x, dy = step.ring.y - ring.y, dr = step.ring.radius - ring.radius;
    float moved = fmaf(dx, dx, fmaf(dy, dy, dr * dr)), still = STILL_BANDS * crowd->visit.tables->band;
    if (lane_leads()) {
        member->ring = step.ring;
        member->worth = step.worth;
        member->state = moved > still * still ? MEMBER_MOVING : MEMBER_SETTLED;
    }
}

/* Takes a proposal that is worth its place without the points that better ones have claimed. */
LANE_FN void crowd_admit(struct crowd *crowd, struct proposal proposal)
{
    if (lanes_agreed(crowd->scratch->field.claim[proposal.seed]) > proposal.rank)
        return; /* most likely the same ring */
    crowd_gather(crowd, proposal.ring, false, proposal.rank);
    struct step step = visit_step(&crowd->visit, proposal.ring, PRIOR_HITS_CROWD);
    if (step.worth < -WORTH_DOUBT)
        return;
    step.ring = visit_step(&crowd->visit, step.ring, PRIOR_HITS_CROWD).ring;
    int place = warp_add(&crowd->counts->members, 1), name = crowd->round_number << SEED_BITS | proposal.seed;
    if (place < MEMBERS_MAX && lane_leads())
        crowd->scratch->member[place] =
            (struct member){step.ring, {0, 0, 0, 0}, step.worth, name, MEMBER_MOVING};
}

/* A ring that is not worth its place goes, unless a worse one nearby goes first and may leave it its points.
 */
LANE_FN void crowd_sift(const struct crowd *crowd, struct member *member)
{
    enum { MEMBER_WORDS = sizeof(struct member) / sizeof(float) };
    const struct member *all = crowd->scratch->member;
    const float worth = member->worth;
    if (lanes_agreed(worth >= 0 || member->state == MEMBER_DROPPED))
        return;
    unsigned rivals = 0;
    FOR_LANES (first, crowd->members) {
        const lane_int other =
            lane_min_unsigned(first + lane_index(), crowd->members - 1) * (int)MEMBER_WORDS;
        const lane_float dx = lane_gather(&all->lit.x, other) - member->lit.x;
        const lane_float dy = lane_gather(&all->lit.y, other) - member->lit.y;
        const lane_float its_worth = lane_gather(&all->worth, other);
        const lane_mask is_worse =
            (its_worth < worth) |
            ((its_worth == worth) & (lane_gather_int(&all->name, other) < member->name));
        rivals |= lanes_chosen(is_worse & (lane_gather(&all->lit.radius, other) > 0.0F) &
                               (lane_fma(dx, dx, dy * dy) < RIVAL_SQUARE));
    }
    if (!rivals && lane_leads())
        member->state = MEMBER_DROPPED;
}

/* Brings the field's light up to date with the member. */
LANE_FN void crowd_relight(struct crowd *crowd, struct member *member)
{
    const struct member old = *member;
    const int state = lanes_agreed(old.state);
    if (state == MEMBER_SETTLED)
        return;
    if (lanes_agreed(old.lit.radius > 0))
        ring_shine(crowd->visit.tables, &crowd->scratch->field, old.lit, -1);
    if (state == MEMBER_MOVING)
        ring_shine(crowd->visit.tables, &crowd->scratch->field, old.ring, 1);
    lanes_sync();
    if (lane_leads())
        member->lit = state == MEMBER_MOVING ? old.ring : (struct band){0, 0, 0, 0};
}

/* The more of the detector is lit by hits that nothing explains, the more chances they have to make a ring.
 */
LANE_FN float crowd_toll(const struct finder_tables *tables, int seeds)
{
    float share = (float)(seeds * SEED_STRIDE) * tables->per_tube;
    return lesser(COST_OF_NOISE * greater(share - NOISE_SHARE_USUAL, 0), COST_OF_NOISE_MAX);
}

LANE_FN void crowd_round(struct crowd *crowd)
{
    struct crowd_scratch *scratch = crowd->scratch;
    struct crowd_counts *counts = crowd->counts;
    if (crowd->round_number < SEED_ROUNDS) {
        crowd_list_seeds(crowd);
        team_sync(crowd->team);
    }

    const int seeds = lanes_agreed(counts->seeds);
    if (crowd->round_number < SEED_ROUNDS)
        crowd->visit.toll = crowd_toll(crowd->visit.tables, seeds);
    FOR_JOBS (job, &counts->job[0], seeds + crowd->members) {
        if (job < seeds)
            crowd_propose(crowd, lanes_agreed(scratch->seed[job]));
        else
            crowd_review(crowd, &scratch->member[job - seeds]);
    }
    team_sync(crowd->team);

    const int proposals = lanes_agreed(counts->proposals);
    FOR_JOBS (job, &counts->job[1], proposals + howmany(crowd->members, SIFTED_A_JOB)) {
        if (job < proposals) {
            crowd_admit(crowd, scratch->proposal[job]);
            continue;
        }
        const int first = (job - proposals) * SIFTED_A_JOB;
        ROLLED
        for (int i = first; i < MIN(first + SIFTED_A_JOB, crowd->members); i++) {
            crowd_sift(crowd, &scratch->member[i]);
            lanes_sync();
        }
    }
    team_sync(crowd->team);

    crowd->members = MIN(lanes_agreed(counts->members), (int)MEMBERS_MAX);
    if (team_leads(crowd->team))
        counts->job[0] = counts->job[1] = counts->seeds = counts->proposals = 0;
    for (int i = crowd->team.warp; i < crowd->members && crowd->round_number < ROUNDS - 1;
         i += crowd->team.warps)
        crowd_relight(crowd, &scratch->member[i]);
    team_sync(crowd->team);
}
