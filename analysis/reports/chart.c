#include "analysis/reports/chart.h"

#include "common/base/base.h"

#include <math.h>

double chart_position(const struct axis *axis, double value)
{
    value = MAX(value, axis->low);
    double share = axis->is_log ? log(value / axis->low) / log(axis->high / axis->low)
                                : (value - axis->low) / (axis->high - axis->low);
    return axis->is_upright ? CHART_BOTTOM - share * (CHART_BOTTOM - CHART_TOP)
                            : CHART_LEFT + share * (CHART_RIGHT - CHART_LEFT);
}

void chart_print_value(FILE *file, const struct axis *axis, double value)
{
    static const char *const units[] = {"ns", "&micro;s", "ms", "s"};
    if (axis->unit != UNIT_NS || !value) {
        fprintf(file,
                axis->unit == UNIT_SHARE   ? "%g%%"
                : axis->unit == UNIT_PLAIN ? "%g"
                                           : "%.0f",
                axis->unit == UNIT_SHARE ? 100 * value : value);
        return;
    }
    size_t unit = 0;
    for (; value > 999.999 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    fprintf(file, "%.4g %s", value, units[unit]);
}

void chart_line(FILE *file, const struct axis *axis, double value, const char *class)
{
    double at = chart_position(axis, value);
    if (axis->is_upright)
        fprintf(file, "<path class=\"%s\" d=\"M%d %.1fH%d\"/>", class, CHART_LEFT, at, CHART_RIGHT);
    else
        fprintf(file, "<path class=\"%s\" d=\"M%.1f %dV%d\"/>", class, at, CHART_TOP, CHART_BOTTOM);
}

static void draw_axis(FILE *file, const struct axis *axis)
{
    double span = axis->high - axis->low, step = pow(10, floor(log10(span / 2)));
    step *= span / step > 10 ? 2 : span / step < 4 ? 0.5 : 1;
    int first = axis->is_log ? 0 : (int)ceil(axis->low / step);
    int last = axis->is_log ? lround(log10(axis->high / axis->low)) : (int)(axis->high / step);
    for (int i = first; i <= last; i++) {
        double value = axis->is_log ? axis->low * pow(10, i) : i * step, at = chart_position(axis, value);
        chart_line(file, axis, value, "grid");
        fprintf(file, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">",
                axis->is_upright ? CHART_LEFT - 8 : at, axis->is_upright ? at + 4 : CHART_BOTTOM + 20,
                axis->is_upright ? "end" : "middle");
        chart_print_value(file, axis, value);
        fputs("</text>\n", file);
    }
}

void chart_begin(FILE *file, const char *title, const struct axis *across, const struct axis *up)
{
    fprintf(file, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n", CHART_WIDTH, CHART_HEIGHT,
            title);
    draw_axis(file, across);
    draw_axis(file, up);
}
