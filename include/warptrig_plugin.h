/* A plugin gives warptrig another packet format, another ring finder, or both. It is a shared object that
 * defines warptrig_decode(), warptrig_kernel() or both, and that links nothing of warptrig's:
 *
 *     cc -O2 -shared -fPIC $(pkg-config --cflags warptrig) mine.c -o mine.so
 *     warptrig run --plugin mine.so ...
 *
 * Both run on real-time threads, and neither block nor allocate. A kernel runs on several at once, and keeps
 * no state. */
#ifndef WARPTRIG_PLUGIN_H
#define WARPTRIG_PLUGIN_H

#include "warptrig.h"

/* A change to this file changes these names, so that an older plugin is refused. */
#define warptrig_decode warptrig_decode_v2
#define warptrig_kernel warptrig_kernel_v1
#define warptrig_crowd_kernel warptrig_crowd_kernel_v1

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Another packet format. */

#define WARPTRIG_SLICE_HITS_MAX 8192

struct warptrig_datagram {
    const uint8_t *payload; /* may hold anything, and lie at any address; with state, NULL once, when the
                               input has ended */
    size_t length;
    uint32_t sender_ip; /* in network order */
    uint16_t sender_port, udp_port;
    void *state; /* this sender's own warptrig_state_bytes, zeroed at first */
};

struct warptrig_slice_hit {
    int64_t time_ps;   /* from its slice's start_ps to below end_ps; any other is counted as lost */
    uint32_t channel;  /* on its source */
    uint32_t width_ps; /* over threshold; 0 if unknown */
};

/* All that one source saw in a stretch of time, of any length. A source's slices follow one another without a
 * gap, unless the settings say `skips_empty`. Times count from the start of the spill or, if `continuous`,
 * from anywhere. */
struct warptrig_slice {
    uint16_t source;
    uint16_t sequence; /* one more than in the source's last slice; read only with `skips_empty` */
    uint8_t part,
        has_more; /* of a slice in several datagrams: they count from 0, and each gives the whole span */
    uint8_t ends_spill;       /* not 0 in the source's last slice */
    int64_t start_ps, end_ps; /* if they are equal, there is no slice yet */
    uint32_t hits_untimed;    /* that were left out for want of a time */
    uint32_t hit_count;
    struct warptrig_slice_hit hit[WARPTRIG_SLICE_HITS_MAX]; /* in any order */
};

enum warptrig_decoded { WARPTRIG_DECODED, WARPTRIG_NOT_MINE, WARPTRIG_MALFORMED };

/* Gets each UDP datagram. The fields before slice->hit start as 0. The caller checks what comes back. */
typedef enum warptrig_decoded warptrig_decode_fn(const struct warptrig_datagram *datagram,
                                                 struct warptrig_slice *slice);
__attribute__((visibility("default"))) warptrig_decode_fn warptrig_decode;

/* A decoder that keeps state defines this too. */
__attribute__((visibility("default"))) extern const size_t warptrig_state_bytes;

/* ---- Another ring finder. */

#define WARPTRIG_POINTS_MAX 255

/* One event of up to so many hits: a point for each live tube that fired, sorted by channel. */
struct warptrig_points {
    float x_mm[WARPTRIG_POINTS_MAX + 1], y_mm[WARPTRIG_POINTS_MAX + 1];
    float time_ns[WARPTRIG_POINTS_MAX + 1]; /* of its first hit, after the event's time, less its t0_ns */
    int32_t channel[WARPTRIG_POINTS_MAX + 1];
    int32_t count;
    float pitch_mm, radius_min_mm, radius_max_mm; /* from the geometry and the settings */
};

/* Fills in at most WARPTRIG_RINGS_MAX rings, and returns their number. A greater number says that there are
 * too many. */
typedef unsigned warptrig_kernel_fn(const struct warptrig_points *points, struct warptrig_ring *rings);

/* An event of more hits or rings than that: a point for each live tube that fired. Their order depends only
 * on which. */
struct warptrig_crowd {
    const float *x_mm, *y_mm, *time_ns;
    const int32_t *channel;
    int32_t count;
    float pitch_mm, radius_min_mm, radius_max_mm;
};

/* Optional, and for the CPU only: without it such events are unjudged. Fills in at most `room` rings, and
 * returns their number; a greater one leaves the event unjudged. */
typedef unsigned warptrig_crowd_kernel_fn(const struct warptrig_crowd *crowd, struct warptrig_ring *rings,
                                          unsigned room);

#ifndef __CUDACC__
__attribute__((visibility("default"))) warptrig_kernel_fn warptrig_kernel;
__attribute__((visibility("default"))) warptrig_crowd_kernel_fn warptrig_crowd_kernel;
#endif

#ifdef __cplusplus
}
#endif

/* A kernel is called by WARPTRIG_LANES lanes together: the 32 threads of a warp on the GPU, and one thread on
 * the CPU. Lane 0 writes the rings, and its count is the one that is used.
 *
 *     WARPTRIG_KERNEL      marks warptrig_kernel(), and `static WARPTRIG_KERNEL` the functions that it calls
 *     WARPTRIG_SHARED      marks a local array that the lanes share
 *     warptrig_sum(int)    over all lanes, which must all call it; so too warptrig_max(int)
 *     warptrig_sync()      shows each lane what the others have written */
#ifdef __CUDACC__
#define WARPTRIG_KERNEL inline __device__
#define WARPTRIG_SHARED __shared__
#define WARPTRIG_LANES 32
#define WARPTRIG_LANE ((int)(threadIdx.x % 32))
#define warptrig_sum(value) __reduce_add_sync(~0U, (int)(value))
#define warptrig_max(value) __reduce_max_sync(~0U, (int)(value))
#define warptrig_sync() __syncwarp()
#else
#define WARPTRIG_KERNEL
#define WARPTRIG_SHARED
#define WARPTRIG_LANES 1
#define WARPTRIG_LANE 0
#define warptrig_sum(value) ((int)(value))
#define warptrig_max(value) ((int)(value))
#define warptrig_sync() ((void)0)
#endif

#endif
