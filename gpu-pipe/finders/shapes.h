/* What a ring's own hits say beyond its circle: which they are, and its ellipse. For the rings of any finder,
 * on the host. */
#pragma once

#include "gpu-pipe/finders/points/tables.h"

struct shaped_event {
    const struct hit *hits;
    size_t hit_count;
    const struct ring *rings;
    size_t ring_count;
};

/* As warptrig_shapes(). Fails only for lack of memory. */
int shapes_find(const struct finder_tables *tables, struct shaped_event event,
                struct warptrig_ellipse *ellipses, int16_t *owners);
