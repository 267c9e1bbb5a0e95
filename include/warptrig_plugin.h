/* A plugin gives warptrig another packet format, another ring finder, or both. It is a shared object that
 * defines warptrig_decode(), warptrig_kernel() or both, and that links nothing of warptrig's:
 *
 *     cc -O2 -shared -fPIC $(pkg-config --cflags warptrig) mine.c -o mine.so
 *     warptrig run --plugin mine.so ...
 *
 * Both run on real-time threads, several at once: they keep no state, and neither block nor allocate. */
#ifndef WARPTRIG_PLUGIN_H
#define WARPTRIG_PLUGIN_H

#include "warptrig.h"

/* A change to this file changes these names, so that an older plugin is refused. */
#define warptrig_decode warptrig_decode_v1
#define warptrig_kernel warptrig_kernel_v1

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Another packet format. */

#define WARPTRIG_SLICE_HITS_MAX 4096

struct warptrig_slice_hit {
    int64_t time_ps;  /* from its slice's start_ps to below end_ps */
    uint32_t channel; /* below 512; the geometry knows it as 512 * board + channel */
};

/* All that one board saw in a stretch of time. Through a spill, each board's slices follow one another
 * without a gap, even when they are empty. Times count from the start of the spill, up to 1e16. */
struct warptrig_slice {
    uint32_t board; /* below 32 */
    uint16_t spill;
    uint16_t ends_spill;      /* not 0 in the board's last slice */
    int64_t start_ps, end_ps; /* the end is the next slice's start */
    uint32_t hit_count;
    struct warptrig_slice_hit hit[WARPTRIG_SLICE_HITS_MAX]; /* in any order */
};

enum warptrig_decoded { WARPTRIG_DECODED, WARPTRIG_NOT_MINE, WARPTRIG_MALFORMED };

/* Gets the payload of each UDP datagram, which may hold anything and lie at any address, and the port that it
 * went to. The fields before slice->hit start as 0. The caller checks what comes back. */
typedef enum warptrig_decoded warptrig_decode_fn(const uint8_t *payload, size_t length, uint16_t udp_port,
                                                 struct warptrig_slice *slice);
__attribute__((visibility("default"))) warptrig_decode_fn warptrig_decode;

/* ---- Another ring finder. */

/* One event: a point for each live tube that fired, sorted by channel. */
struct warptrig_points {
    float x_mm[WARPTRIG_HITS_MAX + 1], y_mm[WARPTRIG_HITS_MAX + 1];
    float time_ns[WARPTRIG_HITS_MAX + 1]; /* of its first hit, after the event's time, less its t0_ns */
    int32_t channel[WARPTRIG_HITS_MAX + 1];
    int32_t count;
    float pitch_mm, radius_min_mm, radius_max_mm; /* from the geometry and the settings */
};

/* Fills in at most WARPTRIG_RINGS_MAX rings, and returns their number. A greater number says that there are
 * too many, and leaves the event unjudged. */
typedef unsigned warptrig_kernel_fn(const struct warptrig_points *points, struct warptrig_ring *rings);

#ifndef __CUDACC__
__attribute__((visibility("default"))) warptrig_kernel_fn warptrig_kernel;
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
