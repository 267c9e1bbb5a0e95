/* Compiled once for each set of vector instructions, with CPU_TRACK as the function's name. */
#include "gpu-pipe/backend/cpu.h"
#include "gpu-pipe/tracks/find.h"

void CPU_TRACK(const struct tracker_tables *tables, const struct straw_hit *hits, unsigned hit_count,
               enum event_flaw flaw, struct event_tracks *tracks)
{
    struct track_scratch scratch __attribute__((aligned(CACHE_LINE_BYTES)));
    find_tracks(tables, &scratch, hits, (int)hit_count, flaw, tracks);
}
