#include "analysis/calibration/calibration.h"
#include "cli/commands.h"
#include "common/base/output.h"
#include "common/geometry/board_t0.h"
#include "common/input/input.h"
#include "formats/csv/geometry_csv.h"
#include "trigger/files/source.h"
#include "trigger/l0/raw/raw_path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { EVENTS_MIN = 1000, HITS_AN_EVENT = 64, HITS_MIN = 1 << 22, GEOMETRY_DIGITS = 7 };

struct options {
    char output[VALUE_TEXT_BYTES], finder_output[VALUE_TEXT_BYTES];
    uint64_t events;
    bool json;
};

static const struct value_spec flags[] = {
    {"output", VALUE_PATH, offsetof(struct options, output), "CSV", NULL, "write the corrected geometry", 0,
     0},
    {"finder_output", VALUE_PATH, offsetof(struct options, finder_output), "INI", NULL,
     "write the proposed [finder] settings", 0, 0},
    {"events", VALUE_COUNT, offsetof(struct options, events), "N", "200000", "use the first so many",
     EVENTS_MIN, 5e6},
    {"json", VALUE_SWITCH, offsetof(struct options, json), NULL, NULL, "print the result as one JSON object",
     0, 0},
    {0},
};

static int read_events(struct event_batch *events, struct paths paths, const struct calibration *calibration)
{
    struct event_source *source;
    static struct settings reading;
    reading = *calibration->settings;
    reading.detector.board_sound_share = 0; /* a board that is out of time is what this is for */
    int status = source_open_all(&source, paths, SOURCE_BY_ENDING, &reading, &calibration->geometry);
    if (status)
        return status;
    status = source_read(source, events);
    source_close(source);
    return status;
}

static size_t whole_events(const struct event_batch *events)
{
    size_t whole = 0;
    for (size_t event = 0; event < events->count; event++)
        whole += batch_hit_count(events, event) != 0;
    return whole;
}

/* A few crowded events are enough for the finder's settings, but not for a geometry. */
static int check_enough(const struct calibration *calibration, const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    char name[PATHS_NAME_BYTES];
    paths_name(invocation->operands, name);
    if (!calibration->has_channels && (options->output[0] || !calibration->proposed_from_rings))
        return FAIL(
            ENODATA,
            "%s: %zu whole events are too few to calibrate from; it takes %d, and is good from 50,000", name,
            whole_events(calibration->events), EVENTS_MIN);
    if (options->finder_output[0] && !calibration->proposed_from_rings)
        return FAIL(ENODATA, "%s: too few rings were found to propose the finder's settings", name);
    return 0;
}

static bool sources_split_events(const struct calibration *calibration)
{
    double earliest_ns = INFINITY, latest_ns = -INFINITY;
    for (unsigned i = 0; i < calibration->source_count; i++) {
        const struct tdc_source *source = &calibration->source[i];
        double t0_ns = channels_t0_ns(&calibration->geometry, source->first_channel, source->channel_count);
        earliest_ns = fmin(earliest_ns, t0_ns);
        latest_ns = fmax(latest_ns, t0_ns);
    }
    return latest_ns - earliest_ns >= calibration->settings->detector.merge_window_ns - 1;
}

static int measure_rings(struct calibration *calibration, const struct invocation *invocation)
{
    int status = calibrate_finder(calibration);
    if (status || (status = check_enough(calibration, invocation)) || !calibration->has_channels)
        return status;
    return calibrate_rings(calibration);
}

/* Raw hits of sources that are far apart in time were built into separate events, which hold only arcs. So
 * the events are built again, with the t0_ns just measured. The finder must not take those off once more. */
