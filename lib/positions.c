/* Between channels and positions in the focal plane. */
#include "common/base/error.h"
#include "common/geometry/nearest_tube.h"
#include "lib/internal.h"

#include <math.h>

static_assert(WARPTRIG_NO_CHANNEL == NO_CHANNEL, "nothing is converted");

struct lookup {
    const struct geometry *geometry;
    size_t count;
    const double *x_mm, *y_mm;
    uint32_t *channel;
    size_t *off_centre;
};

static int look_up(void *state)
{
    const struct lookup *job = state;
    *job->off_centre = nearest_tubes(job->geometry, job->count, job->x_mm, job->y_mm, job->channel);
    return 0;
}

int warptrig_channels(const struct warptrig_finder *finder, size_t count, const double *x_mm,
                      const double *y_mm, uint32_t *channel, size_t *off_centre)
{
    if (!finder || !off_centre || (count && (!x_mm || !y_mm || !channel)))
        return FAIL_NULL("finder or an array");
    return library_call(look_up, &(struct lookup){&finder->geometry, count, x_mm, y_mm, channel, off_centre});
}

int warptrig_positions(const struct warptrig_finder *finder, size_t count, const uint32_t *channel,
                       double *x_mm, double *y_mm)
{
    if (!finder || (count && (!x_mm || !y_mm || !channel)))
        return FAIL_NULL("finder or an array");
    const struct geometry *geometry = &finder->geometry;
    for (size_t i = 0; i < count; i++) {
        bool is_known = geometry_state(geometry, channel[i]) != TUBE_ABSENT;
        x_mm[i] = is_known ? geometry->tube[channel[i]].x_mm : NAN;
        y_mm[i] = is_known ? geometry->tube[channel[i]].y_mm : NAN;
    }
    return 0;
}
