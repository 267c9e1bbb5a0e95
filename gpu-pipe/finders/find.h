/* Every finder's source, for a back end to compile. A finder is a function
 *
 *     void find(struct team team, const struct finder_tables *tables, struct event_scratch *event,
 *               SCRATCH *scratch, DESK desks[team.warps], int hit_count);
 *
 * that the whole team calls. It takes event->hits, fills event->rings, and ends with a team_sync(). The
 * team shares `scratch` (multi's is one a crew), and each warp has a desk; a finder that needs no such memory
 * asks for a char. */
#pragma once

#include "gpu-pipe/finders/classic/fit.h"
#include "gpu-pipe/finders/classic/histograms.h"
#include "gpu-pipe/finders/classic/hough.h"
#include "gpu-pipe/finders/crowd/crowd.h"
#include "gpu-pipe/finders/custom.h"
#include "gpu-pipe/finders/multi/multi.h"
#include "gpu-pipe/finders/points/list.h"

/* The most hits that the function takes. Beyond, or with too many rings, multi goes on to crowd_find(). */
LANE_FN unsigned find_hits_max(int finder, const struct finder_tables *tables)
{
    return finder == FINDER_MULTI ? tables->small_hits_max : SMALL_HITS_MAX;
}
