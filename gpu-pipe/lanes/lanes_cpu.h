/* The lanes of the widest vector that the compiler was told of. Include lanes.h; lanes_cuda.cuh says what
 * each function does. Compile with -ffp-contract=off. */
#pragma once

#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 16
#define X86(operation) _mm512_##operation
typedef __m512i x86_int;
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 8
#define X86(operation) _mm256_##operation
typedef __m256i x86_int;
#else
#define LANES 4
#endif

#define LANE_FN static inline __attribute__((always_inline))
#define ROLLED
#define UNROLLED
#define UNROLLED_ON_GPU _Pragma("GCC unroll 1")

typedef float lane_float __attribute__((vector_size(4 * LANES)));
typedef int lane_int __attribute__((vector_size(4 * LANES)));
typedef unsigned lane_unsigned __attribute__((vector_size(4 * LANES)));
typedef lane_int lane_mask;

#define lane_floats(x) ((x) - (lane_float){0})
#define lane_ints(x) ((x) - (lane_int){0})
#define lane_fma(a, b, c) vector_fma(lane_floats(a), lane_floats(b), lane_floats(c))
#define lane_min(a, b) vector_min(lane_floats(a), lane_floats(b))
#define lane_max(a, b) vector_max(lane_floats(a), lane_floats(b))
#define lane_min_unsigned(a, b) vector_min_unsigned(lane_ints(a), lane_ints(b))
#define lane_max_int(a, b) vector_max_int(lane_ints(a), lane_ints(b))
#define lane_select(mask, yes, no) \
    lane_from_bits(vector_select(mask, lane_bits(lane_floats(yes)), lane_bits(lane_floats(no))))
#define lane_select_int(mask, yes, no) vector_select(mask, lane_ints(yes), lane_ints(no))
#define lane_count_up(count, mask) ((count) - (mask))
#define lane_abs(x) lane_from_bits(lane_bits(x) & INT32_MAX)
#define lane_bits(x) ((lane_int)(x))
#define lane_from_bits(x) ((lane_float)(x))
#define lane_to_float(x) __builtin_convertvector(x, lane_float)
#define lane_to_int(x) __builtin_convertvector(x, lane_int)
#define lanes_count(chosen) __builtin_popcount(chosen)
#define lanes_pick(x, lane) ((x)[lane])
#define exact_inverse(x) (1.0F / (x))
#define lanes_same(x) ((x)[0])
#define lane_load(from) lane_from_bits(lane_load_int(from))
#define lane_store(to, value) lane_store_int(to, lane_bits(value))
#define lane_gather(from, index) lane_from_bits(lane_gather_int(from, index))
#define lane_pack(to, value, chosen) lane_pack_int(to, lane_bits(value), chosen)

LANE_FN float lesser(float a, float b)
{
    return a < b ? a : b;
}

LANE_FN float greater(float a, float b)
{
    return a > b ? a : b;
}

LANE_FN lane_int lane_load_int(const void *from)
{
    lane_int value;
    memcpy(&value, from, sizeof(value));
    return value;
}

LANE_FN void lane_store_int(void *to, lane_int value)
{
    memcpy(to, &value, sizeof(value));
}

