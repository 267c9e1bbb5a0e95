#include "analysis/reports/report.h"

#include "analysis/reports/chart.h"
#include "common/base/clock.h"

#include <math.h>
#include <string.h>

enum { BARS = 160 };

static struct axis latency_axis(const struct report *report, bool is_upright)
{
    const struct replay_result *result = report->result;
    double least = histogram_percentile_ns(&result->latency, 1e-12),
           most = MAX(result->latency.max_ns, result->late_ns);
    least = MIN(least, report->limit_ns ? report->limit_ns : result->late_ns);
    return (struct axis){pow(10, floor(log10(MAX(least, 100)))),
                         pow(10, ceil(log10(MAX(most, report->limit_ns) * 1.01))),
                         true,
                         is_upright,
                         UNIT_NS,
                         "Latency"};
}

static void end_chart(FILE *file, const struct report *report, const struct axis *latency)
{
    const struct chart_mark marks[] = {
        {latency, report->result->late_ns,
         report->result->late_ns == LATE_NS ? "budget" : "stretched budget"},
        {latency, report->limit_ns, "limit"},
    };
    chart_end(file, marks, report->limit_ns ? 2 : 1);
}

static void draw_bar(FILE *file, const char *class, double left, double width, double top)
{
    fprintf(file, "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>", class, left,
            top, width, CHART_BOTTOM - top);
}

static double bin_ns(const struct histogram *histogram, size_t bin)
{
    return MIN(histogram_bin_top_ns(bin), histogram->max_ns);
}

static void plot_distribution(const struct report *report, FILE *file)
{
    const struct histogram *latency = &report->result->latency;
    struct axis across = latency_axis(report, false);
    double width = (double)(CHART_RIGHT - CHART_LEFT) / BARS, frames[BARS] = {0}, most = 0;
    for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++) {
        double *bar = &frames[(int)((chart_position(&across, bin_ns(latency, bin)) - CHART_LEFT) / width)];
        *bar += latency->bin[bin];
        most = MAX(most, *bar);
    }
    struct axis up = {1, pow(10, ceil(log10(most + 1))), true, true, UNIT_COUNT, "Frames"};
    chart_begin(file, "Distribution of the latency", &across, &up);
    for (int bar = 0; bar < BARS; bar++)
        if (frames[bar]) /* a single frame must show too */
            draw_bar(file, "bar", CHART_LEFT + bar * width, width - 1,
                     MIN(chart_position(&up, frames[bar]), CHART_BOTTOM - 4));
    end_chart(file, report, &across);
}

static void plot_tail(const struct report *report, FILE *file)
{
    const struct histogram *latency = &report->result->latency;
    struct axis across = latency_axis(report, false);
    struct axis up = {
        pow(10, -ceil(log10(latency->count + 1))), 1, true, true, UNIT_SHARE, "Answers at least so slow"};
    chart_begin(file, "Tail of the latency", &across, &up);
    fprintf(file, "<path class=\"mean\" d=\"M%d %d", CHART_LEFT, CHART_TOP);
    uint64_t left = latency->count;
    for (size_t bin = 0; left; bin++)
        if (latency->bin[bin]) {
            left -= latency->bin[bin];
            fprintf(file, "H%.1fV%.1f", chart_position(&across, bin_ns(latency, bin)),
                    chart_position(&up, (double)left / latency->count));
        }
    fputs("\"/>\n", file);
    end_chart(file, report, &across);
}

static void draw_course(FILE *file, const struct course *course, const struct axis *across,
                        const struct axis *up, bool worst)
{
    fprintf(file, "<path class=\"%s\" d=\"", worst ? "worst" : "mean");
    for (size_t i = 0; i < COURSE_BINS; i++) {
        const struct course_bin *bin = &course->bin[i];
        if (bin->answered)
            fprintf(file, "%c%.1f %.1fh0", i && bin[-1].answered ? 'L' : 'M',
                    chart_position(across, (i + 0.5) * ldexp(FRAME_NS, course->shift)),
                    chart_position(up, worst ? bin->max_ns : bin->sum_ns / bin->answered));
    }
    fputs("\"/>\n", file);
}

static void plot_course(const struct report *report, FILE *file)
{
    const struct course *course = &report->result->course;
    size_t bins = COURSE_BINS;
    while (!course->bin[bins - 1].answered && !course->bin[bins - 1].missing)
        bins--;
    struct axis across = {0,       bins * ldexp(FRAME_NS, course->shift), false, false,
                          UNIT_NS, "Detector time into the spill"},
                up = latency_axis(report, true);
    chart_begin(file, "Latency over the spill", &across, &up);
    double width = (double)(CHART_RIGHT - CHART_LEFT) / bins;
    for (size_t i = 0; i < bins; i++)
        if (course->bin[i].missing)
            draw_bar(file, "missing", CHART_LEFT + i * width, width, CHART_TOP);
    draw_course(file, course, &across, &up, true);
    draw_course(file, course, &across, &up, false);
    uint64_t slowest_bin = report->result->slowest.frame >> course->shift;
    fprintf(file, "<path class=\"slowest\" d=\"M%.1f %.1fh0\"/>", CHART_LEFT + (slowest_bin + 0.5) * width,
            chart_position(&up, report->result->latency.max_ns));
    end_chart(file, report, &up);
}

void report_write_latency(const struct report *report, FILE *page)
{
    json_t *percentiles = histogram_json_us(&report->result->latency), *value;
    const char *key;
    fputs("<dl>", page);
    json_object_foreach (percentiles, key, value) {
        const char *fraction = strchr(key, '_');
        fprintf(page, "<div><dt>%.3s%s%s<dd>%.1f &micro;s</div>", key, fraction ? "." : "",
                fraction ? fraction + 1 : "", json_real_value(value));
    }
    json_decref(percentiles);
    fputs("</dl>\n<p>Latency runs from when a frame's last packet was due until its answer was back.\n"
          "<h2>Distribution</h2>\n<p>Frames, by their latency.\n",
          page);
    plot_distribution(report, page);
    fputs("<h2>Tail</h2>\n<p>The share of answers that took at least so long.\n", page);
    plot_tail(report, page);
    fputs(
        "<h2>Over the spill</h2>\n<p>The mean is blue, the worst orange, and the slowest answer a black dot. "
        "Red bands hold missing answers. Several spills are overlaid.\n",
        page);
    plot_course(report, page);
}
