/* A block is one warp, and takes a few events one after the other. */
#include "gpu-pipe/backend/streams.cuh"
#include "gpu-pipe/tracks/find.h"

enum { TRACK_BLOCK_EVENTS_MAX = 8 };

/* Warps that a multiprocessor is to hold, which limits their registers. Its shared memory has no room for
 * more. */
enum { TRACK_RESIDENT_WARPS = 20 };

typedef piece<straw_hit, event_tracks> straw_piece;

static __global__
__launch_bounds__(LANES, TRACK_RESIDENT_WARPS) void track_piece(const tracker_tables *__restrict__ tables,
                                                                straw_piece piece)
{
    enum { QUADS = sizeof(event_tracks) / sizeof(uint4), LINE_QUADS = CACHE_LINE_BYTES / sizeof(uint4) };
    static_assert(QUADS <= LANES && TRACK_BLOCK_EVENTS_MAX < LANES, "a lane for each");
    alignas(uint4) __shared__ track_scratch scratch; /* so that a chamber's four views are one load */
    __shared__ union {
        event_tracks tracks;
        uint4 quad[QUADS];
    } result;

    unsigned lane = lane_index(), first = blockIdx.x * piece.block_events;
    unsigned events = min(piece.count - first, piece.block_events);
    /* In one read each, as they cross PCIe. */
    unsigned starts = piece.first_hit[first + min(lane, events)] - piece.skipped_hits;
    unsigned flaws = piece.flaw[first + min(lane, events - 1)];
    ROLLED
    for (unsigned event = 0; event < events; event++) {
        unsigned start = lanes_pick(starts, event),
                 hit_count = lanes_greatest(lanes_pick(starts, event + 1) - start);
        if (lane < QUADS)
            result.quad[lane] = uint4{};
        lanes_sync();
        find_tracks(tables, &scratch, piece.hits + start, hit_count, lanes_greatest(lanes_pick(flaws, event)),
                    &result.tracks);

        /* Only the cache lines with tracks go back, and whole, or the host would have to read them first. */
        unsigned last_quad = result.tracks.count * (sizeof(track) / sizeof(uint4));
        if (lane <= (last_quad | (LINE_QUADS - 1)))
            ((uint4 *)&piece.results[first + event])[lane] = result.quad[lane];
        lanes_sync();
    }
}

int cuda_track(struct cuda_streams *cuda, const struct event_batch *batch, struct event_tracks *tracks)
{
    return run_pieces(cuda, track_piece, (const tracker_tables *)cuda->tables, TRACK_BLOCK_EVENTS_MAX, batch,
                      tracks);
}