LANE_FN lane_int lane_index(void)
{
    static const int index[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return lane_load_int(index);
}

LANE_FN bool lane_leads(void)
{
    return true;
}

LANE_FN void lanes_sync(void)
{
}

LANE_FN void team_sync(struct team team)
{
    (void)team;
}

LANE_FN lane_int vector_select(lane_mask mask, lane_int yes, lane_int no)
{
    return (mask & yes) | (~mask & no);
}

#ifdef X86

#define vector_fma(a, b, c) ((lane_float)X86(fmadd_ps)(a, b, c))
#define vector_min(a, b) ((lane_float)X86(min_ps)(a, b))
#define vector_max(a, b) ((lane_float)X86(max_ps)(a, b))
#define vector_min_unsigned(a, b) ((lane_int)X86(min_epu32)((x86_int)(a), (x86_int)(b)))
#define vector_max_int(a, b) ((lane_int)X86(max_epi32)((x86_int)(a), (x86_int)(b)))

LANE_FN lane_int lane_fraction_of(lane_int number, unsigned step, int limit)
{
    return (lane_int)X86(mulhi_epu16)(X86(mullo_epi16)((x86_int)number, X86(set1_epi32)(step)),
                                      X86(set1_epi32)(limit));
}

#else

#ifndef FP_FAST_FMAF
/* The library's emulation is slow. This one rounds twice, which changes the last bit about once in 2^29. */
#define fmaf(a, b, c) ((float)((double)(float)(a) * (float)(b) + (float)(c)))
#endif

LANE_FN lane_float vector_fma(lane_float a, lane_float b, lane_float c)
{
    for (int lane = 0; lane < LANES; lane++)
        c[lane] = fmaf(a[lane], b[lane], c[lane]);
    return c;
}

LANE_FN lane_float vector_min(lane_float a, lane_float b)
{
    return lane_select(a < b, a, b);
}

LANE_FN lane_float vector_max(lane_float a, lane_float b)
{
    return lane_select(a > b, a, b);
}

LANE_FN lane_int vector_min_unsigned(lane_int a, lane_int b)
{
    return vector_select((lane_unsigned)a < (lane_unsigned)b, a, b);
}

LANE_FN lane_int vector_max_int(lane_int a, lane_int b)
{
    return vector_select(a > b, a, b);
}

LANE_FN lane_int lane_fraction_of(lane_int number, unsigned step, int limit)
{
    return (lane_int)(((lane_unsigned)number * step & 0xffff) * (unsigned)limit >> 16);
}

#endif

LANE_FN lane_float lane_parabola(lane_float x)
{
    return lane_max(lane_fma(-x, x, 1.0F), 0.0F);
}

LANE_FN lane_float lanes_swap(lane_float x, int bit)
{
#ifdef X86
    return bit == 1 ? X86(permute_ps)(x, 0xb1) : X86(permute_ps)(x, 0x4e);
#else
    return (lane_float){x[bit], x[1 ^ bit], x[2 ^ bit], x[3 ^ bit]};
#endif
}

LANE_FN unsigned lanes_chosen(lane_mask mask)
{
#if LANES == 16
    return _mm512_movepi32_mask((__m512i)mask);
#elif LANES == 8
    return _mm256_movemask_ps((__m256)mask);
#else
    return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8);
#endif
}

#ifdef X86

