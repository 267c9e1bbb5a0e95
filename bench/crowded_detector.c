#include "bench/crowded_detector.h"

enum { COLUMNS = 302, PLANE_ROWS = 91 };
static const double pitch_mm = 6.6, plane_from_mm = 1130;

void crowded_settings(struct finder_settings *settings)
{
    settings->radius_min_mm = 35;
    settings->radius_max_mm = 50;
    settings->electron_hits = 22;
    settings->stray_hits = CROWD_TYPICAL.stray_hits;
    settings->ring_blur = 0.058;
}

/* The upper half of the rows lies `gap_mm` higher. */
static void lay_pixels(struct geometry *geometry, unsigned columns, unsigned rows, double gap_mm)
{
    geometry_release(geometry);
    for (unsigned row = 0; row < rows; row++)
        for (unsigned column = 0; column < columns; column++)
            *geometry_place(geometry, row * columns + column) =
                (struct tube){.x_mm = column * pitch_mm,
                              .y_mm = row * pitch_mm + (row >= rows / 2) * gap_mm,
                              .state = TUBE_LIVE};
    geometry_finish(geometry);
}

void crowded_geometry(struct geometry *geometry)
{
    lay_pixels(geometry, COLUMNS, 2 * PLANE_ROWS, 2 * plane_from_mm);
}

void crowded_square(struct geometry *geometry, double scale)
{
    unsigned side = lround(sqrt(scale * COLUMNS * 2 * PLANE_ROWS));
    lay_pixels(geometry, side, side, 0);
}
