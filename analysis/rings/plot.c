#include "analysis/rings/plot.h"

#include "common/base/clock.h"
#include "common/base/error.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PANELS_MAX = 200, PANELS_DEFAULT = 12, CAPTIONS_MAX = 15 };

/* A view grows to give a pitch so many pixels, and then fewer fit a sheet's row. */
enum { VIEW_MIN_PX = 360, VIEW_MAX_PX = 3000, PITCH_PX = 3, ROW_PX = 4 * VIEW_MIN_PX };
enum { MARGIN_PX = 10, LINE_PX = 15, TITLE_PX = 22, KEY_PX = 28 };

/* Okabe and Ito's, which colour-blind readers tell apart. */
static const char *const ring_colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                           "#e69f00", "#56b4e9", "#8c7a00"};

struct panel {
    uint64_t number;
    enum event_flaw flaw;
    unsigned hit_count;
    struct hit hits[EVENT_HITS_MAX];
    struct event_rings rings;
    struct truth_event truth;
};

struct plot {
    const struct geometry *geometry;
    size_t chosen_count, panel_count;
    uint64_t chosen[PANELS_MAX]; /* rising */
    struct panel panel[PANELS_MAX];
};

static int by_number(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static bool take_number(const char **text, uint64_t *number)
{
    char *end;
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, &end, 10);
    *text = end + strspn(end, " ");
    return *number <= INT64_MAX;
}

static bool take_range(const char **text, uint64_t *first, uint64_t *last)
{
    if (!take_number(text, first))
        return false;
    *last = *first;
    if (**text != '-')
        return true;
    ++*text;
    return take_number(text, last) && *last >= *first;
}

static int choose(struct plot *plot, const char *list)
{
    for (const char *rest = list; *rest; rest += *rest == ',') {
        uint64_t first, last;
        if (!take_range(&rest, &first, &last))
            return FAIL(EINVAL, "'%s' is not a list such as 3,8,20-25", list);
        if (last - first >= PANELS_MAX - plot->chosen_count)
            return FAIL(EINVAL, "a plot holds at most %d events", PANELS_MAX);
        while (first <= last)
            plot->chosen[plot->chosen_count++] = first++;
    }
    qsort(plot->chosen, plot->chosen_count, sizeof(*plot->chosen), by_number);
    return 0;
}

int plot_open(struct plot **plot, const char *events, const struct geometry *geometry)
{
    *plot = allocate(1, sizeof(**plot));
    (*plot)->geometry = geometry;
    int status = choose(*plot, events);
    if (status) {
        plot_close(*plot);
        *plot = NULL;
    }
    return status;
}

void plot_close(struct plot *plot)
{
    free(plot);
}

/* Stored events' numbers come again in each burst. The first is drawn. */
static bool is_chosen(const struct plot *plot, uint64_t number)
{
    if (!plot->chosen_count)
        return plot->panel_count < PANELS_DEFAULT;
    bool is_wanted = bsearch(&number, plot->chosen, plot->chosen_count, sizeof(number), by_number);
    for (size_t i = 0; is_wanted && i < plot->panel_count; i++)
        is_wanted = plot->panel[i].number != number;
    return is_wanted;
}

void plot_offer(struct plot *plot, uint64_t number, const struct event_batch *batch, size_t index,
                const struct event_rings *rings, const struct truth_event *truth)
{
    if (!is_chosen(plot, number))
        return;
    struct panel *panel = &plot->panel[plot->panel_count++];
    panel->number = number;
    panel->flaw = batch->flaw[index];
    panel->hit_count = batch_hit_count(batch, index);
    rings_copy(&panel->rings, rings);
    memcpy(panel->hits, batch->hits + batch->first_hit[index], panel->hit_count * sizeof(struct hit));
    if (truth)
        panel->truth = *truth;
}

size_t plot_missing(const struct plot *plot)
{
    size_t distinct = 0;
    for (size_t i = 0; i < plot->chosen_count; i++)
        distinct += !i || plot->chosen[i] != plot->chosen[i - 1];
    return distinct ? distinct - plot->panel_count : 0;
}

/* Draws in pixels of a view that has the detector's centre in its middle, and y upwards. */
struct pen {
    FILE *file;
    const struct geometry *geometry;
    int view_px;
    double px_per_mm;
};

static void draw_circle(const struct pen *pen, double x_mm, double y_mm, double radius_mm,
                        const char *attributes)
{
    fprintf(pen->file, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.2f\" %s/>\n",
            pen->view_px / 2.0 + (x_mm - pen->geometry->centre_x_mm) * pen->px_per_mm,
            pen->view_px / 2.0 - (y_mm - pen->geometry->centre_y_mm) * pen->px_per_mm,
            fabs(radius_mm) * pen->px_per_mm, attributes);
}

static void draw_tube(const struct pen *pen, const struct tube *tube, const char *attributes)
{
    draw_circle(pen, tube->x_mm, tube->y_mm, 0.4 * pen->geometry->pitch_mm, attributes);
}

