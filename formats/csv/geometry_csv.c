#include "formats/csv/geometry_csv.h"

#include "common/base/text.h"
#include "formats/csv/csv.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHANNEL, DISK, X_MM, Y_MM, T0_NS, MASKED, SOURCE, FINE_COUNTS /* four columns */ };

static const struct csv_column columns[] = {
    {"channel", false},  {"disk", false},           {"x_mm", false},          {"y_mm", false},
    {"t0_ns", true},     {"masked", true},          {"source", true},         {"fine_first", true},
    {"fine_last", true}, {"reference_first", true}, {"reference_last", true}, {0},
};

/* A file that names sources is gathered first, since the channels' places depend on all its rows. */
struct reading {
    struct geometry *geometry;
    size_t count;
    struct named_tube {
        uint32_t name; /* the source above the channel */
        struct tube tube;
    } * named;
};

static int read_tube(struct csv *csv, struct tube *tube)
{
    uint64_t disk, fine[4] = {0};
    double x_mm, y_mm, t0_ns = 0;
    bool masked = false;
    if (csv_whole(csv, DISK, UINT8_MAX, &disk) || csv_number(csv, X_MM, 1e5, &x_mm) ||
        csv_number(csv, Y_MM, 1e5, &y_mm) || (csv->cell[T0_NS][0] && csv_number(csv, T0_NS, 2e5, &t0_ns)) ||
        (csv->cell[MASKED][0] && csv_switch(csv, MASKED, &masked)))
        return -EINVAL;
    for (int i = 0; i < 4; i++) {
        if (csv->cell[FINE_COUNTS + i][0] && csv_whole(csv, FINE_COUNTS + i, 1023, &fine[i]))
            return -EINVAL;
        if (i % 2 && (fine[i] || fine[i - 1]) && fine[i] <= fine[i - 1])
            return CSV_FAIL(csv, "%s must be above %s", columns[FINE_COUNTS + i].name,
                            columns[FINE_COUNTS + i - 1].name);
    }
    *tube = (struct tube){
        x_mm, y_mm, t0_ns, disk, masked ? TUBE_MASKED : TUBE_LIVE, {fine[0], fine[1]}, {fine[2], fine[3]}};
    return 0;
}

static int take_tube(struct csv *csv, void *state)
{
    struct reading *reading = state;
    struct geometry *geometry = reading->geometry;
    uint64_t channel, source;
    struct tube tube;
    bool has_sources = csv->position[SOURCE] >= 0;
    if (csv_whole(csv, CHANNEL, has_sources ? UINT16_MAX : CHANNELS_MAX - 1, &channel) ||
        read_tube(csv, &tube))
        return -EINVAL;
    geometry->tube_count += tube.state == TUBE_LIVE;
    if (!has_sources) {
        if (geometry_place(geometry, channel)->state != TUBE_ABSENT)
            return CSV_FAIL(csv, "channel %u is listed twice", (unsigned)channel);
        geometry->tube[channel] = tube;
        return 0;
    }
    if (reading->count == CHANNELS_MAX)
        return CSV_FAIL(csv, "a geometry holds %d channels", CHANNELS_MAX);
    if (csv_whole(csv, SOURCE, UINT16_MAX, &source))
        return -EINVAL;
    if (powerof2(reading->count + 1))
        reading->named = reallocate(reading->named, 2 * (reading->count + 1), sizeof(*reading->named));
    reading->named[reading->count++] = (struct named_tube){source << 16 | channel, tube};
    return 0;
}

static int by_name(const void *left, const void *right)
{
    const struct named_tube *a = left, *b = right;
    return (a->name > b->name) - (a->name < b->name);
}

/* Each source takes the channels from its lowest to its highest, after those of the source before it. */
static int place_sources(struct reading *reading, const char *path)
{
    struct geometry *geometry = reading->geometry;
    qsort(reading->named, reading->count, sizeof(*reading->named), by_name);
    struct tdc_source *source = NULL;
    for (const struct named_tube *named = reading->named; named < reading->named + reading->count; named++) {
        uint16_t id = named->name >> 16, own = named->name;
        if (source && named[-1].name == named->name)
            return FAIL(EINVAL, "%s: channel %u of source %u is listed twice", path, own, id);
        if (!source || source->id != id) {
            if (geometry->source_count == SOURCES_MAX)
                return FAIL(EINVAL, "%s: a geometry holds %d sources", path, SOURCES_MAX);
            struct tdc_source next = {id, own, source ? source->first_channel + source->channel_count : 0, 0};
            *(source = &geometry->source[geometry->source_count++]) = next;
        }
        source->channel_count = own - source->first_own + 1;
        if (source->first_channel + source->channel_count > CHANNELS_MAX)
            return FAIL(EINVAL, "%s: the sources' ranges of channels add up to more than %d", path,
                        CHANNELS_MAX);
        *geometry_place(geometry, source->first_channel + source->channel_count - 1) = named->tube;
    }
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

static int end_reading(struct reading *reading, const char *path, int status)
{
    if (!status && reading->count)
        status = place_sources(reading, path);
    free(reading->named);
    return status ? status : check_and_finish(reading->geometry, path);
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
        geometry_copy(geometry, provided.geometry);
        return 0;
    }
    struct reading reading = {.geometry = geometry};
    geometry_release(geometry);
    return end_reading(&reading, path, csv_read_file(path, columns, take_tube, &reading));
}

int geometry_parse(struct geometry *geometry, const char *name, const char *text)
{
    FILE *file = fmemopen((char *)text, strlen(text), "r");
    if (!file)
        return error_from_errno(name);
    struct csv *csv = allocate(1, sizeof(*csv));
    struct reading reading = {.geometry = geometry};
    geometry_release(geometry);
    int status = csv_start(csv, file, name, columns);
    while (!status && (status = csv_next(csv)) > 0)
        status = take_tube(csv, &reading);
    free(csv);
    fclose(file);
    return end_reading(&reading, name, status);
}

void geometry_write(const struct geometry *geometry, int digits, FILE *file)
{
    bool has_fine = false;
    for (const struct tube *tube = geometry->tube; tube < geometry->tube + geometry->channel_count; tube++)
        has_fine |= tube->fine.last || tube->reference_fine.last;
    fprintf(file, "%schannel,disk,x_mm,y_mm,t0_ns,masked%s\n", geometry->source_count ? "source," : "",
            has_fine ? ",fine_first,fine_last,reference_first,reference_last" : "");
    const struct tdc_source *source = geometry->source; /* all zero where there are none */
    for (unsigned channel = 0; channel < geometry->channel_count; channel++) {
        const struct tube *tube = &geometry->tube[channel];
        if (tube->state == TUBE_ABSENT)
            continue;
        if (geometry->source_count) {
            source += channel == source->first_channel + source->channel_count;
            fprintf(file, "%u,", source->id);
        }
        fprintf(file, "%u,%u,%.*g,%.*g,%.*g,%d", channel - source->first_channel + source->first_own,
                tube->disk, digits, tube->x_mm, digits, tube->y_mm, digits, tube->t0_ns,
                tube->state == TUBE_MASKED);
        if (has_fine)
            fprintf(file, ",%u,%u,%u,%u", tube->fine.first, tube->fine.last, tube->reference_fine.first,
                    tube->reference_fine.last);
        fputc('\n', file);
    }
}

static void print_exactly(const void *geometry, FILE *file)
{
    geometry_write(geometry, FLT_DECIMAL_DIG, file);
}

char *geometry_text(const struct geometry *geometry)
{
    return printed_text(print_exactly, geometry);
}
