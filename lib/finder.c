#include "common/base/error.h"
#include "formats/wire/mtp.h"
#include "lib/internal.h"

#include <stdlib.h>
#include <string.h>

static_assert(WARPTRIG_UNJUDGED == PRIMITIVE_UNJUDGED, "as in a primitive");

int library_finder_open(struct warptrig_finder **opened, const struct settings *settings,
                        const struct geometry *geometry)
{
    struct warptrig_finder *finder = allocate(1, sizeof(*finder));
    pthread_mutex_init(&finder->gpu, NULL);
    for (unsigned line = 0; line < MENU_LINES; line++)
        memcpy(finder->line_name[line], settings->menu.line[MENU_L0][line].name, MENU_NAME_BYTES);
    int status = settings_menu(&finder->menu, settings, MENU_L0);
    if (!status)
        status = finder_open(&finder->engine, &settings->finder, geometry, 1);
    if (status)
        warptrig_finder_close(finder);
    *opened = status ? NULL : finder;
    return status;
}

void warptrig_finder_close(struct warptrig_finder *finder)
{
    if (!finder)
        return;
    finder_close(finder->engine);
    pthread_mutex_destroy(&finder->gpu);
    free(finder);
}

size_t library_batch_events(const struct warptrig_finder *finder)
{
    return finder_backend(finder->engine) == BACKEND_CUDA ? 16384 : 4096;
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
    if (hit_count > WARPTRIG_HITS_MAX || rings->count > WARPTRIG_RINGS_MAX)
        return WARPTRIG_UNJUDGED;
    return primitive_id(rings->count,
                        menu_lines_of_rings(&finder->menu, hit_count, (const struct event_rings *)rings));
}

const char *warptrig_bit_name(const struct warptrig_finder *finder, unsigned bit)
{
    unsigned line = bit - PRIMITIVE_MENU_SHIFT;
    return line < MENU_LINES && finder->line_name[line][0] ? finder->line_name[line] : NULL;
}
