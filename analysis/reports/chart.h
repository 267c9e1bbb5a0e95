/* The frame of an SVG chart, for a page that report_begin() has begun. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum {
    CHART_WIDTH = 940,
    CHART_HEIGHT = 260,
    CHART_LEFT = 80,
    CHART_RIGHT = CHART_WIDTH - 40,
    CHART_TOP = 22,
    CHART_BOTTOM = CHART_HEIGHT - 28
};

struct axis {
    double low, high; /* powers of ten where it is logarithmic */
    bool is_log, is_upright;
    enum { UNIT_NS, UNIT_COUNT, UNIT_SHARE, UNIT_PLAIN } unit;
};

/* Opens the element, which the caller closes, and draws the grid. */
void chart_begin(FILE *file, const char *title, const struct axis *across, const struct axis *up);

/* Where `value` lies in the drawing. One below the axis is put at its low end. */
double chart_position(const struct axis *axis, double value);

void chart_print_value(FILE *file, const struct axis *axis, double value);

/* Across the whole chart, at that value. */
void chart_line(FILE *file, const struct axis *axis, double value, const char *class);
