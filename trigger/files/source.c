#include "trigger/files/source.h"

#include "common/base/error.h"
#include "formats/events/event_file.h"
#include "trigger/files/capture_events.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct event_format *const formats[SOURCE_FORMATS] = {
    [SOURCE_M2EGP] = &m2egp_format, [SOURCE_MEP] = &mep_format, [SOURCE_CSV] = &hits_csv_format};

struct event_source {
    const struct event_format *format; /* or else: */
    struct capture_events *capture;
    struct event_file file;
    uint64_t events;
    bool failed;
};

static const struct event_format *format_of(const char *path)
{
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(formats); i++)
        if (formats[i] && !strcasecmp(extension, formats[i]->extension))
            return formats[i];
    return NULL;
}

bool source_is_no_capture(const char *path)
{
    return format_of(path);
}

static int open_file(struct event_source *source, const char *path)
{
    source->file.state = allocate(1, source->format->state_bytes);
    source->file.file = strcmp(path, "-") ? fopen(path, "re") : fdopen(dup(STDIN_FILENO), "r");
    return source->file.file ? 0 : error_from_errno(source->file.path);
}

int source_open_as(struct event_source **source, const char *path, enum source_format format,
                   const struct settings *settings, const struct geometry *geometry)
{
    struct event_source *opened = allocate(1, sizeof(*opened));
    opened->format = format == SOURCE_BY_ENDING ? format_of(path) : formats[format];
    opened->file = (struct event_file){.path = strcmp(path, "-") ? path : "standard input",
                                       .geometry = geometry,
                                       .hit_times = !settings->finder.no_hit_times};
    int status = opened->format ? open_file(opened, path)
                                : capture_events_open(&opened->capture, path, &opened->file, settings);
    if (status == -ENOEXEC && format == SOURCE_BY_ENDING)
        error_set("%s was taken for a capture, as it has no name that ends in .m2egp, .mep or .csv.\n%s",
                  opened->file.path, error_message());
    opened->failed = status;
    if (status)
        source_close(opened);
    else
        *source = opened;
    return status;
}

int source_open(struct event_source **source, const char *path, const struct settings *settings,
                const struct geometry *geometry)
{
    return source_open_as(source, path, SOURCE_BY_ENDING, settings, geometry);
}

int source_read_numbered(struct event_source *source, struct event_batch *batch, uint64_t *numbers)
{
    size_t before = batch->count;
    for (size_t i = before; numbers && i < batch->capacity; i++)
        numbers[i] = source->events + i - before;
    source->file.numbers = numbers;
    int status = source->format ? source->format->read(&source->file, batch)
                                : capture_events_read(source->capture, batch);
    event_file_sift(&source->file, batch, before);
    source->events += batch->count - before;
    if (!status && !source->events && batch_has_room(batch))
        status = FAIL(EINVAL, "%s: holds no RICH events%s%s", source->file.path,
                      source->file.remarks.shortfall[0] ? "; " : "", source->file.remarks.shortfall);
    source->failed |= status != 0;
    return status;
}

int source_read(struct event_source *source, struct event_batch *batch)
{
    return source_read_numbered(source, batch, NULL);
}

double source_progress(const struct event_source *source)
{
    struct stat about;
    if (stat(source->file.path, &about) || !about.st_size)
        return -1;
    double bytes = source->format ? (double)ftello(source->file.file) : capture_events_bytes(source->capture);
    return bytes <= about.st_size ? bytes / about.st_size : -1; /* a compressed capture outgrows its file */
}

static void remark(const char *path, const char *what, uint64_t count)
{
    if (count)
        fprintf(stderr, "warptrig: %s: %s: %" PRIu64 "\n", path, what, count);
}

static void print_remarks(const char *path, const struct event_file_remarks *remarks)
{
    char unknown[128];
    snprintf(unknown, sizeof(unknown),
             "hits left out because the geometry lacks their channel (such as %u; check --geometry)",
             remarks->first_unknown_channel);
    remark(path, unknown, remarks->unknown_hits);
    remark(path, "hits left out as too far from their trigger's time", remarks->untimely_hits);
    remark(path, "packets of other detectors passed over", remarks->foreign_packets);
    remark(path, "fragments of special triggers passed over", remarks->special_fragments);
    remark(path, "fragments in which a board reports an error", remarks->error_fragments);
    remark(path, "fragments passed over as repeated or too late", remarks->dropped_fragments);
    remark(path, "packets passed over as numbered out of place", remarks->stray_packets);
    if (remarks->shortfall[0])
        fprintf(stderr, "warptrig: %s: %s\n", path, remarks->shortfall);
}

void source_close(struct event_source *source)
{
    if (!source)
        return;
    if (!source->failed)
        print_remarks(source->file.path, &source->file.remarks);
    if (!source->failed && source->capture)
        capture_events_remark(source->capture, remark);
    capture_events_close(source->capture);
    if (source->file.file)
        fclose(source->file.file);
    if (source->format && source->format->close)
        source->format->close(&source->file);
    free(source->file.state);
    free(source);
}
