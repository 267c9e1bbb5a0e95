/* The frame of an SVG chart, for a page that report_begin() has begun. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* The drawing's own coordinates. It is stretched sideways to fit the page, and its text is not. */
enum {
    CHART_HEIGHT = 280,
    CHART_LEFT = 0,
    CHART_RIGHT = 820,
    CHART_TOP = 22,
    CHART_BOTTOM = CHART_HEIGHT - 48
};

struct axis {
    double low, high; /* powers of ten where it is logarithmic */
    bool is_log, is_upright;
    enum { UNIT_NS, UNIT_COUNT, UNIT_SHARE, UNIT_PLAIN } unit;
    const char *title; /* markup, as all text here */
};

/* A dashed line with its name and value. */
struct chart_mark {
    const struct axis *axis;
    double value;
    const char *name;
};

/* Draws the grid. The caller draws shapes, and no text, until chart_end(). */
void chart_begin(FILE *file, const char *title, const struct axis *across, const struct axis *up);
void chart_end(FILE *file, const struct chart_mark *marks, int count); /* two at most */

/* Where `value` lies in the drawing. One below the axis is put at its low end. */
double chart_position(const struct axis *axis, double value);

/* Across the whole chart, at that value. */
void chart_line(FILE *file, const struct axis *axis, double value, const char *class);
