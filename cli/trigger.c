#include "cli/commands.h"
#include "cli/stored_settings.h"
#include "common/base/json.h"
#include "common/base/output.h"
#include "common/base/text.h"
#include "formats/accepted/reader.h"
#include "formats/csv/geometry_csv.h"
#include "formats/csv/primitives_csv.h"
#include "fpga-sim/traffic/emitter.h"
#include "pcap-replay/capture/file.h"
#include "trigger/l0/level0.h"
#include "trigger/l1/level1.h"

#include <zlib.h>

enum { BUFFER_BYTES = 1 << 23, TALLIES = 1 << 22 };

struct options {
    char output[VALUE_TEXT_BYTES], rings[VALUE_TEXT_BYTES], tracks[VALUE_TEXT_BYTES], mtps[VALUE_TEXT_BYTES],
        filter[VALUE_TEXT_BYTES];
    enum level level;
    double speed;
    bool json;
};

#define AT(field) offsetof(struct options, field)

static const struct value_spec flags[] = {
    {"level", VALUE_CHOICE, AT(level), LEVEL_NAMES, "l0", LEVEL_HELP, 0, 0},
    {"output", VALUE_PATH, AT(output), "FILE", NULL,
     "l0: the primitives, as CSV (default: standard output); l1: the accepted events, as a new .mep", 0, 0},
    {"tracks", VALUE_PATH, AT(tracks), "CSV", NULL, TRACKS_HELP, 0, 0},
    {"rings", VALUE_PATH, AT(rings), "CSV", NULL, "l0: every event's rings, as 'run -o' writes them", 0, 0},
    {"mtps", VALUE_PATH, AT(mtps), "FILE.pcap", NULL, "l0: the primitives as packets, for 'sim l0tp'", 0, 0},
    {"speed", VALUE_NUMBER, AT(speed), "X", NULL,
     "that the capture was taken at (default: a recording's own, or 1)", SPEED_MIN, 1},
    {"filter", VALUE_TEXT, AT(filter), "'BPF'", NULL, FILTER_HELP, 0, 0},
    {"json", VALUE_SWITCH, AT(json), NULL, NULL,
     "print the summary as one JSON object, and primitives only to -o", 0, 0},
    {0},
};

struct job {
    struct trigger_summary summary;
    struct feed feed;
    struct reception reception;
    const struct trigger_config *config;
    struct trigger *trigger;
    struct burst_id first_burst;
    struct run_file primitives_file;
    struct output primitives;
    struct emitted_file mtps; /* in detector time; a failed write shows when it is flushed */
    /* By an MTP's CRC: how many more were recorded than made again. So their order does not matter. */
    int32_t surplus[TALLIES];
};

static int32_t *surplus_of(struct job *job, const uint8_t *mtp, size_t length)
{
    return &job->surplus[crc32(0, mtp, length) % TALLIES];
}

static void take_recorded_answer(void *job, const uint8_t *mtp, size_t length)
{
    ++*surplus_of(job, mtp, length);
}

static int open_primitives(struct job *job, struct burst_id id)
{
    struct run_file *file = &job->primitives_file;
    file->first = id;
    file->name = (pattern_has_any(file->pattern) ? pattern_new_name : pattern_name)(file->pattern, id);
    pattern_make_folders(file->pattern, file->name.text);
    return output_open(&job->primitives, file->name.text);
}

static void follow_burst(struct job *job, struct burst_id id)
{
    const struct run_file *file = &job->primitives_file;
    if (!job->primitives.file || id.burst == file->first.burst || !pattern_has(file->pattern, 'b'))
        return;
    int status = output_close(&job->primitives, 0);
    if (status || (status = open_primitives(job, id)))
        trigger_note_failure(job->trigger, status);
    else
        fputs(PRIMITIVES_CSV_HEADER, job->primitives.file);
}

