/* The host's clock, and the detector's units of time. */
#pragma once

#include "common/base/base.h"

#include <time.h>

#define NS_PER_S 1000000000LL

/* NA62 counts periods of its 40 MHz clock; a fine unit is 1/256 of one, and a frame is 256 of them. */
#define PERIOD_NS 24.951059536
#define FINE_NS (PERIOD_NS / 256)
#define PERIOD_FINE 256
#define FRAME_FINE 65536
#define FRAME_NS (PERIOD_NS * 256)

/* Of a duration, to the nearest unit. */
static inline int32_t fine_of_ns(double duration_ns)
{
    return (int32_t)(duration_ns / FINE_NS + 0.5);
}

/* Served by the vDSO, so a poll loop may call it. */
static inline int64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* From a time of clock_ns() to the time since 1970, by the wall clock as it is now. */
static inline int64_t clock_utc_ns(int64_t time_ns)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec - clock_ns() + time_ns;
}

/* The processor time that this thread has used. A system call. */
static inline int64_t clock_thread_ns(void)
{
    struct timespec spent;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
    return spent.tv_sec * NS_PER_S + spent.tv_nsec;
}

static inline void clock_sleep_ns(int64_t duration_ns)
{
    struct timespec duration = {duration_ns / NS_PER_S, duration_ns % NS_PER_S};
    nanosleep(&duration, NULL);
}
