/* A count that one thread writes and any thread may read, at the cost of a plain integer. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

typedef _Atomic uint64_t counter;

static inline uint64_t counter_read(const counter *count)
{
    return atomic_load_explicit(count, memory_order_relaxed);
}

static inline void counter_add(counter *count, uint64_t amount)
{
    atomic_store_explicit(count, counter_read(count) + amount, memory_order_relaxed);
}

/* For two structs of `bytes` that hold only counters. `sign` is 1, or -1 to subtract. */
static inline void counters_add(void *sums, const void *others, size_t bytes, int sign)
{
    for (size_t i = 0; i < bytes / sizeof(counter); i++)
        counter_add((counter *)sums + i, sign * counter_read((const counter *)others + i));
}
