#include "cli/sim_boards.h"

#include "cli/commands.h"
#include "common/base/interrupt.h"
#include "common/base/json.h"
#include "formats/mep/mep.h"
#include "fpga-sim/boards/unmet.h"
#include "fpga-sim/traffic/emitter.h"
#include "pcap-replay/summary.h"

#include <string.h>

#define AT(field) offsetof(struct boards_options, field)

static const struct value_spec flags[] = {
    {"port", VALUE_TEXT, AT(port), "PORT", NULL, "send live: " PORT_HELP, 0, 0},
    {"output", VALUE_PATH, AT(output), "FILE", NULL, "or write a capture; MEPs also go to a FILE.mep", 0, 0},
    {"primitives", VALUE_PATH, AT(primitives), "FILE.pcap", NULL,
     "write the classic, muon-veto and calorimeter MTPs of the same events", 0, 0},
    {"triggers", VALUE_PATH, AT(triggers), "INPUT", NULL,
     "send MEPs instead, for the triggers that 'sim l0tp' wrote; - is standard input", 0, 0},
    {"trigger_rate", VALUE_RATE, AT(trigger_rate_hz), "RATE", NULL, "or for so many of the events a second",
     1, 20e6},
    {"as_live", VALUE_SWITCH, AT(as_live), NULL, NULL,
     "the triggers came from a --port, where long spills loop", 0, 0},
    {"mep_events", VALUE_COUNT, AT(mep_events), "N", "8", "in a MEP, if they fit the MTU", 1,
     MEP_FRAGMENTS_MAX},
    TRAFFIC_FLAGS(TRAFFIC_FILE_EVENTS_HELP),
    {"spills", VALUE_COUNT, AT(spills), "N", "1", "how many spills", 1, REPLAY_SPILLS_MAX},
    {"pause", VALUE_NUMBER, AT(pause_s), "S", "0.1", "between spills", 0.001, 3600},
    {"speed", VALUE_NUMBER, AT(speed), "X", "1", "live: " SPEED_HELP, SPEED_MIN, 1},
    {"one_way", VALUE_SWITCH, AT(one_way), NULL, NULL, "live: await no answers, as they go to the L0TP", 0,
     0},
    {"json", VALUE_SWITCH, AT(json), NULL, NULL, "print the counts as one JSON object", 0, 0},
    {0},
};

static int check_flags(const struct boards_options *options)
{
    if (!options->port[0] && !options->output[0] && !options->primitives[0])
        return FAIL(EUSAGE, "name a --port, or a capture with -o or --primitives");
    if (options->port[0] && options->output[0])
        return FAIL(EUSAGE, "give --port or -o, not both");
    if (!options->port[0] && (options->one_way || options->speed != 1))
        return FAIL(EUSAGE, "--one-way and --speed are for a --port; a capture is in detector time");
    if (options->as_live && !options->triggers[0])
        return FAIL(EUSAGE, "--as-live is for --triggers");
    if (output_is_stdout(options->output) || output_is_stdout(options->primitives))
        return FAIL(EUSAGE, "standard output carries the counts: name a file");
    bool may_be_meps = options->triggers[0] || options->trigger_rate_hz;
    const char *extension = strrchr(options->output, '.');
    bool is_mep_file = may_be_meps && extension && !strcasecmp(extension, ".mep");
    return is_mep_file ? 0 : output_check_name(options->output, ".pcap");
}

static void tell_unmet(const struct emitter *emitter, const struct boards_options *options, bool goes_on)
{
    unmet_tell(models_of(emitter->settings),
               &(struct model_run){&emitter->extras.links, emitter->extras.frames, options->traffic.from[0],
                                   goes_on});
}

static int write_spills(struct emitter *emitter, const struct boards_options *options)
{
    int status = emitter_open(emitter, options->output, options->primitives);
    for (uint64_t spill = 0; spill < options->spills && !status; spill++)
        status = emitter_spill(emitter, &options->traffic, traffic_file_events(&options->traffic),
                               options->pause_s);
    if ((status = emitter_close(emitter, status)))
        return status;
    tell_unmet(emitter, options, false);
    if (options->json)
        print_json_line(stdout, emitter_json(emitter));
    else
        emitter_print(stdout, emitter);
    return 0;
}

struct sending_job {
    const struct invocation *invocation;
    struct tape tape;
    uint64_t laps;       /* of a spill */
    bool renews;         /* else the first spill is repeated */
    struct emitter lap;  /* counts what is on the tape */
    struct emitter sent; /* only counts */
    uint64_t packets_before_spill;
    struct replay_result result;
};

