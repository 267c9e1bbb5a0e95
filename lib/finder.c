#include "formats/wire/mtp.h"
#include "lib/internal.h"

#include <stdlib.h>

static_assert(WARPTRIG_UNJUDGED == PRIMITIVE_UNJUDGED, "as in a primitive");

void warptrig_finder_close(struct warptrig_finder *finder)
{
    if (!finder)
        return;
    finder_close(finder->engine);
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

uint32_t warptrig_bits(const struct warptrig_finder *finder, size_t hit_count,
                       const struct warptrig_rings *rings)
{
    if (hit_count > WARPTRIG_HITS_MAX || rings->count > WARPTRIG_RINGS_MAX || rings->has_more)
        return WARPTRIG_UNJUDGED;
    return primitive_id(rings->count,
                        menu_lines_of_rings(&finder->menu, hit_count, (const struct event_rings *)rings));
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
