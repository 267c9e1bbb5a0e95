/* From a position in the focal plane to the channel of the tube that lies there. */
#pragma once

#include "common/geometry/geometry.h"

#define NO_CHANNEL UINT32_MAX

/* Gives each point the channel of the nearest tube, masked or not; or NO_CHANNEL if it lies on none. Returns
 * how many of them lie on a tube, but more than a tenth of the pitch from its centre. */
size_t nearest_tubes(const struct geometry *geometry, size_t count, const double *x_mm, const double *y_mm,
                     uint32_t *channels);
