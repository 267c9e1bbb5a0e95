/* The command line's source of events, with its batches turned into columns. */
#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "formats/csv/geometry_csv.h"
#include "fpga-sim/settings/models.h"
#include "lib/internal.h"
#include "trigger/files/source.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH_EVENTS = 16384, BATCH_HITS = 32 * BATCH_EVENTS };

struct warptrig_reader {
    struct settings settings;
    struct adoption adoption;
    struct geometry geometry;
    struct event_source *source;
    char **paths;
    size_t path_count;
    struct warptrig_origin origin;
    char plugin[VALUE_TEXT_BYTES];

    /* Only while it is opened. */
    const struct warptrig_config *config;
    const struct warptrig_input *input;

    int status;
    char *remarks; /* NULL until the end */
    bool has_loss;

    struct event_batch batch;
    void *block; /* of the batch */
    struct burst_id bursts[BATCH_EVENTS];
    int64_t offsets[BATCH_EVENTS + 1];
    uint64_t numbers[BATCH_EVENTS];
    int32_t run[BATCH_EVENTS], burst[BATCH_EVENTS];
    uint32_t channel[BATCH_HITS];
    double time_ns[BATCH_EVENTS], hit_time_ns[BATCH_HITS];
};

static int lay_given(const void *context, struct settings *settings)
{
    const struct warptrig_reader *reader = context;
    const struct warptrig_input *input = reader->input;
    const struct given_settings given = library_given(reader->config);
    settings->input.only_burst =
        (struct burst_choice){input->run >= 0, input->burst >= 0, {input->run, input->burst}};
    return given.lay(given.context, settings);
}

static int settle_settings(struct warptrig_reader *reader, struct paths paths)
{
    struct adoption *adoption = &reader->adoption;
    adoption->given = (struct given_settings){lay_given, reader};
    adoption->settings = &reader->settings;
    adoption->scope = SCOPE_RUN;
    adoption->needs_geometry = true;
    settings_default(&reader->settings);
    int status = given_settings_lay(adoption->given, &reader->settings);
    if (status || (status = adoption_take(adoption, paths)))
        return status;
    source_follow_ending(&reader->settings, paths.item[0]);
    return adoption_geometry(adoption, &reader->geometry);
}

static void describe_origin(struct warptrig_reader *reader)
{
    /* Without the files' names, so that all inputs of one detector have one origin. */
    reader->settings.detector.geometry[0] = reader->settings.straws.straw_map[0] = '\0';
    snprintf(reader->plugin, sizeof(reader->plugin), "%s", library_plugin(reader->config));
    reader->origin.plugin = reader->plugin;
    reader->origin.has_corrected_times = source_corrects_times(reader->source);
    reader->origin.settings = settings_text(&reader->settings);
    reader->origin.geometry = geometry_text(&reader->geometry);
}

static int open_source(void *state)
{
    static const struct value_spec format_spec = {.kind = VALUE_CHOICE, .argument = SOURCE_FORMAT_NAMES};
    struct warptrig_reader *reader = state;
    const struct warptrig_input *input = reader->input;
    enum source_format format = SOURCE_BY_ENDING;
    if (input->format && value_parse(&format_spec, input->format, &format))
        return FAIL(EINVAL, "format: %s", error_message());
    if (input->run >= 0 && input->burst < 0)
        return FAIL(EINVAL, "a run only tells which burst is meant: give the burst too");

    reader->paths = allocate(input->path_count, sizeof(*reader->paths));
    for (const char *const *path = input->paths; path < input->paths + input->path_count; path++) {
        if (!*path)
            return FAIL_NULL("input's name");
        char *copy = memcpy(allocate(strlen(*path) + 1, 1), *path, strlen(*path));
        reader->paths[reader->path_count++] = copy;
    }
    const struct paths paths = {reader->path_count, (const char *const *)reader->paths};
    int status = paths_check_distinct(paths);
    if (status || (status = settle_settings(reader, paths)) ||
        (status = source_open_all(&reader->source, paths, format, &reader->settings, &reader->geometry)))
        return status;
    describe_origin(reader);
    reader->block = reallocate(NULL, 1, batch_bytes(BATCH_EVENTS, BATCH_HITS));
    reader->batch = batch_in(reader->block, BATCH_EVENTS, BATCH_HITS);
    return 0;
}

