/* Seeded random numbers for simulation and tests (SplitMix64). */
#pragma once

#include <math.h>
#include <stdint.h>

struct random {
    uint64_t state; /* any seed */
};

static inline uint64_t random_bits(struct random *random)
{
    uint64_t z = random->state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

/* One of many independent streams with the same seed. */
static inline struct random random_stream(uint64_t seed, uint64_t index)
{
    struct random mixer = {random_bits(&(struct random){seed}) + index};
    return (struct random){random_bits(&mixer)};
}

static inline uint32_t random_below(struct random *random, uint32_t limit)
{
    return (random_bits(random) >> 32) * limit >> 32;
}

/* Never exactly 0 or 1, so its logarithm is finite. */
static inline double random_unit(struct random *random)
{
    return ((double)(random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

static inline double random_between(struct random *random, double low, double high)
{
    return low + (high - low) * random_unit(random);
}

static inline double random_normal(struct random *random)
{
    double length = sqrt(-2 * log(random_unit(random)));
    return length * cos(2 * M_PI * random_unit(random));
}

/* Takes time in proportion to the mean, which must be under 700. */
static inline unsigned random_poisson(struct random *random, double mean)
{
    double floor = exp(-mean), product = random_unit(random);
    unsigned count = 0;
    for (; product > floor; count++)
        product *= random_unit(random);
    return count;
}