static void take_answer(void *context, uint16_t spill, int64_t now_ns, const uint8_t *mtp, size_t length)
{
    struct job *job = context;
    struct mtp_header header;
    struct primitive primitives[MTP_PRIMITIVES_MAX];
    --*surplus_of(job, mtp, length);
    emitted_write_mtp(&job->mtps, &job->config->settings->network, llround(now_ns * job->config->speed), mtp,
                      length);
    mtp_decode(mtp, length, &header, primitives);
    struct burst_id id = job->first_burst;
    id.burst += job->trigger->steps->spills_begun(job->trigger) - 1;
    follow_burst(job, id);
    if (job->primitives.file)
        primitives_csv_write(job->primitives.file, spill, id, primitives, header.count);
}

static void print_summary(const struct job *job, const struct options *options)
{
    json_int_t recorded = job->feed.counts.answers, same = recorded;
    for (size_t i = 0; i < TALLIES; i++)
        same -= MAX(job->surplus[i], 0);
    if (options->json) {
        json_t *summary = summary_json(&job->summary);
        json_object_update_new(
            summary, json_pack("{sI sI}", "answers_recorded", recorded, "answers_reproduced", same));
        print_json_line(stdout, summary);
        return;
    }
    summary_print(stderr, &job->summary);
    if (recorded)
        fprintf(stderr, "Answers   %s of the %s recorded were made again, byte for byte\n", count_text(same),
                count_text(recorded));
}

static int check_any_used(const struct job *job, struct trigger *trigger)
{
    const struct capture_counts *capture = &job->feed.counts.capture;
    struct books books = trigger->steps->books(trigger);
    uint64_t refused = 0;
    for (enum packet_fate fate = PACKET_ARP; fate < PACKET_DUPLICATE; fate++)
        refused += books.packets[fate];
    if (refused == books.packets_in)
        return unusable_capture(job->feed.name, capture, books.packets, trigger->config.settings,
                                trigger->steps->level);
    if (capture->reassembled)
        fprintf(stderr, "warptrig: %s: datagrams put together from IP fragments: %ju\n", job->feed.name,
                (uintmax_t)capture->reassembled);
    return 0;
}

static int run_level0(struct job *job, const struct options *options, const struct trigger_config *config)
{
    job->config = config;
    job->first_burst = config->runs->next;
    job->primitives_file.pattern = options->output[0] ? options->output : "-";
    int status = options->output[0] || !(options->json || options->mtps[0])
                     ? open_primitives(job, job->first_burst)
                     : 0;
    if (status || (status = emitted_open(&job->mtps, options->mtps)))
        return output_close(&job->primitives, status);
    struct trigger *trigger;
    if (!(status = trigger_start(&trigger, &level0_steps, config))) {
        job->trigger = trigger;
        if (job->primitives.file)
            fputs(PRIMITIVES_CSV_HEADER, job->primitives.file);
        status = trigger_play(trigger, &job->feed.tape, &job->feed);
    }
    if (!status)
        status = check_any_used(job, trigger);
    status = emitted_flush(&job->mtps, trigger_stop(trigger, status, &job->summary));
    status = output_close(&job->mtps.output, output_close(&job->primitives, status));
    if (!status)
        print_summary(job, options);
    return status;
}

static int check_flags(const struct options *options)
{
    if (options->level == LEVEL_L1 ? options->rings[0] || options->mtps[0] : options->tracks[0])
        return FAIL(EUSAGE, "--rings and --mtps are for --level l0, and --tracks for --level l1");
    if (!strcmp(options->rings, "-") || output_is_stdout(options->mtps) ||
        (options->json && (output_is_stdout(options->output) || output_is_stdout(options->tracks))))
        return FAIL(EUSAGE, "standard output carries the %s: name a file",
                    options->json ? "summary" : "primitives");
    int status = command_check_csv_path(options->level == LEVEL_L1 ? options->tracks : options->output);
    if (status || (status = output_check_name(options->output, options->level == LEVEL_L1 ? ".mep" : ".csv")))
        return status;
    return command_check_csv_path(options->rings);
}

static int follow_settings(const void *context, const struct mep_reader *reader, struct settings *settings)
{
    (void)context;
    return stored_settings_follow(reader, settings);
}

