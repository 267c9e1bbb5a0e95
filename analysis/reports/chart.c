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

static void print_value(FILE *file, const struct axis *axis, double value)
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

static double percent_across(double at)
{
    return 100 * (at - CHART_LEFT) / (CHART_RIGHT - CHART_LEFT);
}

/* A narrow page hides the minor labels. */
static void draw_tick(FILE *file, const struct axis *axis, double value, bool is_minor)
{
    double at = chart_position(axis, value);
    if (axis->is_upright)
        fprintf(file,
                "<line class=\"grid\" x2=\"100%%\" y1=\"%.1f\" y2=\"%.1f\"/><text x=\"-6\" y=\"%.1f\" "
                "text-anchor=\"end\">",
                at, at, at + 4);
    else
        fprintf(file,
                "<line class=\"grid\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%d\" y2=\"%d\"/><text%s x=\"%.2f%%\" "
                "y=\"%d\" text-anchor=\"middle\">",
                percent_across(at), percent_across(at), CHART_TOP, CHART_BOTTOM,
                is_minor ? " class=\"minor\"" : "", percent_across(at), CHART_BOTTOM + 20);
    print_value(file, axis, value);
    fputs("</text>\n", file);
}

static void draw_axis(FILE *file, const struct axis *axis)
{
    enum { NARROW_LABELS_MAX = 4 };
    double span = axis->high - axis->low, step = pow(10, floor(log10(span / 2)));
    step *= span / step > 10 ? 2 : span / step < 4 ? 0.5 : 1;
    int first = axis->is_log ? 0 : (int)ceil(axis->low / step);
    int last = axis->is_log ? lround(log10(axis->high / axis->low)) : (int)(axis->high / step);
    for (int i = first; i <= last; i++)
        draw_tick(file, axis, axis->is_log ? axis->low * pow(10, i) : i * step,
                  i % howmany(last - first + 1, NARROW_LABELS_MAX));
    if (axis->is_upright)
        fprintf(file, "<text transform=\"translate(-65 %d) rotate(-90)\"", (CHART_TOP + CHART_BOTTOM) / 2);
    else
        fprintf(file, "<text x=\"50%%\" y=\"%d\"", CHART_HEIGHT - 6);
    fprintf(file, " text-anchor=\"middle\">%s</text>\n", axis->title);
}

void chart_begin(FILE *file, const char *title, const struct axis *across, const struct axis *up)
{
    fprintf(file, "<figure><svg width=\"100%%\" height=\"%d\" role=\"img\" aria-label=\"%s\">\n",
            CHART_HEIGHT, title);
    draw_axis(file, across);
    draw_axis(file, up);
    fprintf(file, "<svg viewBox=\"%d 0 %d %d\" preserveAspectRatio=\"none\">", CHART_LEFT,
            CHART_RIGHT - CHART_LEFT, CHART_HEIGHT);
}

/* The labels of two marks are kept apart: in two rows, or at both ends and on the sides that face away. */
static void label_mark(FILE *file, const struct chart_mark *mark, int index, bool is_highest)
{
    double at = chart_position(mark->axis, mark->value);
    double percent = mark->axis->is_upright ? 100 * !index : percent_across(at);
    fprintf(file, "<text class=\"mark\" x=\"%.2f%%\" dx=\"%d\" y=\"%.1f\" text-anchor=\"%s\">%s, ", percent,
            percent > 50 ? -5 : 5,
            mark->axis->is_upright ? at + (is_highest ? -5 : 15) : CHART_TOP - 6 + 20 * index,
            percent > 50 ? "end" : "start", mark->name);
    print_value(file, mark->axis, mark->value);
    fputs("</text>\n", file);
}

void chart_end(FILE *file, const struct chart_mark *marks, int count)
{
    for (int i = 0; i < count; i++)
        chart_line(file, marks[i].axis, marks[i].value, "budget");
    fputs("</svg>\n", file);
    for (int i = 0; i < count; i++)
        label_mark(file, &marks[i], i, marks[i].value >= marks[count - 1 - i].value);
    fputs("</svg></figure>\n", file);
}
