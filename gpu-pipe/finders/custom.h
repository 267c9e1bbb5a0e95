/* The custom finder: hands an event's points to a user's kernel, as include/warptrig_plugin.h describes. The
 * CPU calls it through a pointer. The GPU has it only if the build option `kernel` names its source. */
#pragma once

#include "common/base/clock.h"
#include "gpu-pipe/finders/classic/fit.h"
#include "gpu-pipe/finders/crowd/field.h"

#if defined(__CUDACC__) && defined(CUSTOM_KERNEL)
namespace custom
{ /* so that its names do not clash with ours */
#include CUSTOM_KERNEL
}
#endif

#if !defined(__CUDACC__) || defined(CUSTOM_KERNEL)
struct custom_scratch {
    struct fit_scratch scaled;
    struct warptrig_points points;
};

LANE_FN void custom_describe(const struct finder_tables *tables, struct points points, const int *keys,
                             struct warptrig_points *out)
{
    FOR_POINTS (turn, points) {
        struct lane_point point = points.at[turn];
        int first = turn * LANES;
        lane_store(out->x_mm + first, lane_fma(point.x, tables->unit_mm, tables->origin_x_mm));
        lane_store(out->y_mm + first, lane_fma(point.y, tables->unit_mm, tables->origin_y_mm));
        lane_store(out->time_ns + first, lane_to_float(point.time - (int)KEY_TIME_ZERO) * (float)FINE_NS);
        lane_store_int(out->channel + first, key_channel(lane_load_int(keys + first)));
    }
    if (lane_leads()) {
        out->count = points.count;
        out->pitch_mm = tables->pitch * tables->unit_mm;
        out->radius_min_mm = tables->radius_min * tables->unit_mm;
        out->radius_max_mm = tables->unit_mm;
    }
    lanes_sync();
}

LANE_FN void custom_find(struct team team, const struct finder_tables *tables, struct event_scratch *event,
                         struct custom_scratch *scratch, const char *desks, int hit_count)
{
    (void)desks;
    struct point_store store;
    struct points points =
        classic_points(team, tables, event, hit_count, &store, scratch->scaled.x, scratch->scaled.y);
    if (team.warp == 0) {
        custom_describe(tables, points, event->words, &scratch->points);
        struct warptrig_ring *rings = (struct warptrig_ring *)event->rings.ring;
#ifdef __CUDACC__
        unsigned count = custom::warptrig_kernel(&scratch->points, rings);
#else
        unsigned count = tables->kernel(&scratch->points, rings);
#endif
        if (lane_leads())
            rings_set_found(&event->rings, count);
    }
    team_sync(team);
}
#endif

#ifndef __CUDACC__
/* As crowd_find(), through the plugin's warptrig_crowd_kernel(). */
LANE_FN void custom_find_crowded(const struct finder_tables *tables, struct field *field, int hit_count,
                                 struct event_rings *rings)
{
    const struct team alone = {0, 1};
    const int count =
        field_sort(alone, tables, field, hit_count, field_take(alone, tables, field, hit_count), false);
    for (int i = 0; i < count; i++) {
        field->x[i] = fmaf(field->x[i], tables->unit_mm, tables->origin_x_mm);
        field->y[i] = fmaf(field->y[i], tables->unit_mm, tables->origin_y_mm);
        field->time_ns[i] = (float)((field->sorted_key[i] & KEY_TIME_MAX) - KEY_TIME_ZERO) * (float)FINE_NS;
        field->sorted_key[i] >>= KEY_CHANNEL_SHIFT;
    }
    const struct warptrig_crowd crowd = {field->x,
                                         field->y,
                                         field->time_ns,
                                         field->sorted_key,
                                         count,
                                         tables->pitch * tables->unit_mm,
                                         tables->radius_min * tables->unit_mm,
                                         tables->unit_mm};
    const unsigned room = rings_room(hit_count),
                   found = tables->crowd_kernel(&crowd, (struct warptrig_ring *)rings->ring, room);
    rings->has_more = found > room;
    rings->count = rings->has_more ? 0 : found;
}
#endif