static void draw_tubes(const struct pen *pen)
{
    const struct geometry *geometry = pen->geometry;
    fputs("<defs><g id=\"tubes\" fill=\"#5b6b7b\" fill-opacity=\"0.09\">\n", pen->file);
    for (const struct tube *tube = geometry->tube; tube < geometry->tube + geometry->channel_count; tube++)
        if (tube->state == TUBE_LIVE)
            draw_tube(pen, tube, "");
    fputs("</g></defs>\n", pen->file);
}

static void draw_view(const struct pen *pen, const struct panel *panel)
{
    fprintf(pen->file, "<svg y=\"%d\" width=\"%d\" height=\"%d\">\n<use xlink:href=\"#tubes\"/>\n", TITLE_PX,
            pen->view_px, pen->view_px);
    for (const struct ring *ring = panel->rings.ring; ring < panel->rings.ring + panel->rings.count; ring++) {
        fprintf(pen->file, "<g stroke=\"%s\" stroke-width=\"2\" fill=\"none\">\n",
                ring_colours[(ring - panel->rings.ring) % COUNT_OF(ring_colours)]);
        draw_circle(pen, ring->x_mm, ring->y_mm, ring->radius_mm, "class=\"ring\"");
        draw_circle(pen, ring->x_mm, ring->y_mm, 1 / pen->px_per_mm, "");
        fputs("</g>\n", pen->file);
    }
    for (const struct ring *ring = panel->truth.ring; ring < panel->truth.ring + panel->truth.count; ring++)
        draw_circle(
            pen, ring->x_mm, ring->y_mm, ring->radius_mm,
            "class=\"truth\" fill=\"none\" stroke=\"#222\" stroke-width=\"0.8\" stroke-dasharray=\"4 4\"");
    for (const struct hit *hit = panel->hits; hit < panel->hits + panel->hit_count; hit++) {
        const struct tube *tube = &pen->geometry->tube[hit->channel];
        draw_tube(pen, tube, tube->state == TUBE_LIVE ? "class=\"hit\"" : "fill=\"none\" stroke=\"#222\"");
    }
    fputs("</svg>\n", pen->file);
}

static void write_captions(const struct pen *pen, const struct panel *panel)
{
    FILE *file = pen->file;
    fprintf(file, "<text y=\"%d\" font-size=\"14\" font-weight=\"bold\">Event %" PRIu64 ": ", LINE_PX,
            panel->number);
    if (panel->flaw)
        fprintf(file, "unjudged, %s</text>\n", panel->flaw == EVENT_INCOMPLETE ? "incomplete" : "too large");
    else
        fprintf(file, "%u hit%s, %u ring%s</text>\n", panel->hit_count, panel->hit_count == 1 ? "" : "s",
                panel->rings.count, panel->rings.count == 1 ? "" : "s");
    for (unsigned i = 0; panel->rings.count <= CAPTIONS_MAX && i < panel->rings.count; i++) {
        const struct ring *ring = &panel->rings.ring[i];
        fprintf(file, "<text y=\"%u\" fill=\"%s\">radius %.1f mm at (%.0f, %.0f), %u hits, +%.1f ns</text>\n",
                TITLE_PX + pen->view_px + (i + 1) * LINE_PX, ring_colours[i % COUNT_OF(ring_colours)],
                ring->radius_mm, ring->x_mm, ring->y_mm, ring->hits, ring->time_fine * FINE_NS);
    }
}

int plot_write(const struct plot *plot, FILE *file)
{
    if (!plot->panel_count)
        return FAIL(EINVAL, "the input has none of the events chosen for the plot");
    double view_mm = 2 * (plot->geometry->reach_mm + plot->geometry->pitch_mm);
    int view_px = fmin(fmax(PITCH_PX * view_mm / plot->geometry->pitch_mm, VIEW_MIN_PX), VIEW_MAX_PX);
    struct pen pen = {file, plot->geometry, view_px, view_px / view_mm};
    unsigned most_rings = 0, columns = MIN(plot->panel_count, (size_t)MAX(ROW_PX / view_px, 1));
    for (size_t i = 0; i < plot->panel_count; i++)
        if (plot->panel[i].rings.count <= CAPTIONS_MAX)
            most_rings = MAX(most_rings, plot->panel[i].rings.count);
    unsigned panel_width = view_px + 2 * MARGIN_PX,
             panel_height = TITLE_PX + view_px + most_rings * LINE_PX + 2 * MARGIN_PX;
    unsigned width = columns * panel_width,
             height = howmany(plot->panel_count, columns) * panel_height + KEY_PX;

    fprintf(
        file,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" width=\"%u\" "
        "height=\"%u\" viewBox=\"0 0 %u %u\" font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
        width, height, width, height);
    draw_tubes(&pen);
    for (size_t i = 0; i < plot->panel_count; i++) {
        fprintf(file, "<g transform=\"translate(%zu %zu)\">\n", i % columns * panel_width + MARGIN_PX,
                i / columns * panel_height + MARGIN_PX);
        draw_view(&pen, &plot->panel[i]);
        write_captions(&pen, &plot->panel[i]);
        fputs("</g>\n", file);
    }
    fprintf(file,
            "<text x=\"%d\" y=\"%u\" fill=\"#666\">%.0f mm across, x right, y up. Dashed: true rings, if "
            "given.</text>\n</svg>\n",
            MARGIN_PX, height - MARGIN_PX, view_mm);
    return 0;
}
