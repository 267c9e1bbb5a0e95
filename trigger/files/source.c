#include "trigger/files/source.h"

#include "common/base/error.h"
#include "common/input/input.h"
#include "formats/events/event_file.h"
#include "trigger/files/capture_events.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

static const struct event_format *const formats[SOURCE_FORMATS] = {
    [SOURCE_M2EGP] = &m2egp_format, [SOURCE_MEP] = &mep_format, [SOURCE_CSV] = &hits_csv_format};

struct event_source {
    const struct event_format *format; /* or else: */
    struct capture_events *capture;
    struct event_file file;
    const char **ordered;
    char name[PATHS_NAME_BYTES];
    uint64_t events, stored_bytes; /* the size of all files; 0 if unknown */
    bool failed, corrects_times;
};

static const struct event_format *format_of(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i] && path_has_ending(path, formats[i]->extension))
            return formats[i];
    return NULL;
}

static int check_endings(struct paths paths)
{
    for (size_t i = 1; i < paths.count; i++)
        if (format_of(paths.item[i]) != format_of(paths.item[0]))
            return FAIL(EINVAL, "%s and %s are of different formats, so they are not one stream",
                        input_name(paths.item[0]), input_name(paths.item[i]));
    return 0;
}

static uint64_t size_of_all(struct paths paths)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < paths.count; i++) {
        struct stat about;
        if (input_is_pipe(paths.item[i]) || stat(paths.item[i], &about))
            return 0;
        bytes += about.st_size;
    }
    return bytes;
}

int source_open_all(struct event_source **source, struct paths paths, enum source_format format,
                    const struct settings *settings, const struct geometry *geometry)
{
    if (format == SOURCE_BY_ENDING && check_endings(paths))
        return -EINVAL;
    struct event_source *opened = allocate(1, sizeof(*opened));
    opened->format = format == SOURCE_BY_ENDING ? format_of(paths.item[0]) : formats[format];
    opened->corrects_times = !opened->format && settings_input(settings) != INPUT_BOARDS;
    opened->stored_bytes = size_of_all(paths);
    paths.item = opened->ordered = paths_in_order(paths);
    paths_name(paths, opened->name);
    opened->file =
        (struct event_file){.paths = paths,
                            .path = opened->name,
                            .geometry = geometry,
                            .hit_times = !settings->finder.no_hit_times,
                            .only_burst = settings->input.only_burst,
                            .state = opened->format ? allocate(1, opened->format->state_bytes) : NULL};
    int status = opened->format ? event_file_next(&opened->file, opened->format)
                                : capture_events_open(&opened->capture, &opened->file, settings);
    if (status == -ENOEXEC && format == SOURCE_BY_ENDING)
        error_set("%s was taken for a capture, as it has no name that ends in .m2egp, .mep or .csv.\n%s",
                  paths.count == 1 ? opened->name : "each file", error_message());
    opened->failed = status < 0;
    if (status < 0)
        source_close(opened);
    else
        *source = opened;
    return MIN(status, 0);
}

int source_open_as(struct event_source **source, const char *path, enum source_format format,
                   const struct settings *settings, const struct geometry *geometry)
{
    return source_open_all(source, ONE_PATH(path), format, settings, geometry);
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
        status = FAIL(EINVAL, "%s: holds no RICH events%s%s", source->name,
                      source->file.remarks.shortfall[0] ? "; " : "", source->file.remarks.shortfall);
    source->failed |= status != 0;
    return status;
}

int source_read(struct event_source *source, struct event_batch *batch)
{
    return source_read_numbered(source, batch, NULL);
}

bool source_corrects_times(const struct event_source *source)
{
    return source->corrects_times;
}

double source_progress(const struct event_source *source)
{
    if (!source->stored_bytes)
        return -1;
    const struct event_file *file = &source->file;
    double bytes = source->capture
                       ? capture_events_bytes(source->capture)
                       : (double)file->earlier_bytes + (file->file ? MAX(ftello(file->file), 0) : 0);
    return bytes <= source->stored_bytes ? bytes / source->stored_bytes
                                         : -1; /* a compressed capture outgrows it */
}

static void remark(const char *path, const char *what, uint64_t count)
{
    if (count)
        fprintf(stderr, "warptrig: %s: %s: %" PRIu64 "\n", path, what, count);
}

/* True if the file lacks data. */
static bool print_remarks(const char *path, const struct event_file_remarks *remarks)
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
    return remarks->shortfall[0] || remarks->stray_packets;
}

bool source_close(struct event_source *source)
{
    if (!source)
        return false;
    bool has_loss = !source->failed && print_remarks(source->name, &source->file.remarks);
    if (!source->failed && source->capture)
        has_loss |= capture_events_remark(source->capture, remark);
    capture_events_close(source->capture);
    if (source->file.file)
        fclose(source->file.file);
    if (source->format && source->format->close)
        source->format->close(&source->file);
    free(source->file.state);
    free(source->ordered);
    free(source);
    return has_loss;
}