/* Combines the halves of x, then the halves of that, until one lane is left. */
#if LANES == 16
#define FOLD_TO_8(operation, x) _mm256_##operation(_mm512_castsi512_si256(x), _mm512_extracti64x4_epi64(x, 1))
#else
#define FOLD_TO_8(operation, x) (x)
#endif
#define RETURN_FOLDED(operation, x)                                                                    \
    __m256i eight = FOLD_TO_8(operation, (x86_int)(x));                                                \
    __m128i four = _mm_##operation(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1)); \
    __m128i two = _mm_##operation(four, _mm_unpackhi_epi64(four, four));                               \
    return _mm_cvtsi128_si32(_mm_##operation(two, _mm_shuffle_epi32(two, 1)))

LANE_FN int lanes_sum(lane_int x)
{
    RETURN_FOLDED(add_epi32, x);
}

LANE_FN int lanes_greatest(lane_int x)
{
    RETURN_FOLDED(max_epi32, x);
}

#else

LANE_FN int lanes_sum(lane_int x)
{
    return (int)((unsigned)x[0] + x[1] + x[2] + x[3]);
}

LANE_FN int lanes_greatest(lane_int x)
{
    return MAX(MAX(x[0], x[1]), MAX(x[2], x[3]));
}

#endif

LANE_FN lane_int lane_gather_int(const void *from, lane_int index)
{
#if LANES == 16
    return (lane_int)_mm512_i32gather_epi32((__m512i)index, from, 4);
#elif LANES == 8
    return (lane_int)_mm256_i32gather_epi32(from, (__m256i)index, 4);
#else
    int value[LANES];
    for (int lane = 0; lane < LANES; lane++)
        memcpy(&value[lane], (const int *)from + index[lane], sizeof(int));
    return lane_load_int(value);
#endif
}

LANE_FN lane_float lane_lookup(const float *table, int size, lane_int index)
{
#if LANES == 16
    __m512 low = _mm512_permutex2var_ps(lane_load(table), (__m512i)index, lane_load(table + 16));
    if (size <= 32)
        return low;
    __m512 high = _mm512_permutex2var_ps(lane_load(table + 32), (__m512i)index, lane_load(table + 48));
    return _mm512_mask_mov_ps(low, _mm512_test_epi32_mask((__m512i)index, _mm512_set1_epi32(32)), high);
#else
    (void)size;
    return lane_gather(table, index);
#endif
}

LANE_FN void lane_scatter_int(int *to, lane_int index, lane_int value, lane_mask mask)
{
#if LANES == 16
    _mm512_mask_i32scatter_epi32(to, lanes_chosen(mask), (__m512i)index, (__m512i)value, 4);
#else
    for (unsigned chosen = lanes_chosen(mask); chosen; chosen &= chosen - 1) {
        int lane = __builtin_ctz(chosen), word = value[lane];
        memcpy(to + index[lane], &word, sizeof(word));
    }
#endif
}

LANE_FN void lane_pack_int(void *to, lane_int value, unsigned chosen)
{
#if LANES == 16
    lane_store_int(to, (lane_int)_mm512_maskz_compress_epi32(chosen, (__m512i)value));
#else
    for (int lane = 0; lane < LANES; lane++) {
        int word = value[lane];
        memcpy(to, &word, sizeof(word));
        to = (int *)to + (chosen >> lane & 1);
    }
#endif
}

LANE_FN lane_int lanes_running_sum(lane_int x)
{
#if LANES == 16
    const __m512i none = _mm512_setzero_si512();
    x += (lane_int)_mm512_alignr_epi32((__m512i)x, none, 15);
    x += (lane_int)_mm512_alignr_epi32((__m512i)x, none, 14);
    x += (lane_int)_mm512_alignr_epi32((__m512i)x, none, 12);
    x += (lane_int)_mm512_alignr_epi32((__m512i)x, none, 8);
#else
    for (int lane = 1; lane < LANES; lane++)
        x[lane] += x[lane - 1];
#endif
    return x;
}

#define lanes_agreed(x) (x)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `item` is declared here. */
#define FOR_ITEMS(team, item, count) for (int item = 0, count_ = (count); item < count_; item++)
#define warp_add team_add

typedef lane_int item_int;
#define ITEM_LANES LANES
#define item_index lane_index
#define item_load lane_load_int
#define items_count(mask) lanes_count(lanes_chosen(mask))

LANE_FN int team_add(int *to, int value)
{
    *to += value;
    return *to - value;
}

struct lane_run {
    int first, end;
    lane_mask is_real;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `run` is declared here. */
#define FOR_RUNS(run, starts, first_start, step, span, count)                                        \
    for (const int *start_ = (starts) + (first_start), *end_ = start_ + (ptrdiff_t)(count) * (step); \
         start_ < end_; start_ += (step))                                                            \
        for (struct lane_run run = {.first = *start_, .end = start_[span]};                          \
             run.is_real = lane_index() < run.end - run.first, run.first < run.end; run.first += LANES)
/* NOLINTEND(bugprone-macro-parentheses) */

#define run_place(run) ((run).first + lane_index())
#define run_load(array, run) lane_load((array) + (run).first)
#define run_load_int(array, run) lane_load_int((array) + (run).first)

LANE_FN void run_add_to(int *array, struct lane_run run, lane_int value)
{
    lane_store_int(array + run.first, run_load_int(array, run) + value);
}

LANE_FN void run_raise_to(int *array, struct lane_run run, lane_int value)
{
    lane_store_int(array + run.first, lane_max_int(run_load_int(array, run), value));
}
