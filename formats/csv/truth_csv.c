#include "formats/csv/truth_csv.h"

#include "common/input/input.h"
#include "formats/csv/csv.h"

#include <stdlib.h>

enum { EVENT, X_MM, Y_MM, RADIUS_MM, HITS };

static const struct csv_column columns[] = {
    {"event", false}, {"x_mm", false}, {"y_mm", false}, {"radius_mm", false}, {"hits", false}, {0},
};

/* It is always one row ahead. */
struct truth_reader {
    struct csv csv;
    bool has_row;
    uint64_t number;
};

static int next_row(struct truth_reader *reader)
{
    int status = csv_next(&reader->csv);
    reader->has_row = status > 0;
    return reader->has_row ? csv_rising(&reader->csv, EVENT, &reader->number) : status;
}

int truth_open(struct truth_reader **reader, const char *path)
{
    FILE *file;
    int status = input_open_text(&file, path);
    if (status)
        return status;
    path = input_name(path);
    struct truth_reader *opened = allocate(1, sizeof(*opened));
    status = csv_start(&opened->csv, file, path, columns);
    if (!status)
        status = next_row(opened);
    if (!status && !opened->has_row)
        status = FAIL(EINVAL, "%s: holds no events", path);
    if (status)
        truth_close(opened);
    else
        *reader = opened;
    return status;
}

void truth_close(struct truth_reader *reader)
{
    if (reader)
        fclose(reader->csv.file);
    free(reader);
}

static int take_ring(struct csv *csv, struct truth_event *event)
{
    double x_mm, y_mm, radius_mm;
    uint64_t hits;
    if (csv_number(csv, X_MM, 1e6, &x_mm) || csv_number(csv, Y_MM, 1e6, &y_mm) ||
        csv_number(csv, RADIUS_MM, 1e6, &radius_mm) || csv_whole(csv, HITS, UINT16_MAX, &hits))
        return -EINVAL;
    if (event->count == TRUTH_RINGS_MAX)
        return CSV_FAIL(csv, "more than %d rings in one event", TRUTH_RINGS_MAX);
    event->ring[event->count++] =
        (struct ring){.x_mm = x_mm, .y_mm = y_mm, .radius_mm = radius_mm, .hits = MIN(hits, UINT8_MAX)};
    return 0;
}

int truth_next(struct truth_reader *reader, uint64_t last, struct truth_event *event)
{
    if (!reader->has_row || reader->number > last)
        return 0;
    event->number = reader->number;
    event->count = 0;
    while (reader->has_row && reader->number == event->number) {
        int status = reader->csv.cell[RADIUS_MM][0] ? take_ring(&reader->csv, event) : 0;
        if (status || (status = next_row(reader)))
            return status;
    }
    return 1;
}