static int make_lap(void *context)
{
    struct sending_job *job = context;
    const struct traffic_options *traffic =
        &((const struct boards_options *)job->invocation->options)->traffic;
    return emitter_spill(&job->lap, traffic, howmany(traffic_file_events(traffic), job->laps), 0);
}

static int make_next_lap(void *context)
{
    struct sending_job *job = context;
    job->lap = (struct emitter){job->lap.settings, &job->tape, .extras.number = job->lap.extras.number};
    return make_lap(job);
}

/* A lap that Ctrl-C cut short is left out. */
static void count_spill(void *context, const struct replay_result *so_far)
{
    struct sending_job *job = context;
    uint64_t packets = so_far->sent.packets - job->packets_before_spill;
    emitter_add_counts(&job->sent, &job->lap, MIN(job->laps, packets / job->lap.packets));
    job->sent.extras.frames = job->lap.extras.frames;
    job->packets_before_spill = so_far->sent.packets;
}

static int send_tape(struct sending_job *job)
{
    const struct boards_options *options = job->invocation->options;
    if (!job->tape.frames)
        return FAIL(ENODATA, "the faults leave no packet to send");
    tape_end_lap(&job->tape);
    struct replay_config config = {
        .tape = &job->tape,
        .speed = options->speed,
        .late_ns = LATE_NS / options->speed,
        .laps = job->laps,
        .spills = options->spills,
        .pause_s = options->pause_s,
        .one_way = options->one_way,
        .interrupted = interrupt_came,
        .spill_ended = count_spill,
        .make_spill = job->renews ? make_next_lap : NULL,
        .context = job,
    };
    struct replay *replay;
    int status = replay_open(&replay, options->port, &job->invocation->settings, &config);
    if (status)
        return status;
    interrupt_defer();
    status = replay_run(replay, &job->result);
    replay_close(replay, NULL);
    return status;
}

static void print_sent(const struct sending_job *job, const struct boards_options *options)
{
    if (job->renews)
        unmet_tell_draws(
            models_of(job->lap.settings),
            &(struct model_run){.links = &job->sent.extras.links, .spill_frames = job->sent.extras.frames});
    if (options->json) {
        json_t *object = replay_json(&job->result);
        json_object_update_new(object, emitter_json(&job->sent));
        print_json_line(stdout, object);
        return;
    }
    emitter_print(stdout, &job->sent);
    replay_print_sending(stdout, &job->result, &(struct feed_counts){0});
    if (!options->one_way)
        replay_print_answers(stdout, &job->result);
}

static int send_spills(const struct invocation *invocation)
{
    static struct sending_job job;
    const struct boards_options *options = invocation->options;
    job.invocation = invocation;
    job.laps = boards_live_laps(&options->traffic);
    job.renews = options->spills > 1 && traffic_can_go_on(&options->traffic);
    if (options->primitives[0] && job.laps * options->spills > 1)
        return FAIL(EUSAGE, "with --port, --primitives covers one spill of up to %ju events",
                    (uintmax_t)boards_lap_events_max(&options->traffic));

    tape_take_input(&job.tape, &invocation->settings);
    job.lap = (struct emitter){.settings = &invocation->settings, .tape = &job.tape};
    int status = emitter_open(&job.lap, "", options->primitives);
    if (!(status = emitter_close(&job.lap, status ? status : make_lap(&job))))
        tell_unmet(&job.lap, options, job.renews);
    if (!status && !(status = send_tape(&job)))
        print_sent(&job, options);
    tape_free(&job.tape);
    return !status && !options->one_way && replay_shows_loss(&job.result) ? EXIT_LOSS : status;
}

static int run(const struct invocation *invocation)
{
    const struct boards_options *options = invocation->options;
    struct emitter emitter = {.settings = &invocation->settings};
    int status = check_flags(options);
    return status                                             ? status
           : options->triggers[0] || options->trigger_rate_hz ? boards_send_meps(invocation)
           : options->port[0]                                 ? send_spills(invocation)
                                                              : write_spills(&emitter, options);
}

const struct command sim_boards_command = {
    .name = "sim boards",
    .summary =
        "Model the readout boards, live or into a capture.\n"
        "They send the RICH's L0 stream or, given triggers, the MEPs of the RICH, the straws and the L0TP.\n"
        "The settings' [boards] and [faults] give them offsets, bad channels and failing links.\n"
        "Live, it exits with 3 if any answer is missing, late, unjudged or unexpected.",
    .example = "warptrig sim boards --port memif:boards --events 1M --set loss_share=0.001",
    .options = flags,
    .options_bytes = sizeof(struct boards_options),
    .setting_flags = (const char *const[]){TRAFFIC_SETTING_FLAGS, "input", "geometry", "mtu", "queues",
                                           "cores", "priority", "eal", NULL},
    .settle = traffic_settle,
    .run = run,
};
