/* Opens finders. */
#include "common/base/error.h"
#include "common/settings/plugin.h"
#include "formats/csv/geometry_csv.h"
#include "fpga-sim/settings/models.h"
#include "lib/internal.h"

#include <stdlib.h>
#include <string.h>

int library_finder_open(struct warptrig_finder **opened, const struct settings *settings,
                        const struct geometry *geometry)
{
    struct warptrig_finder *finder = allocate(1, sizeof(*finder));
    pthread_mutex_init(&finder->gpu, NULL);
    for (unsigned line = 0; line < MENU_LINES; line++)
        memcpy(finder->line_name[line], settings->menu.line[MENU_L0][line].name, MENU_NAME_BYTES);
    channel_set_add(&finder->live, geometry, TUBE_LIVE);
    geometry_copy(&finder->geometry, geometry);
    finder->uses_hit_times = !settings->finder.no_hit_times;
    int status = settings_menu(&finder->menu, settings, MENU_L0);
    if (!status)
        status = finder_open(&finder->engine, &settings->finder, geometry, 1);
    if (status)
        warptrig_finder_close(finder);
    *opened = status ? NULL : finder;
    return status;
}

/* On the heap, as the caller's stack may be small. */
struct opening {
    struct warptrig_finder **finder;
    const struct warptrig_config *config;
    const struct warptrig_origin *origin;
    struct settings settings;
    struct geometry geometry, read_with;
};

static int open_alone(void *state)
{
    struct opening *opening = state;
    int status = library_settings(&opening->settings, opening->config);
    if (status || (status = geometry_load(&opening->geometry, opening->settings.detector.geometry)))
        return status;
    return library_finder_open(opening->finder, &opening->settings, &opening->geometry);
}

/* The reader has left out the hits on channels that it lacked or masked, and may have corrected the rest. */
static int follow_reader(struct geometry *geometry, const struct geometry *read_with,
                         bool has_corrected_times)
{
    for (unsigned channel = 0; channel < geometry->channel_count; channel++) {
        bool was_live = geometry_state(read_with, channel) == TUBE_LIVE;
        if (!was_live && geometry->tube[channel].state == TUBE_LIVE)
            return FAIL(EINVAL,
                        "the events were read with another geometry, which left out the hits on channel %u: "
                        "read them with this one",
                        channel);
        if (was_live && has_corrected_times)
            geometry->tube[channel].t0_ns -= read_with->tube[channel].t0_ns;
    }
    return 0;
}

static int open_for_origin(void *state)
{
    struct opening *opening = state;
    const struct warptrig_origin *origin = opening->origin;
    struct settings *settings = &opening->settings;
    bool names_geometry;
    settings_default(settings);
    int status = settings_take_stored(settings, origin->settings, SCOPE_EVENTS);
    if (status || (status = geometry_parse(&opening->read_with, "the events' geometry", origin->geometry)) ||
        (status = given_settings_lay_apart(library_given(opening->config), settings, &names_geometry)))
        return status;
    if (origin->plugin[0] && !library_plugin(opening->config)[0] &&
        (status = plugin_load(settings, origin->plugin)))
        return status;
    if (names_geometry)
        status = geometry_load(&opening->geometry, settings->detector.geometry);
    else
        geometry_copy(&opening->geometry, &opening->read_with);
    if (status ||
        (status = follow_reader(&opening->geometry, &opening->read_with, origin->has_corrected_times)))
        return status;
    return library_finder_open(opening->finder, settings, &opening->geometry);
}

int warptrig_finder_open_for(struct warptrig_finder **finder, const struct warptrig_config *config,
                             const struct warptrig_origin *origin)
{
    *finder = NULL;
    if (origin && (!origin->settings || !origin->geometry || !origin->plugin))
        return FAIL_NULL("origin's settings, geometry or plugin");
    struct opening *opening = calloc(1, sizeof(*opening));
    if (!opening)
        return FAIL(ENOMEM, "no room for a finder");
    opening->finder = finder;
    opening->config = config;
    opening->origin = origin;
    int status = library_call(origin ? open_for_origin : open_alone, opening);
    geometry_release(&opening->geometry);
    geometry_release(&opening->read_with);
    free(opening);
    return status;
}

int warptrig_finder_open(struct warptrig_finder **finder, const struct warptrig_config *config)
{
    return warptrig_finder_open_for(finder, config, NULL);
}
