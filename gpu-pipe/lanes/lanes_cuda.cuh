/* The lanes of a CUDA warp. Include lanes.h; lanes_cpu.h has the same functions. */
#pragma once

#define LANES 32
#define LANE_FN static __device__ __forceinline__
#define ALL_LANES 0xffffffffU

/* Before a loop. UNROLLED acts where the number of turns is constant, and keeps arrays in registers. */
#define ROLLED _Pragma("unroll 1")
#define UNROLLED _Pragma("unroll")
#define UNROLLED_ON_GPU UNROLLED /* and never on the CPU, whose registers would not hold the arrays */

typedef float lane_float;
typedef int lane_int;
typedef unsigned lane_unsigned;
typedef bool lane_mask;

/* 0 to LANES - 1. */
LANE_FN lane_int lane_index(void)
{
    return threadIdx.x % LANES;
}

LANE_FN bool lane_leads(void)
{
    return lane_index() == 0;
}

/* One of these lies between a store to shared memory and another lane's use of that place, in either order:
 * the first within a warp, the second within a team. */
LANE_FN void lanes_sync(void)
{
    __syncwarp();
}

LANE_FN void team_sync(struct team team)
{
    if (team.warps == 1)
        lanes_sync();
    else
        __syncthreads();
}

/* For plain numbers. On the CPU fminf() is a library call, for the sake of NaNs, which these must not meet.
 */
#define lesser(a, b) fminf(a, b)
#define greater(a, b) fmaxf(a, b)

/* Each lane by itself. These take plain operands too. */

#define lane_floats(x) ((float)(x))
#define lane_ints(x) ((int)(x))
#define lane_fma(a, b, c) fmaf(a, b, c)
#define lane_min(a, b) fminf(a, b)
#define lane_max(a, b) fmaxf(a, b)
#define lane_min_unsigned(a, b) ((int)min((unsigned)(a), (unsigned)(b)))
#define lane_max_int(a, b) max((int)(a), (int)(b))
#define lane_select(mask, yes, no) ((mask) ? (float)(yes) : (float)(no))
#define lane_select_int(mask, yes, no) ((mask) ? (int)(yes) : (int)(no))
#define lane_count_up(count, mask) ((count) + (mask))

/* These need a lane's operand. */

#define lane_abs(x) fabsf(x)
#define lane_bits(x) __float_as_int(x)
#define lane_from_bits(x) __int_as_float(x)
#define lane_to_float(x) ((float)(x))
#define lane_to_int(x) ((int)(x)) /* towards zero; it must fit */

/* 1 - x^2, but not below 0. */
LANE_FN lane_float lane_parabola(lane_float x)
{
    return __saturatef(fmaf(-x, x, 1));
}

/* 1 / x, rounded exactly, for 2^-125 <= |x| < 2^125. The compiler's division calls out for other numbers, and
 * after a call it takes the lanes to disagree, and guards every later branch. */
LANE_FN float exact_inverse(float x)
{
    float guess;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(x));
    return fmaf(guess, fmaf(-x, guess, 1), guess);
}

/* The fractional part of number * step / 2^16, times `limit`, rounded down. All three are below 2^16. */
LANE_FN lane_int lane_fraction_of(lane_int number, unsigned step, int limit)
{
    return __umulhi(number * (step << 16), limit);
}

/* Across the lanes of one warp. */

#define lanes_chosen(mask) __ballot_sync(ALL_LANES, mask) /* bit i is lane i's */
#define lanes_count(chosen) __popc(chosen)
#define lanes_sum(x) __reduce_add_sync(ALL_LANES, (int)(x))
#define lanes_greatest(x) __reduce_max_sync(ALL_LANES, (int)(x))
#define lanes_pick(x, lane) __shfl_sync(ALL_LANES, x, lane)
#define lanes_swap(x, bit) __shfl_xor_sync(ALL_LANES, x, bit) /* between lanes that differ in it: 1 or 2 */
#define lanes_same(x) (x) /* the plain value of what is equal in all lanes */

/* Memory: LANES neighbours, or each lane's own place. */

#define lane_load(from) ((from)[lane_index()])
#define lane_load_int(from) lane_load(from)
#define lane_store(to, value) ((to)[lane_index()] = (value))
#define lane_store_int(to, value) lane_store(to, value)
#define lane_gather(from, index) ((from)[index])
#define lane_gather_int(from, index) lane_gather(from, index)

