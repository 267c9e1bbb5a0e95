#include "trigger/monitor/metrics.h"

#include "common/base/clock.h"
#include "common/base/histogram.h"
#include "trigger/books/table.h"

#include <stdarg.h>
#include <string.h>

static void write_head(FILE *file, const char *name, const char *help, const char *type)
{
    fprintf(file, "# HELP warptrig_%s %s\n# TYPE warptrig_%s %s\n", name, help, name, type);
}

void metrics_family(FILE *file, const char *name, const char *help)
{
    const char *suffix = strrchr(name, '_');
    write_head(file, name, help, suffix && !strcmp(suffix, "_total") ? "counter" : "gauge");
}

static void write_quoted(FILE *file, const char *text)
{
    fputc('"', file);
    for (; *text; text++) {
        if (strchr("\\\"\n", *text))
            fputc('\\', file);
        fputc(*text == '\n' ? 'n' : *text, file);
    }
    fputc('"', file);
}

void metrics_value(FILE *file, const char *name, double value, ...)
{
    fprintf(file, "warptrig_%s", name);
    va_list labels;
    va_start(labels, value);
    unsigned count = 0;
    for (const char *label; (label = va_arg(labels, const char *)); count++) {
        fprintf(file, "%c%s=", count ? ',' : '{', label);
        write_quoted(file, va_arg(labels, const char *));
    }
    va_end(labels);
    fprintf(file, "%s %.15g\n", count ? "}" : "", value);
}

void metrics_single(FILE *file, const char *name, const char *help, double value)
{
    metrics_family(file, name, help);
    metrics_value(file, name, value, NULL);
}

void metrics_reading_age(FILE *file, int64_t read_ns)
{
    metrics_single(file, "reading_age_seconds", "Since the counters were read.",
                   (double)(clock_ns() - read_ns) / NS_PER_S);
}

void metrics_spills(FILE *file, uint64_t spills)
{
    metrics_single(file, "spills_total", "Spills that have ended.", spills);
}

void metrics_links(FILE *file, const struct link_states *links)
{
    const struct link_state *first = links->link, *end = first + links->count;
    metrics_family(file, "link_up", "1 while the link of that NIC or interface is up.");
    for (const struct link_state *link = first; link < end; link++)
        metrics_value(file, "link_up", link->is_up, "port", link->name, NULL);
    metrics_family(file, "link_outages_total", "Times that it has gone down.");
    for (const struct link_state *link = first; link < end; link++)
        metrics_value(file, "link_outages_total", link->outages, "port", link->name, NULL);
}

void metrics_histogram(FILE *file, const char *name, const char *help, const struct histogram *histogram,
                       double sum_ns)
{
    write_head(file, name, help, "histogram");
    uintmax_t below = 0, count = histogram->count;
    size_t bin = 0;
    for (int64_t edge_ns = 1 << 10; edge_ns <= 1 << 30; edge_ns *= 2) {
        for (; bin < histogram_bin(edge_ns); bin++)
            below += histogram->bin[bin];
        fprintf(file, "warptrig_%s_bucket{le=\"%.10g\"} %ju\n", name, (double)edge_ns / NS_PER_S, below);
    }
    fprintf(file, "warptrig_%s_bucket{le=\"+Inf\"} %ju\n", name, count);
    fprintf(file, "warptrig_%s_sum %.15g\nwarptrig_%s_count %ju\n", name, sum_ns / NS_PER_S, name, count);
}

static void write_row(FILE *file, const struct counter_row *row, const struct books *books)
{
    double value = counter_row_value(row, books);
    if (row->unit)
        metrics_value(file, row->metric, value, "reason", row->name, "harmless",
                      row->gravity == COUNTS_ROUTINE ? "true" : "false", NULL);
    else
        metrics_value(file, row->metric, value, row->is_labelled ? "fate" : NULL, row->name, NULL);
}

static bool has_metric(const struct counter_row *row, const char *metric)
{
    return row->metric && !strcmp(row->metric, metric);
}

void metrics_books(FILE *file, const struct books *books, enum level level)
{
    for (const struct counter_row *row = counter_table[level]; row->name; row++) {
        const struct counter_row *member = counter_table[level];
        while (row->metric && !has_metric(member, row->metric))
            member++;
        if (!row->metric || member != row)
            continue; /* a family's values must stand together, so its first row writes them all */
        metrics_family(file, row->metric, row->help);
        for (; member->name; member++)
            if (has_metric(member, row->metric))
                write_row(file, member, books);
    }
}
