#include "formats/csv/straw_map_csv.h"

#include "common/base/text.h"
#include "formats/csv/csv.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { CHANNEL, CHAMBER, VIEW, PLANE, STRAW };

static const struct csv_column columns[] = {
    {"channel", false}, {"chamber", false}, {"view", false}, {"plane", false}, {"straw", false}, {0},
};

static const char view_names[] = "uvxy";

struct loading {
    struct straw_map map;                                         /* only of the channels that are listed */
    bool is_listed[STRAW_CHANNELS], is_connected[STRAW_CHANNELS]; /* by channel; by straw */
};

/* Planes count along the beam. */
static unsigned plane_of(unsigned view, unsigned cell)
{
    const float *z_mm = straw_views[view].plane_z_mm;
    unsigned plane = 0;
    for (unsigned other = 0; other < VIEW_PLANES; other++)
        plane += z_mm[other] < z_mm[cell % VIEW_PLANES];
    return plane;
}

static int read_view(struct csv *csv, uint64_t *view)
{
    const char *cell = csv->cell[VIEW];
    if (!isalpha((unsigned char)cell[0]))
        return csv_whole(csv, VIEW, CHAMBER_VIEWS - 1, view);
    const char *name = strchr(view_names, tolower((unsigned char)cell[0]));
    if (!name || cell[1])
        return CSV_FAIL(csv, "view '%.20s' is none of u, v, x, y and 0 to 3", cell);
    *view = name - view_names;
    return 0;
}

static int take_channel(struct csv *csv, void *state)
{
    struct loading *loading = state;
    uint64_t channel, chamber, view, plane, straw;
    if (csv_whole(csv, CHANNEL, STRAW_CHANNELS - 1, &channel))
        return -EINVAL;
    if (loading->is_listed[channel])
        return CSV_FAIL(csv, "channel %u is listed twice", (unsigned)channel);
    loading->is_listed[channel] = true;
    loading->map.straw[channel] = STRAW_UNCONNECTED;
    if (!csv->cell[CHAMBER][0] && !csv->cell[VIEW][0] && !csv->cell[PLANE][0] && !csv->cell[STRAW][0])
        return 0;
    if (csv_whole(csv, CHAMBER, STRAW_CHAMBERS - 1, &chamber) || read_view(csv, &view) ||
        csv_whole(csv, PLANE, VIEW_PLANES - 1, &plane) ||
        csv_whole(csv, STRAW, VIEW_CELLS / VIEW_PLANES - 1, &straw))
        return -EINVAL;

    view += chamber * CHAMBER_VIEWS;
    unsigned cell = straw * VIEW_PLANES;
    while (plane_of(view, cell) != plane)
        cell++;
    unsigned number = view * VIEW_CHANNELS + cell;
    if (loading->is_connected[number])
        return CSV_FAIL(csv, "the straw of channel %u is on another channel too", (unsigned)channel);
    loading->is_connected[number] = true;
    loading->map.straw[channel] = number;
    return 0;
}

/* Frees `loading`. */
static int finish(struct straw_map *map, struct loading *loading, const char *name, int status)
{
    if (!status && !memchr(loading->is_connected, true, sizeof(loading->is_connected)))
        status = FAIL(EINVAL, "%s connects no channel to a straw", name);
    for (unsigned channel = 0; channel < STRAW_CHANNELS; channel++)
        map->straw[channel] = loading->is_listed[channel] ? loading->map.straw[channel] : STRAW_UNCONNECTED;
    free(loading);
    return status;
}

int straw_map_load(struct straw_map *map, const char *path)
{
    struct loading *loading = allocate(1, sizeof(*loading));
    return finish(map, loading, path, csv_read_file(path, columns, take_channel, loading));
}

int straw_map_parse(struct straw_map *map, const char *name, const char *text)
{
    FILE *file = fmemopen((char *)text, strlen(text), "r");
    if (!file)
        return error_from_errno(name);
    struct csv *csv = allocate(1, sizeof(*csv));
    struct loading *loading = allocate(1, sizeof(*loading));
    int status = csv_start(csv, file, name, columns);
    while (!status && (status = csv_next(csv)) > 0)
        status = take_channel(csv, loading);
    free(csv);
    fclose(file);
    return finish(map, loading, name, status);
}

static void print_map(const void *object, FILE *file)
{
    const struct straw_map *map = object;
    fputs("channel,chamber,view,plane,straw\n", file);
    for (unsigned channel = 0; channel < STRAW_CHANNELS; channel++) {
        unsigned view = map->straw[channel] / VIEW_CHANNELS, cell = map->straw[channel] % VIEW_CHANNELS;
        if (map->straw[channel] != STRAW_UNCONNECTED)
            fprintf(file, "%u,%u,%c,%u,%u\n", channel, view / CHAMBER_VIEWS, view_names[view % CHAMBER_VIEWS],
                    plane_of(view, cell), cell / VIEW_PLANES);
    }
}

char *straw_map_text(const struct straw_map *map)
{
    return printed_text(print_map, map);
}
