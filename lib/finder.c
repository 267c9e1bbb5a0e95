#include "common/base/error.h"
#include "formats/wire/mtp.h"
#include "gpu-pipe/finders/shapes.h"
#include "lib/internal.h"

#include <stdlib.h>

static_assert(WARPTRIG_UNJUDGED == PRIMITIVE_UNJUDGED, "as in a primitive");

void warptrig_finder_close(struct warptrig_finder *finder)
{
    if (!finder)
        return;
    finder_close(finder->engine);
    geometry_release(&finder->geometry);
    pthread_mutex_destroy(&finder->gpu);
    free(finder);
}

const char *warptrig_finder_backend(const struct warptrig_finder *finder)
{
    return finder_backend(finder->engine) == BACKEND_CUDA ? "cuda" : "cpu";
}

const char *warptrig_finder_device(const struct warptrig_finder *finder)
{
    return finder_device_name(finder->engine);
}

uint32_t library_bits(const struct warptrig_finder *finder, size_t hit_count, const struct event_rings *rings)
{
    if (hit_count > WARPTRIG_HITS_MAX || rings->has_more)
        return WARPTRIG_UNJUDGED;
    return primitive_id(rings->count, menu_lines_of_rings(&finder->menu, hit_count, rings));
}

uint32_t warptrig_bits(const struct warptrig_finder *finder, size_t hit_count,
                       const struct warptrig_rings *rings)
{
    return rings->count > WARPTRIG_RINGS_MAX
               ? WARPTRIG_UNJUDGED
               : library_bits(finder, hit_count, (const struct event_rings *)rings);
}

int warptrig_shapes(const struct warptrig_finder *finder, const struct warptrig_hit *hits, size_t hit_count,
                    const struct warptrig_ring *rings, size_t ring_count, struct warptrig_ellipse *ellipses,
                    int16_t *owners)
{
    if (!finder || (hit_count && (!hits || !owners)) || (ring_count && (!rings || !ellipses)))
        return FAIL_NULL("finder or an array");
    if (hit_count > WARPTRIG_HITS_MAX || ring_count > WARPTRIG_ALL_RINGS_MAX)
        return FAIL(E2BIG, "an event holds %d hits and %d rings, not %zu and %zu", WARPTRIG_HITS_MAX,
                    WARPTRIG_ALL_RINGS_MAX, hit_count, ring_count);
    struct shaped_event event = {(const struct hit *)hits, hit_count, (const struct ring *)rings, ring_count};
    return shapes_find(finder_tables_of(finder->engine), event, ellipses, owners);
}

size_t warptrig_live_hits(const struct warptrig_finder *finder, const struct warptrig_hit *hits,
                          size_t hit_count)
{
    size_t live = 0;
    for (size_t i = 0; i < hit_count; i++)
        live += library_is_live(finder, hits[i]);
    return live;
}

const char *warptrig_bit_name(const struct warptrig_finder *finder, unsigned bit)
{
    unsigned line = bit - PRIMITIVE_MENU_SHIFT;
    return line < MENU_LINES && finder->line_name[line][0] ? finder->line_name[line] : NULL;
}