static int run_level1(struct job *job, const struct invocation *invocation,
                      const struct trigger_config *config)
{
    const struct options *options = invocation->options;
    const char *path = invocation->operands.item[0];
    struct trigger *trigger;
    int status = trigger_start(&trigger, &level1_steps, config);
    if (!status)
        status = config->speed ? trigger_play(trigger, &job->feed.tape, &job->feed)
                               : level1_read_file((struct level1 *)trigger, path, follow_settings, NULL);
    if (!status && config->speed)
        status = check_any_used(job, trigger);
    if (!status)
        status = level1_check_any_event((struct level1 *)trigger, path);
    status = trigger_stop(trigger, status, &job->summary);
    if (job->summary.ran && options->json)
        print_json_line(stdout, summary_json(&job->summary));
    else if (job->summary.ran)
        summary_print(stderr, &job->summary);
    return status;
}

static int run(const struct invocation *invocation)
{
    static struct job job;
    static struct settings settings;
    static struct geometry geometry;
    const struct options *options = invocation->options;
    const char *path = invocation->operands.item[0];
    int status = check_flags(options);
    if (status)
        return status;
    settings = invocation->settings;
    if ((status = geometry_load(&geometry, settings.detector.geometry)))
        return status;
    settings.trigger.choke_file[0] = '\0'; /* it may be a live trigger's */
    settings.network.mtu = MTU_MAX;

    struct feed_config reading = {
        .paths = invocation->operands,
        .filter = given(options->filter),
        .settings = &settings,
        .reception = &job.reception,
        .buffer_bytes = BUFFER_BYTES,
        .take_answer = take_recorded_answer,
        .context = &job,
    };
    bool is_level1 = options->level == LEVEL_L1, is_capture = !is_level1 || !mep_is_file(path);
    if (!is_capture && invocation->operands.count > 1)
        return FAIL(EUSAGE, "name one file of MEPs; 'cat' joins several");
    if (!is_capture &&
        (reading.filter || command_typed_flag(invocation, (const char *const[]){"fix-checksums", NULL})))
        return FAIL(EUSAGE, "--filter and --fix-checksums are for captures");
    if (is_capture)
        job.reception = reception_of(reading.paths, &settings, is_level1);
    struct runs runs = {
        .pattern = {given(options->rings), is_level1 ? given(options->output) : NULL, given(options->tracks)},
        .next = recording_first_burst(path)};
    struct trigger_config config = {
        .runs = &runs,
        .settings = &settings,
        .geometry = &geometry,
        .speed = !is_capture                     ? 0
                 : options->speed                ? options->speed
                 : path_has_ending(path, ".hld") ? settings.input.trb3_window_ns / HLD_TRIGGER_NS
                                                 : recording_speed(path),
        .rings_path = given(options->rings),
        .take_answer = take_answer,
        .context = &job,
        .events_path = is_level1 ? given(options->output) : NULL,
        .tracks_path = given(options->tracks),
        .threads = usable_cores(),
    };
    if (!(status = runs_open(&runs)) && (!is_capture || !(status = feed_open(&job.feed, &reading))))
        status = is_level1 ? run_level1(&job, invocation, &config) : run_level0(&job, options, &config);
    if (!status && summary_shows_loss(&job.summary))
        status = EXIT_LOSS;
    summary_free(&job.summary);
    feed_close(&job.feed);
    runs_close(&runs);
    return status;
}

const struct command trigger_command = {
    .name = "trigger",
    .operands = "CAPTURE...",
    .summary =
        "Make the live trigger's decisions again, offline, from a capture.\n"
        "A recording of 'run --record' brings its own settings, and its answers are compared.\n"
        "With --level l1, CAPTURE may be a .mep too; one of accepted events also brings its settings.\n"
        "Exits with 3 if data was lost or left unjudged.",
    .example = "warptrig trigger spill.pcap -o primitives.csv",
    .options = flags,
    .options_bytes = sizeof(struct options),
    .setting_flags = (const char *const[]){"input", "geometry", "finder", "backend", "queues", "ip",
                                           "sources", "share", "mep_port", "fix_checksums", NULL},
    .operands_min = 1,
    .operands_max = OPERANDS_ANY,
    .chooses_burst = true,
    .run = run,
};
