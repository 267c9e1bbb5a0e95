#include "trigger/files/source.h"

#include "common/base/error.h"
#include "common/input/input.h"
#include "formats/events/event_file.h"
#include "trigger/files/capture_events.h"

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

void source_follow_ending(struct settings *settings, const char *path)
{
    if (path_has_ending(path, ".hld")) {
        settings->input.input = INPUT_TRB3;
        settings->input.continuous = true;
    }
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
        source_free(opened);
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

int source_read_named(struct event_source *source, struct event_batch *batch, uint64_t *numbers,
                      struct burst_id *bursts)
{
    assert(batch->hit_capacity >= EVENT_HITS_MAX); /* or no event would fit, which looks like the end */
    size_t before = batch->count;
    for (size_t i = before; numbers && i < batch->capacity; i++)
        numbers[i] = source->events + i - before;
    source->file.numbers = numbers;
    source->file.bursts = bursts;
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

int source_read_numbered(struct event_source *source, struct event_batch *batch, uint64_t *numbers)
{
    return source_read_named(source, batch, numbers, NULL);
}

int source_read(struct event_source *source, struct event_batch *batch)
{
    return source_read_numbered(source, batch, NULL);
}

bool source_has_bursts(const struct event_source *source)
{
    return source->file.has_bursts;
}

bool source_has_hit_times(const struct event_source *source)
{
    return source->format != &m2egp_format;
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

bool source_remark(const struct event_source *source, FILE *remarks)
{
    if (!source || source->failed)
        return false;
    bool has_loss = event_file_print_remarks(remarks, source->name, &source->file.remarks);
    return (source->capture && capture_events_remark(source->capture, remarks)) || has_loss;
}

void source_free(struct event_source *source)
{
    if (!source)
        return;
    capture_events_close(source->capture);
    if (source->file.file)
        fclose(source->file.file);
    if (source->format && source->format->close)
        source->format->close(&source->file);
    free(source->file.state);
    free(source->ordered);
    free(source);
}

bool source_close(struct event_source *source)
{
    bool has_loss = source_remark(source, stderr);
    source_free(source);
    return has_loss;
}
