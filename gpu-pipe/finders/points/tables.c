#include "gpu-pipe/finders/points/tables.h"

#include "common/base/clock.h"
#include "common/base/error.h"
#include "gpu-pipe/finders/points/list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In units of the largest ring's radius. Beyond them, squares of coordinates are too coarse in a float. */
enum { REACH_MAX = 100 };
#define BAND_MIN 0.002F

#define CELL_WIDTH 0.5F
#define CELL_HEIGHT 2.0F

/* The search of a small event draws circles through points from anywhere. In a detector that is many rings
 * wide, that works only for a ring or two. */
enum { NARROW_REACH_MAX = 5, WIDE_SMALL_HITS_MAX = 32 };

enum { NO_GAP_FINE = 1024 };

int finder_tables_check(const struct finder_settings *settings, const struct geometry *geometry)
{
    double least_mm = settings->radius_min_mm, most_mm = settings->radius_max_mm;
    if (least_mm >= most_mm)
        return FAIL(EINVAL, "radius_min_mm (%g) must be below radius_max_mm (%g)", least_mm, most_mm);
    if (most_mm * REACH_MAX < geometry->reach_mm || most_mm < 2 * geometry->pitch_mm)
        return FAIL(EINVAL,
                    "radius_max_mm (%g) is too small for tubes that lie %g mm apart and up to %g mm from "
                    "their centre. Is the geometry in mm?",
                    most_mm, geometry->pitch_mm, geometry->reach_mm);
    if (least_mm > 2 * geometry->reach_mm && least_mm > 30 * geometry->pitch_mm)
        return FAIL(EINVAL,
                    "radius_min_mm (%g) is too large for tubes that lie within %g mm of their centre. Is the "
                    "geometry in mm?",
                    least_mm, geometry->reach_mm);
    if (geometry->channel_count > CENTRES_MAX &&
        (!strcmp(settings->finder, "pomh") || !strcmp(settings->finder, "domh")))
        return FAIL(EINVAL, "the finder %s takes at most %d channels", settings->finder, CENTRES_MAX);
    return 0;
}

/* Three standard deviations of a hit's distance from its ring, as the tube's size and the optics blur it. */
static float band_of(float pitch, float blur)
{
    float band = 3.07F * hypotf(TUBE_RMS_PITCHES * pitch, blur);
    return fmaxf(band, BAND_MIN);
}

double finder_band_mm(const struct finder_settings *settings, const struct geometry *geometry)
{
    return settings->radius_max_mm *
           band_of(geometry->pitch_mm / settings->radius_max_mm, settings->ring_blur);
}

/* That of a disk whose points lie as far from the centre as the tubes do. */
static float area_of(const struct finder_tables *tables)
{
    float squares = 0, count = 0;
    for (const struct finder_tube *tube = tables->tube; tube < tables->tube + tables->channel_count; tube++) {
        squares += tube->x * tube->x + tube->y * tube->y;
        count += tube->delay_fine != TUBE_DEAD;
    }
    return 2 * (float)M_PI * squares / fmaxf(count, 1);
}

static float stray_a_hit_of(const struct finder_tables *tables)
{
    /* What a ring would cover if it were all as dense as its crest. */
    float crest_area = 2 * (float)M_PI * tables->band * 16 / 15;
    return crest_area / tables->electron_hits;
}

/* It stays well below the density at which a point counts as explained. */
static float stray_density_of(const struct finder_tables *tables, float stray_hits)
{
    /* Hits of rings that are missed act as strays, and lie where the rings are. */
    const float crowding = 1.6F;
    return fminf(crowding * stray_hits * tables->stray_a_detector_hit, 0.2F);
}

/* Rows are tall, as a ring's points are read a row at a time. A vast detector gets larger cells. Of more than
 * RUNS_MAX rows each is at least 1.6 high, so a reach of up to 2.4 touches no more than that many. */