/* A gather from the first `size` of LOOKUP_MAX floats, which a CPU can hold in registers. */
LANE_FN lane_float lane_lookup(const float *table, int /* size */, lane_int index)
{
    return table[index];
}

LANE_FN void lane_scatter_int(int *to, lane_int index, lane_int value, lane_mask mask)
{
    if (mask)
        to[index] = value;
}

/* Stores the chosen lanes' values side by side. The rest of LANES places may be overwritten. */
template <typename T> LANE_FN void lane_pack(T *to, T value, unsigned chosen)
{
    int place = __popc(chosen & ((1U << lane_index()) - 1));
    if (chosen & 1U << lane_index())
        to[place] = value;
}
#define lane_pack_int lane_pack

/* The sum of this lane's value and those before it. */
LANE_FN lane_int lanes_running_sum(lane_int x)
{
    UNROLLED
    for (int step = 1; step < LANES; step *= 2) {
        int before = __shfl_up_sync(ALL_LANES, x, step);
        x += lane_index() >= step ? before : 0;
    }
    return x;
}

/* A plain value that was loaded from memory. This tells the compiler that all lanes have the same. */
#define lanes_agreed(x) lanes_greatest(x)

/* Memory that all warps of a team change at once. A team_sync() lies between these and plain uses. */

/* Plain C for each of `count` items, which the team's threads share out. No lane_ or lanes_ function may be
 * used in it. */
// clang-format off
#define FOR_ITEMS(team, item, count) \
    FOR_TEAM (team, first_, count)   \
        if (const int item = first_ + lane_index(); item < (count))
// clang-format on

/* One item's own loop over ITEM_LANES neighbours at a time. A CPU has its lanes free for that. */
typedef int item_int;
#define ITEM_LANES 1
#define item_index() 0
#define item_load(from) (*(from))
#define items_count(mask) (mask)

/* These return what was there before. The first is for FOR_ITEMS; the second adds once for the whole warp. */
#define team_add(to, value) atomicAdd(to, value)

LANE_FN int warp_add(int *to, int value)
{
    /* With an address that all lanes share, the compiler would first add up their values. */
    return lanes_sum(lane_leads() ? atomicAdd(to + lane_index(), value) : 0);
}

/* Runs of neighbours in an array. Run r of `count` goes from starts[first + r * step] to the start `span`
 * entries after that. They are short, so a warp takes them end to end. */
struct lane_run {
    unsigned place;
    lane_mask is_real; /* the others lie less than LANES past a run's end */
};

struct lane_runs {
    int total, end[RUNS_MAX - 1], shift; /* lane r has the last for run r */
};

LANE_FN struct lane_runs runs_join(const int *starts, int first, int step, int span, int count)
{
    const unsigned own = first + MIN(lane_index(), count - 1) * step;
    const int from = starts[own], to = starts[own + span], size = lane_index() < count ? to - from : 0;
    struct lane_runs runs = {lanes_sum(size), {}, from};
    UNROLLED
    for (int run = 0; run < RUNS_MAX - 1; run++) {
        const int its_size = lanes_pick(size, run);
        runs.end[run] = (run ? runs.end[run - 1] : 0) + its_size;
        runs.shift -= lane_index() > run ? its_size : 0;
    }
    return runs;
}

LANE_FN struct lane_run runs_turn(const struct lane_runs &runs, int first)
{
    const int index = first + lane_index();
    int run = 0;
    UNROLLED
    for (int i = 0; i < RUNS_MAX - 1; i++)
        run = index >= runs.end[i] ? i + 1 : run;
    return {(unsigned)(index + lanes_pick(runs.shift, run)), index < runs.total};
}

/* Loops over them in order, up to LANES places at a time. */
// clang-format off
#define FOR_RUNS(run, starts, first, step, span, count)                                   \
    if (const struct lane_runs runs_ = runs_join(starts, first, step, span, count); true) \
        FOR_LANES (first_, runs_.total)                                                   \
            if (const struct lane_run run = runs_turn(runs_, first_); true)
// clang-format on

#define run_place(run) ((int)(run).place)
#define run_load(array, run) ((array)[(run).place])
#define run_load_int run_load

/* The value is 0 where the run is not real, and not negative in the second. */
LANE_FN void run_add_to(int *array, struct lane_run run, lane_int value)
{
    if (value)
        atomicAdd(array + run.place, value);
}

LANE_FN void run_raise_to(int *array, struct lane_run run, lane_int value)
{
    if (value)
        atomicMax(array + run.place, value);
}