int warptrig_reader_open(struct warptrig_reader **opened, const struct warptrig_config *config,
                         const struct warptrig_input *input)
{
    *opened = NULL;
    if (!input || !input->paths || !input->path_count)
        return FAIL(EINVAL, "no input is named");
    struct warptrig_reader *reader = aligned_alloc(alignof(struct warptrig_reader), sizeof(*reader));
    if (!reader)
        return FAIL(ENOMEM, "no room for a reader");
    memset(reader, 0, offsetof(struct warptrig_reader, bursts));
    reader->config = config;
    reader->input = input;
    int status = library_call(open_source, reader);
    if (status)
        warptrig_reader_close(reader);
    else
        *opened = reader;
    return status;
}

void warptrig_reader_close(struct warptrig_reader *reader)
{
    if (!reader)
        return;
    if (reader->status != -ENOMEM) /* which may have left it half made */
        source_free(reader->source);
    adoption_release(&reader->adoption);
    geometry_release(&reader->geometry);
    for (size_t i = 0; i < reader->path_count; i++)
        free(reader->paths[i]);
    free(reader->paths);
    free((char *)reader->origin.settings);
    free((char *)reader->origin.geometry);
    free(reader->remarks);
    free(reader->block);
    free(reader);
}

static void print_remarks(const void *object, FILE *remarks)
{
    struct warptrig_reader *reader = *(struct warptrig_reader *const *)object;
    if (reader->adoption.first.lacks_plugin)
        fprintf(remarks, "warptrig: %s was judged by a custom finder, which takes its plugin\n",
                reader->adoption.path);
    reader->has_loss = source_remark(reader->source, remarks);
}

static int read_batch(void *state)
{
    struct warptrig_reader *reader = state;
    reader->batch.count = 0;
    if (reader->remarks)
        return 0;
    int status = source_read_named(reader->source, &reader->batch, reader->numbers, reader->bursts);
    if (!status && !reader->batch.count)
        reader->remarks = printed_text(print_remarks, &reader);
    return status;
}

static struct warptrig_events columns_of(struct warptrig_reader *reader)
{
    const struct event_batch *batch = &reader->batch;
    const size_t hit_count = batch->first_hit[batch->count];
    const bool has_times = source_has_hit_times(reader->source),
               has_bursts = source_has_bursts(reader->source);
    for (size_t i = 0; i <= batch->count; i++)
        reader->offsets[i] = batch->first_hit[i];
    for (size_t i = 0; i < hit_count; i++)
        reader->channel[i] = batch->hits[i].channel;
    for (size_t i = 0; has_times && i < hit_count; i++)
        reader->hit_time_ns[i] = batch->hits[i].time_fine * FINE_NS;
    for (size_t i = 0; i < batch->count; i++)
        reader->time_ns[i] = batch->time_fine[i] * FINE_NS;
    for (size_t i = 0; has_bursts && i < batch->count; i++) {
        reader->run[i] = (int32_t)reader->bursts[i].run;
        reader->burst[i] = (int32_t)reader->bursts[i].burst;
    }
    return (struct warptrig_events){
        .count = batch->count,
        .hit_count = hit_count,
        .offsets = reader->offsets,
        .channel = reader->channel,
        .hit_time_ns = has_times ? reader->hit_time_ns : NULL,
        .time_ns = reader->time_ns,
        .event = (const int64_t *)reader->numbers,
        .unjudged = batch->flaw,
        .run = has_bursts ? reader->run : NULL,
        .burst = has_bursts ? reader->burst : NULL,
    };
}

int warptrig_reader_next(struct warptrig_reader *reader, size_t most, struct warptrig_events *events)
{
    if (!reader || !events)
        return FAIL_NULL("reader or the place for its events");
    if (!most || reader->status)
        return FAIL(EINVAL, most ? "this reader has failed before" : "at least one event must be asked for");
    reader->batch.capacity = MIN(most, BATCH_EVENTS);
    if (!(reader->status = library_call(read_batch, reader)))
        *events = columns_of(reader);
    return reader->status;
}

const char *warptrig_reader_remarks(const struct warptrig_reader *reader, int *has_loss)
{
    *has_loss = reader->has_loss;
    return reader->remarks ? reader->remarks : "";
}

const struct warptrig_origin *warptrig_reader_origin(const struct warptrig_reader *reader)
{
    return &reader->origin;
}