static void grid_make(struct finder_grid *grid, struct finder_tube *tubes, unsigned count)
{
    float left = INFINITY, right = -INFINITY, bottom = INFINITY, top = -INFINITY;
    for (const struct finder_tube *tube = tubes; tube < tubes + count; tube++) { /* dead ones lie at 0 */
        left = fminf(left, tube->x);
        right = fmaxf(right, tube->x);
        bottom = fminf(bottom, tube->y);
        top = fmaxf(top, tube->y);
    }
    float width = fmaxf(right - left, CELL_WIDTH), height = fmaxf(top - bottom, CELL_HEIGHT);
    float scale = fmaxf(1, sqrtf(width * height / (CELL_WIDTH * CELL_HEIGHT * GRID_CELLS_MAX / 2)));
    int columns = (int)ceilf(width / (scale * CELL_WIDTH)), rows = (int)ceilf(height / (scale * CELL_HEIGHT));
    *grid = (struct finder_grid){
        left, bottom, columns / width, rows / height, width * height / (rows * columns), rows, columns};
    for (struct finder_tube *tube = tubes; tube < tubes + count; tube++)
        tube->cell = grid_row(grid, tube->y) * columns + grid_column(grid, tube->x);
}

static void tubes_make(struct finder_tables *tables, const struct geometry *geometry)
{
    struct finder_tube *tubes = allocate(geometry->channel_count + 1, sizeof(*tubes));
    for (unsigned channel = 0; channel < geometry->channel_count; channel++) {
        const struct tube *tube = &geometry->tube[channel];
        tubes[channel].delay_fine = TUBE_DEAD;
        if (tube->state != TUBE_LIVE)
            continue;
        tubes[channel] = (struct finder_tube){
            .x = (tube->x_mm - tables->origin_x_mm) / tables->unit_mm,
            .y = (tube->y_mm - tables->origin_y_mm) / tables->unit_mm,
            .delay_fine = (int)lround(tube->t0_ns / FINE_NS),
        };
        tables->has_delays |= tubes[channel].delay_fine != 0;
    }
    tubes[geometry->channel_count].delay_fine = TUBE_DEAD;
    grid_make(&tables->grid, tubes, geometry->channel_count);
    tables->tube = tubes;
    tables->channel_count = geometry->channel_count;
}

void finder_tables_make(struct finder_tables *tables, const struct finder_settings *settings,
                        const struct geometry *geometry)
{
    float unit_mm = settings->radius_max_mm;
    *tables = (struct finder_tables){
        .origin_x_mm = geometry->centre_x_mm,
        .origin_y_mm = geometry->centre_y_mm,
        .unit_mm = unit_mm,
        .pitch = geometry->pitch_mm / unit_mm,
        .reach = geometry->reach_mm / unit_mm,
        .radius_min = settings->radius_min_mm / unit_mm,
        .per_tube = 1.0F / MAX(geometry->tube_count, 1U),
        .electron_hits = settings->electron_hits,
        .time_gap_fine = settings->no_hit_times ? NO_GAP_FINE : (int)lround(settings->time_gap_ns / FINE_NS),
        .kernel = settings->kernel,
        .crowd_kernel = settings->crowd_kernel,
    };
#ifdef CUSTOM_KERNEL
    if (!tables->kernel)
        tables->kernel = warptrig_kernel;
#endif
    tubes_make(tables, geometry);
    tables->band = band_of(tables->pitch, settings->ring_blur);
    tables->per_band = 1 / tables->band;
    tables->small_hits_max = tables->reach > NARROW_REACH_MAX ? WIDE_SMALL_HITS_MAX : SMALL_HITS_MAX;
    tables->stray_a_hit = stray_a_hit_of(tables);
    tables->stray_a_detector_hit = tables->stray_a_hit / area_of(tables);
    tables->stray_density = stray_density_of(tables, settings->stray_hits);
}

void finder_tables_free(struct finder_tables *tables)
{
    free((void *)tables->tube);
}

const char *finder_name(int index)
{
#define NAME(id, name, ...) name,
    static const char *const names[] = {FINDERS(NAME)};
    return index == FINDER_CUSTOM ? FINDER_CUSTOM_NAME : names[index];
}

int finder_index(const char *name)
{
    for (int index = 0; index < FINDER_COUNT; index++)
        if (!strcmp(name, finder_name(index)))
            return index;
    if (!strcmp(name, FINDER_CUSTOM_NAME))
        return FAIL(EINVAL, "the finder \"%s\" needs a plugin with a kernel, or a build with -Dkernel", name);
#define LISTED(id, name, ...) " " name
    return FAIL(EINVAL, "there is no finder \"%s\"; choose from:" FINDERS(LISTED), name);
}
