#include "cli/commands.h"
#include "common/base/json.h"
#include "fpga-sim/boards/unmet.h"
#include "fpga-sim/settings/models.h"
#include "fpga-sim/traffic/emitter.h"

#include <unistd.h>

struct options {
    struct traffic_options traffic;
    char output[VALUE_TEXT_BYTES], truth[VALUE_TEXT_BYTES];
    bool json;
};

static const struct value_spec flags[] = {
    {"output", VALUE_PATH, offsetof(struct options, output), "FILE.pcap", NULL,
     "the capture to write; - for standard output", 0, 0},
    {"truth", VALUE_PATH, offsetof(struct options, truth), "CSV", NULL,
     "the true rings, and any decays and tracks, by event as 'rings' numbers them", 0, 0},
    TRAFFIC_FLAGS(TRAFFIC_FILE_EVENTS_HELP),
    {"json", VALUE_SWITCH, offsetof(struct options, json), NULL, NULL, "print the counts as one JSON object",
     0, 0},
    {0},
};

struct writing {
    struct emitter emitter; /* first, as it is the sinks' context */
    struct output truth;
    uint64_t truth_events; /* those that have a row */
};

/* An event without a ring has one empty row, which is known only once the next event opens. */
static void finish_truth_before(struct writing *writing, uint64_t event)
{
    if (writing->truth_events < event)
        fprintf(writing->truth.file, "%ju,,,,\n", (uintmax_t)writing->truth_events++);
}

static void write_ring(FILE *file, uint64_t event, const struct ring *ring)
{
    if (ring->radius_mm)
        fprintf(file, "%ju,%.2f,%.2f,%.2f,%u", (uintmax_t)event, ring->x_mm, ring->y_mm, ring->radius_mm,
                ring->hits);
    else
        fprintf(file, "%ju,,,,", (uintmax_t)event);
}

static void write_truth(void *context, uint64_t event, const struct rich_truth *truth)
{
    struct writing *writing = context;
    finish_truth_before(writing, event);
    const struct ring *ring = truth->crowd ? truth->crowd->ring : truth->ring;
    for (const struct ring *end = ring + (truth->crowd ? truth->crowd->count : truth->count); ring < end;
         ring++) {
        write_ring(writing->truth.file, event, ring);
        fputc('\n', writing->truth.file);
        writing->truth_events = event + 1;
    }
}

#define DECAY_COLUMNS \
    "decay,in_acceptance,vertex_z_m,track,particle,charge,momentum_gev,slope_x_mrad,slope_y_mrad,decay_z_m"

/* A row a track, so no event lacks one. */
static void write_decay(void *context, uint64_t event, const struct rich_truth *truth)
{
    struct writing *writing = context;
    FILE *file = writing->truth.file;
    const struct decay *decay = &truth->decay;
    for (unsigned i = 0; i < decay->track_count; i++) {
        const struct decay_track *track = &decay->track[i];
        write_ring(file, event, &truth->ring[i]);
        fprintf(file, ",%s,%d,%.3f,%u,%s,%d,%.4f,%.4f,%.4f,", value_choice_name(DECAY_NAMES, decay->channel),
                decay->in_acceptance, decay->z_mm / 1000, i, value_choice_name(TRACK_KIND_NAMES, track->kind),
                track->charge, track->momentum_gev, 1000 * track->slopes.x, 1000 * track->slopes.y);
        if (track->kinks.count)
            fprintf(file, "%.3f", track->kinks.kink[0].z_mm / 1000);
        fputc('\n', file);
    }
    writing->truth_events = event + 1;
}

static int write_files(struct writing *writing, const struct options *options)
{
    struct emitter *emitter = &writing->emitter;
    int status = emitter_open(emitter, options->output, "");
    if (status || (options->truth[0] && (status = output_open(&writing->truth, options->truth))))
        return status;
    if (writing->truth.file) {
        bool has_kaons = beam_has_kaons(&models_of(emitter->settings)->kaons);
        fprintf(writing->truth.file, "event,x_mm,y_mm,radius_mm,hits%s\n",
                has_kaons ? "," DECAY_COLUMNS : "");
        emitter->rings = has_kaons ? write_decay : write_truth;
    }
    status = emitter_spill(emitter, &options->traffic, traffic_file_events(&options->traffic), 0);
    if (!status && writing->truth.file)
        finish_truth_before(writing, emitter->tally.sent - emitter->tally.empty - emitter->tally.merged);
    return emitter_flush(emitter, status);
}

static int run(const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    bool to_stdout = output_is_stdout(options->output);
    if (!options->output[0] || (to_stdout && isatty(STDOUT_FILENO)))
        return FAIL(EUSAGE, "name the capture with -o FILE.pcap");
    if (options->truth[0] && options->traffic.from[0])
        return FAIL(EUSAGE, "--truth is known for simulated events only, not with --from");
    if (to_stdout + output_is_stdout(options->truth) + options->json > 1)
        return FAIL(EUSAGE, "only one of -o, --truth and --json can go to standard output");

    struct writing writing = {.emitter.settings = &invocation->settings};
    int status = output_close(&writing.truth, write_files(&writing, options));
    if ((status = emitter_close(&writing.emitter, status)))
        return status;
    unmet_tell(models_of(&invocation->settings),
               &(struct model_run){&writing.emitter.extras.links, writing.emitter.extras.frames,
                                   options->traffic.from[0], false});
    if (options->json)
        print_json_line(stdout, emitter_json(&writing.emitter));
    else
        emitter_print(stderr, &writing.emitter);
    return 0;
}

const struct command gen_command = {
    .name = "gen",
    .summary = "Write a capture of readout-board traffic, simulated or from given events.",
    .example = "warptrig gen -o spill.pcap --events 100000 --truth truth.csv",
    .options = flags,
    .options_bytes = sizeof(struct options),
    .setting_flags = (const char *const[]){TRAFFIC_SETTING_FLAGS, "input", "geometry", "mtu", "queues", NULL},
    .settle = traffic_settle,
    .run = run,
};
