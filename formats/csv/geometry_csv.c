#include "formats/csv/geometry_csv.h"

#include "formats/csv/csv.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHANNEL, DISK, X_MM, Y_MM, T0_NS, MASKED };

static const struct csv_column columns[] = {
    {"channel", false},
    {"disk", false},
    {"x_mm", false},
    {"y_mm", false},
    {"t0_ns", true},
    {"masked", true},
    {0},
};

static int take_tube(struct csv *csv, void *state)
{
    uint64_t channel, disk;
    double x_mm, y_mm, t0_ns = 0;
    bool masked = false;
    if (csv_whole(csv, CHANNEL, CHANNELS_MAX - 1, &channel) || csv_whole(csv, DISK, UINT8_MAX, &disk) ||
        csv_number(csv, X_MM, 1e5, &x_mm) || csv_number(csv, Y_MM, 1e5, &y_mm) ||
        (csv->cell[T0_NS][0] && csv_number(csv, T0_NS, 1e3, &t0_ns)) ||
        (csv->cell[MASKED][0] && csv_switch(csv, MASKED, &masked)))
        return -EINVAL;

    struct geometry *geometry = state;
    if (geometry->tube[channel].state != TUBE_ABSENT)
        return CSV_FAIL(csv, "channel %u is listed twice", (unsigned)channel);
    geometry->tube[channel] = (struct tube){x_mm, y_mm, t0_ns, disk, masked ? TUBE_MASKED : TUBE_LIVE};
    geometry->tube_count += !masked;
    return 0;
}

static int check_and_finish(struct geometry *geometry, const char *path)
{
    if (geometry->tube_count < 3)
        return FAIL(EINVAL, "%s: a ring needs 3 tubes that are not masked, and there are %u", path,
                    geometry->tube_count);
    geometry_finish(geometry);
    if (!isnormal(geometry->pitch_mm))
        return FAIL(EINVAL, "%s: most tubes %s", path,
                    geometry->pitch_mm ? "are alone on their disk" : "lie on top of another of their disk");
    return 0;
}

static struct {
    const char *path;
    const struct geometry *geometry;
} provided;

void geometry_provide(const char *path, const struct geometry *geometry)
{
    provided.path = path;
    provided.geometry = geometry;
}

int geometry_load(struct geometry *geometry, const char *path)
{
    if (!path[0]) {
        geometry_default(geometry);
        return 0;
    }
    if (provided.path && !strcmp(path, provided.path)) {
        *geometry = *provided.geometry;
        return 0;
    }
    memset(geometry, 0, sizeof(*geometry));
    int status = csv_read_file(path, columns, take_tube, geometry);
    return status ? status : check_and_finish(geometry, path);
}

int geometry_parse(struct geometry *geometry, const char *name, const char *text)
{
    FILE *file = fmemopen((char *)text, strlen(text), "r");
    if (!file)
        return error_from_errno(name);
    struct csv *csv = allocate(1, sizeof(*csv));
    memset(geometry, 0, sizeof(*geometry));
    int status = csv_start(csv, file, name, columns);
    while (!status && (status = csv_next(csv)) > 0)
        status = take_tube(csv, geometry);
    free(csv);
    fclose(file);
    return status ? status : check_and_finish(geometry, name);
}

void geometry_write(const struct geometry *geometry, int digits, FILE *file)
{
    fputs("channel,disk,x_mm,y_mm,t0_ns,masked\n", file);
    for (unsigned channel = 0; channel < geometry->channel_count; channel++) {
        const struct tube *tube = &geometry->tube[channel];
        if (tube->state != TUBE_ABSENT)
            fprintf(file, "%u,%u,%.*g,%.*g,%.*g,%d\n", channel, tube->disk, digits, tube->x_mm, digits,
                    tube->y_mm, digits, tube->t0_ns, tube->state == TUBE_MASKED);
    }
}

char *geometry_text(const struct geometry *geometry)
{
    char *text;
    size_t length;
    FILE *file = open_memstream(&text, &length);
    assert(file);
    geometry_write(geometry, FLT_DECIMAL_DIG, file);
    fclose(file);
    return text;
}