static int measure_rings_in_time(struct calibration *calibration, struct event_batch *events,
                                 const struct invocation *invocation)
{
    if (input_is_pipe(invocation->operands.item[0]))
        return FAIL(ESPIPE,
                    "the sources are far apart in time, so the data is read twice: save it as a file");
    events->count = 0;
    int status = read_events(events, invocation->operands, calibration);
    if (status)
        return status;
    struct geometry *geometry = &calibration->geometry;
    float *t0_ns = allocate(geometry->channel_count, sizeof(*t0_ns));
    for (unsigned channel = 0; channel < geometry->channel_count; channel++)
        t0_ns[channel] = geometry->tube[channel].t0_ns;
    raw_path_clear_times(geometry);
    status = measure_rings(calibration, invocation);
    for (unsigned channel = 0; channel < geometry->channel_count; channel++)
        geometry->tube[channel].t0_ns = t0_ns[channel];
    free(t0_ns);
    return status;
}

static int calibrate(struct calibration *calibration, struct event_batch *events,
                     const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    const struct settings *settings = calibration->settings;
    int status = geometry_load(&calibration->geometry, settings->detector.geometry);
    enum input input = settings_input(settings);
    if (input != INPUT_BOARDS)
        raw_path_clear_times(&calibration->geometry); /* they are measured afresh */
    if (!status && input == INPUT_TRB3)
        status = input_is_pipe(invocation->operands.item[0])
                     ? FAIL(ESPIPE, "TRB3 data is read twice: save it as a file")
                     : calibrate_fine_times(calibration, invocation->operands);
    if (status || (status = read_events(events, invocation->operands, calibration)))
        return status;
    if ((calibration->has_channels = whole_events(events) >= EVENTS_MIN)) {
        calibrate_channels(calibration);
        calibrate_times(calibration);
    }
    status = input != INPUT_BOARDS && sources_split_events(calibration)
                 ? measure_rings_in_time(calibration, events, invocation)
                 : measure_rings(calibration, invocation);
    if (status)
        return status;
    (options->json ? calibration_print_json : calibration_print_text)(calibration);
    fflush(stdout);
    return input != INPUT_BOARDS ? 0
                                 : board_t0_check(&calibration->geometry, settings->detector.merge_window_ns);
}

static int run(const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    if (!strcmp(options->output, "-") || !strcmp(options->finder_output, "-"))
        return FAIL(EUSAGE, "standard output carries the result: give -o and --finder-output a file");
    struct output csv = {0}, ini = {0};
    int status = options->output[0] ? output_open(&csv, options->output) : 0;
    if (status || (options->finder_output[0] && (status = output_open(&ini, options->finder_output))))
        return output_close(&csv, status);

    size_t hits = MAX(options->events * HITS_AN_EVENT, HITS_MIN);
    void *block = reallocate(NULL, 1, batch_bytes(options->events, hits)); /* most pages are never touched */
    struct event_batch events = batch_in(block, options->events, hits);
    struct calibration *calibration = allocate(1, sizeof(*calibration));
    calibration->settings = &invocation->settings;
    calibration->events = &events;
    if (!(status = calibrate(calibration, &events, invocation)) && csv.file)
        geometry_write(&calibration->geometry, GEOMETRY_DIGITS, csv.file);
    if (!status && ini.file)
        calibration_write_finder(calibration, ini.file);
    geometry_release(&calibration->geometry);
    free(calibration->health);
    free(calibration);
    free(block);
    return output_close(&csv, output_close(&ini, status));
}

const struct command calibrate_command = {
    .name = "calibrate",
    .operands = "CAPTURE...",
    .summary = "Measure time offsets, bad channels, the spots' offset and the electron radius.\n"
               "It also proposes the finder's settings, for which a few crowded events are enough.\n"
               "CAPTURE may be any input of 'rings'. Give the geometry that it writes to the trigger.",
    .example = "warptrig calibrate spill.pcap --geometry channels.csv -o calibrated.csv",
    .options = flags,
    .options_bytes = sizeof(struct options),
    .setting_flags = (const char *const[]){"input", "geometry", "ip", "fix_checksums", NULL},
    .operands_min = 1,
    .operands_max = OPERANDS_ANY,
    .chooses_burst = true,
    .run = run,
};
