/* How much a candidate looks like a track. Near the beam a chamber has only one or two views, so a wrong
 * mixture of two tracks' hits can fit well, and candidates must compete. The unit is about one hit; the
 * weights were tuned on simulated events. */
#pragma once

#include "gpu-pipe/tracks/views.h"

#define VIEW_MERIT 1.4F
#define SHARED_MERIT 0.3F
#define MISS_COST 2.5F
#define HIDDEN_COST 1.1F
#define CHI2_COST 0.27F

/* A track is rarer the more it bends, if it passes the beam further off than STRAY_MM, and then the steeper
 * it is. That only ranks candidates: a halo muon's hits pay for it several times over. */
#define BEND_COST 60.0F
#define STRAY_MM 30.0F
#define STRAY_COST 5.7F
#define STEEP_COST 300.0F

/* What a track needs: hits of its own, the merit of its hits alone, and its whole merit. */
enum { HITS_MIN = 10 };
#define HIT_MERIT_MIN 12.0F
#define MERIT_MIN 7.0F

/* A sure track need not wait for rivals. It has this merit, and this share of what its straws could give. */
#define SURE_MERIT 24.0F
#define SURE_SHARE 0.66F
#define SURE_CHI2_COST 0.3F

LANE_FN lane_float rarity(const struct apparatus *apparatus, const lane_float before[LINE_TERMS],
                          lane_float bend)
{
    struct position beam = beam_position(apparatus, TRACK_Z_MM);
    lane_float x_mm = lane_fma(before[LINE_SLOPE_X], TRACK_Z_MM - MAGNET_Z_MM, before[LINE_X] - beam.x_mm);
    lane_float y_mm = lane_fma(before[LINE_SLOPE_Y], TRACK_Z_MM - MAGNET_Z_MM, before[LINE_Y] - beam.y_mm);
    lane_float slope_x = before[LINE_SLOPE_X] - apparatus->beam.x,
               slope_y = before[LINE_SLOPE_Y] - apparatus->beam.y;
    lane_float skew = lane_fma(x_mm, slope_y, -y_mm * slope_x) * (1 / STRAY_MM);
    lane_float stray =
        skew * skew * lane_rough_inverse(lane_fma(slope_x, slope_x, slope_y * slope_y) + ANGLE2_MIN);
    lane_mask leaves_beam = lane_fma(x_mm, slope_x, y_mm * slope_y) > 0;
    return lane_fma(lane_select(leaves_beam, lane_min(stray, 1.0F), 1.0F),
                    lane_fma(lane_abs(slope_x) + lane_abs(slope_y), STEEP_COST, STRAY_COST),
                    BEND_COST * lane_abs(bend));
}

LANE_FN float hit_merit(const struct fit *fit)
{
    return (float)fit->hits + VIEW_MERIT * (float)fit->views + SHARED_MERIT * (float)fit->shared -
           MISS_COST * (float)fit->misses - HIDDEN_COST * (float)fit->hidden;
}

LANE_FN bool has_enough_hits(const struct fit *fit)
{
    return fit->hits >= HITS_MIN && fit->chambers == STRAW_CHAMBERS && hit_merit(fit) >= HIT_MERIT_MIN;
}

LANE_FN float merit_of(const struct apparatus *apparatus, const struct fit *fit)
{
    struct line line = fit->path.before;
    lane_float before[LINE_TERMS] = {lane_floats(line.x_mm), lane_floats(line.slope_x),
                                     lane_floats(line.y_mm), lane_floats(line.slope_y)};
    return hit_merit(fit) - CHI2_COST * fit->chi2 -
           lanes_same(rarity(apparatus, before, lane_floats(path_bend(&fit->path))));
}

LANE_FN bool is_sure(const struct fit *fit)
{
    float perfect = (float)(fit->hits + fit->misses) + VIEW_MERIT * (float)fit->views;
    return fit->merit > SURE_MERIT && hit_merit(fit) - SURE_CHI2_COST * fit->chi2 > SURE_SHARE * perfect;
}
