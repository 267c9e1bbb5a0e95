/* What the finders know of the detector and the settings. Compiles as C and as CUDA.
 *
 * Finders measure from the detector's centre, in units of the largest ring's radius, so
 * that their constants hold for any detector. */
#pragma once

#include "common/geometry/geometry.h"
#include "common/settings/finder_settings.h"

C_API_BEGIN

/* The delay of a channel that has no live tube. */
#define TUBE_DEAD (1 << 20)

/* What a tube's size adds to a hit's distance from its ring: that of a hexagon along any line. */
#define TUBE_RMS_PITCHES 0.2635F

/* A fitted ring may come out a little larger than the largest. */
#define RADIUS_LIMIT 1.1F

/* pomh and domh try every tube as a centre, and take no more channels than this. */
enum { CENTRES_MAX = 1 << 15 };

struct finder_tube {
    float x, y;
    int delay_fine;
    int cell; /* of the grid */
};

enum { GRID_CELLS_MAX = 1 << 13 };

/* Cells that cover the detector, row by row. The points of a crowded event are sorted by them. */
struct finder_grid {
    float x, y; /* its lowest corner */
    float per_width, per_height, cell_area;
    int rows, columns;
};

SHARED_FN int grid_row(const struct finder_grid *grid, float y)
{
    int row = (int)((y - grid->y) * grid->per_height);
    return MIN(MAX(row, 0), grid->rows - 1);
}

SHARED_FN int grid_column(const struct finder_grid *grid, float x)
{
    int column = (int)((x - grid->x) * grid->per_width);
    return MIN(MAX(column, 0), grid->columns - 1);
}

/* Passed to kernels by value. `tube` lies where the finder runs. */
struct finder_tables {
    const struct finder_tube *tube; /* by channel, and then a dead one */
    int channel_count;
    bool has_delays;

    float origin_x_mm, origin_y_mm, unit_mm;
    float pitch, reach; /* between neighbouring tubes, and from the origin to the farthest */
    float radius_min;
    float band, per_band; /* a ring's hits lie within this of its circle; and the inverse */
    float electron_hits;
    float stray_density;        /* as a share of the hits' density on the crest of the largest ring */
    float stray_a_hit;          /* the same, of one hit in a unit of area */
    float stray_a_detector_hit; /* and of one in the whole detector */
    float per_tube;             /* the inverse of the number of live ones */
    struct finder_grid grid;
    unsigned small_hits_max;    /* multi searches an event of more as a crowded one */
    int time_gap_fine;          /* hits further apart than this belong to different particles */
    warptrig_kernel_fn *kernel; /* of the custom finder on the CPU, as the next */
    warptrig_crowd_kernel_fn *crowd_kernel;
};

static inline size_t finder_tube_bytes(const struct finder_tables *tables)
{
    return (tables->channel_count + 1) * sizeof(*tables->tube);
}

/* Fails, and says why, for settings that do not suit each other or the detector. */
int finder_tables_check(const struct finder_settings *settings, const struct geometry *geometry);

/* How far to either side of its circle a ring's hits lie. */
double finder_band_mm(const struct finder_settings *settings, const struct geometry *geometry);

/* The host's copy, from settings that have passed that check. */
void finder_tables_make(struct finder_tables *tables, const struct finder_settings *settings,
                        const struct geometry *geometry);
void finder_tables_free(struct finder_tables *tables);

/* The row of FINDERS with that name; or -EINVAL, with a message that lists the names. */
int finder_index(const char *name);
const char *finder_name(int index);

C_API_END
