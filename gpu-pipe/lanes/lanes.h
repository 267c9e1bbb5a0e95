/* Lanes let one source be both a CUDA kernel and vectorised C. A lane is a thread of a warp on the GPU and an
 * element of a vector on the CPU; a team is the warps that share one event, and on the CPU it is one warp.
 *
 * Plain C variables are the same in every lane of a warp, and only they may steer `if` and loops. C's
 * operators work on lane_float and lane_int, also with a plain operand. Comparisons give a lane_mask; masks
 * combine with & and |.
 *
 * Every operation here gives the same bits on every back end. A finder keeps that property, whatever LANES
 * and the team's size, by summing across lanes only in integers and by breaking ties by index. */
#pragma once

#include "common/base/base.h"

#include <math.h>

enum { LANES_MAX = 32, WARPS_MAX = 8, LOOKUP_MAX = 64, RUNS_MAX = 4 };

struct team {
    int warp, warps;
};

#ifdef __CUDACC__
#include "gpu-pipe/lanes/lanes_cuda.cuh"
#else
#include "gpu-pipe/lanes/lanes_cpu.h"
#endif

/* Loops over `count` items, LANES at a time from `first`. The last turn overhangs, so arrays are padded to a
 * multiple of LANES_MAX. In FOR_LANES each warp sees every item; in FOR_TEAM the warps share them out. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `first` is declared here. */
#define FOR_LANES(first, count) ROLLED for (int first = 0; first < (count); first += LANES)
#define FOR_TEAM(team, first, count) \
    ROLLED                           \
    for (int first = (team).warp * LANES; first < (count); first += (team).warps * LANES)
/* NOLINTEND(bugprone-macro-parentheses) */

/* True in one thread of the team, which may then store plain values in memory that the team shares. */
LANE_FN bool team_leads(struct team team)
{
    return team.warp == 0 && lane_leads();
}

/* The greatest `value` of any warp. `slots` has one entry a warp, and is free after the next team_sync(). */
LANE_FN int team_greatest(struct team team, int *slots, int value)
{
    if (team.warps == 1)
        return value;
    if (lane_leads())
        slots[team.warp] = value;
    team_sync(team);
    for (int warp = 0; warp < team.warps; warp++)
        value = MAX(value, slots[warp]);
    return value;
}

/* A number that compares as a positive `value` does and, modulo RANK_NUMBERS, says whose it is. It is
 * negative if the value is. */
enum { RANK_NUMBERS = 32 };
LANE_FN lane_int lane_rank(lane_float value, lane_int number)
{
    return (lane_bits(value) & -RANK_NUMBERS) | number;
}

/* The hardware's own approximations differ between back ends, and exact results are slow. These start from a
 * float's bits, which are nearly its logarithm. */

/* Within 0.3%, and finite for 0. */
LANE_FN lane_float lane_rough_inverse(lane_float x)
{
    lane_float guess = lane_from_bits((lane_int)(0x7ef311c7U - (lane_unsigned)lane_bits(x)));
    return guess * lane_fma(-x, guess, 2.0F);
}

/* Within 0.2%, and finite for 0. */
LANE_FN lane_float lane_rough_inverse_root(lane_float x)
{
    lane_float guess = lane_from_bits((lane_int)(0x5f375a86U - ((lane_unsigned)lane_bits(x) >> 1)));
    return guess * lane_fma(-0.5F * x, guess * guess, 1.5F);
}

#define rough_inverse(x) lanes_same(lane_rough_inverse(lane_floats(x)))
#define rough_inverse_root(x) lanes_same(lane_rough_inverse_root(lane_floats(x)))

/* The logarithm of a / b, both positive, within 0.06. It counts LOG_STEPs, so 256 of them can be summed. */
#define LOG_STEP (0.693147F / (1 << 15))
LANE_FN lane_int lane_rough_log_ratio(lane_float a, lane_float b)
{
    return (lane_bits(a) - lane_bits(b)) >> 8;
}

/* A sum that does not depend on the order of its terms, because they are rounded to SUM_STEPs and added as
 * integers: floats near SUM_BIAS are one step apart, so their bits count steps. It starts as {0}. */
#define SUM_STEP 0x1p-20F
#define SUM_BIAS 12.0F
#define SUM_BIAS_BITS 0x41400000U

struct lane_sum {
    lane_unsigned bits;
    unsigned bias; /* what `bits` holds too much, over all lanes */
};

/* Adds a * b, which lies within +-4. A sum takes at most 512 terms. */
LANE_FN void lane_sum_add(struct lane_sum *sum, lane_float a, lane_float b)
{
    sum->bits += (lane_unsigned)lane_bits(lane_fma(a, b, SUM_BIAS));
    sum->bias += SUM_BIAS_BITS * LANES;
}

/* The sum over all lanes, in SUM_STEPs. */
LANE_FN float lanes_steps(struct lane_sum sum)
{
    return (float)(int)((unsigned)lanes_sum((lane_int)sum.bits) - sum.bias);
}

LANE_FN float lanes_total(struct lane_sum sum)
{
    return lanes_steps(sum) * SUM_STEP;
}
