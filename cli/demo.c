#include "bench/chain/chain.h"
#include "bench/chain/pace.h"
#include "bench/chain/stages.h"
#include "cli/commands.h"
#include "common/base/json.h"
#include "common/base/text.h"
#include "formats/csv/geometry_csv.h"
#include "fpga-sim/card/report.h"
#include "fpga-sim/card/serve.h"
#include "fpga-sim/settings/models.h"
#include "gpu-pipe/backend/device.h"
#include "pcap-replay/summary.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* How long a stretched spill takes unless --events says otherwise. */
static const double stretched_spill_s = 2;

/* And with the monitor, a whole run unless --spills says otherwise. */
static const double watched_run_s = 600;

struct options {
    struct traffic_options traffic;
    char output[VALUE_TEXT_BYTES], port[VALUE_TEXT_BYTES], sender_port[VALUE_TEXT_BYTES],
        sender_cores[VALUE_TEXT_BYTES], card_cores[VALUE_TEXT_BYTES];
    enum path path;
    double speed, pause_s;
    uint64_t spills;
    int queues; /* 0 to fit; else its logarithm plus one */
    bool stages, cycles, idle, json;
};

#define AT(field) offsetof(struct options, field)

static const struct value_spec flags[] = {
    TRAFFIC_FLAGS("in a spill (default: 5 s of them at full speed, or what takes 2 s)"),
    {"speed", VALUE_NUMBER, AT(speed), "X", NULL, SPEED_HELP " (default: 1 on a GPU, else to fit)", SPEED_MIN,
     1},
    {"spills", VALUE_COUNT, AT(spills), "N", NULL,
     "how many spills (default: 1, or ten minutes of them with --monitor)", 1, REPLAY_SPILLS_MAX},
    {"pause", VALUE_NUMBER, AT(pause_s), "S", "0.1", "between spills", 0, 3600},
    {"queues", VALUE_CHOICE, AT(queues), "auto|1|2|4|8", "auto", "receive queues; auto fits the rate", 0, 0},
    {"path", VALUE_CHOICE, AT(path), PATH_NAMES, "dpdk", PATH_HELP, 0, 0},
    {"output", VALUE_PATH, AT(output), "CSV", NULL, "write every event's rings", 0, 0},
    {"stages", VALUE_SWITCH, AT(stages), NULL, NULL, "show the latency stage by stage", 0, 0},
    {"cycles", VALUE_SWITCH, AT(cycles), NULL, NULL, CYCLES_HELP, 0, 0},
    {"idle", VALUE_SWITCH, AT(idle), NULL, NULL, "answer at once with no work, which shows the host's share",
     0, 0},
    {"port", VALUE_TEXT, AT(port), "PORT", NULL, "the trigger's, as for 'run' (default: a private memif)", 0,
     0},
    {"sender_port", VALUE_TEXT, AT(sender_port), "PORT", NULL, "the other end of that link", 0, 0},
    {"sender_cores", VALUE_TEXT, AT(sender_cores), "LIST", NULL, "as --cores, for the sender", 0, 0},
    {"card_cores", VALUE_TEXT, AT(card_cores), "LIST", NULL, "and for the card", 0, 0},
    {"json", VALUE_SWITCH, AT(json), NULL, NULL, "print the summary as one JSON object", 0, 0},
    {0},
};

/* sent = processed + empty + merged + unjudged + overflowed + lost */
struct account {
    uint64_t processed, unjudged, overflowed;
    int64_t lost;
    double rate_hz;
    bool nothing_lost;
};

/* Processed and unjudged events are those whose primitives reached the sender, or that the menu rejected. */
static struct account account_of(const struct chain_config *config, const struct chain_result *result)
{
    const struct replay_result *replay = &result->replay;
    const struct spill_tally *truth = &result->truth;
    struct account account = {.processed = result->trigger.books.events_rejected,
                              .unjudged = replay->primitives_unjudged,
                              .overflowed = result->trigger.books.events_overflowed};
    for (int rings = 0; rings < PRIMITIVE_RING_CLASSES; rings++)
        account.processed += replay->primitives_by_rings[rings];
    account.lost = truth->sent - truth->empty - truth->merged - account.processed - account.unjudged -
                   account.overflowed;
    account.rate_hz =
        truth->sent / (replay->frames_sent * FRAME_NS / NS_PER_S) * config->speed * replay_pace(replay);
    struct books books = result->trigger.books;
    books.frames_overflowed = books.events_overflowed = 0; /* the format's limit, which is counted apart */
    account.nothing_lost = !account.lost && !account.unjudged && !replay->frames_late &&
                           !replay->answers_unexpected && replay->frames_answered == replay->frames_sent &&
                           !books_show_loss(&books) &&
                           account.rate_hz >= 0.999 * config->traffic->rate_hz * config->speed;
    return account;
}

static void print_json(const struct chain_config *config, const struct chain_result *result)
{
    json_t *object = replay_json(&result->replay);
    struct account account = account_of(config, result);
    json_object_update_new(object, json_pack("{sf sf sI}", "speed", config->speed, "rate_hz", account.rate_hz,
                                             "events_sent", (json_int_t)result->truth.sent));
    if (result->trigger.ran) {
        json_object_update_missing_new(object, summary_json(&result->trigger));
        json_object_update_new(
            object,
            json_pack("{sI sI sI sI sI sI sb}", "events_processed", (json_int_t)account.processed,
                      "events_empty", (json_int_t)result->truth.empty, "events_merged",
                      (json_int_t)result->truth.merged, "events_unjudged", (json_int_t)account.unjudged,
                      "events_overflowed", (json_int_t)account.overflowed, "events_lost",
                      (json_int_t)account.lost, "nothing_lost", account.nothing_lost));
    }
    if (result->card)
        json_object_set(object, "card_model", result->card);
    if (result->stages)
        json_object_set(object, "stages_us", result->stages);
    print_json_line(stdout, object);
}

static void print_summary(const struct chain_config *config, const struct chain_result *result)
{
    const struct spill_tally *truth = &result->truth;
    struct account account = account_of(config, result);
    printf("Chain     boards model -> DPDK %s -> %s -> primitives%s\n", config->port ? config->port : "memif",
           config->idle                     ? "idle responder"
           : config->path == PATH_SMART_NIC ? "card model -> trigger"
                                            : "trigger",
           config->port && port_name_is_pci(config->port) ? "" : " (a virtual port: no wire, no NIC)");
    if (result->trigger.ran)
        summary_print_setup(stdout, &result->trigger);
    printf("Beam      %g MHz at speed %g: %s events a second achieved\n", config->traffic->rate_hz / 1e6,
           config->speed, count_text(llround(account.rate_hz)));
    if (result->trigger.ran)
        printf("Events    %s sent = %s processed + %s empty + %s merged + %s unjudged + %s%s lost\n",
               count_text(truth->sent), count_text(account.processed), count_text(truth->empty),
               count_text(truth->merged), count_text(account.unjudged + account.overflowed),
               account.lost < 0 ? "-" : "", count_text(llabs(account.lost)));
    replay_print_answers(stdout, &result->replay);
    if (result->stages)
        stages_print(stdout, result->stages);
    if (result->card && config->with_stages)
        nic_report_print(stdout, result->card);
    if (!result->trigger.ran)
        return;
    printf("Result    %s\n", account.nothing_lost
                                 ? "nothing lost"
                                 : "EVENTS WERE LOST, UNJUDGED OR LATE, OR THE RATE WAS NOT HELD");
    books_print_causes(stdout, &result->trigger.books, NULL);
}

/* Settles the back end, the queues, the speed and the size of a spill. */
static int fit_to_machine(struct options *options, struct settings *settings, const struct geometry *geometry)
{
    struct gpu_device device;
    int status = gpu_choose_backend(&settings->finder.backend, &device, atoi(settings->trigger.gpus));
    if (options->queues)
        settings->network.queues_log2 = options->queues - 1;
    else if (settings->finder.backend == BACKEND_CUDA && options->path == PATH_DPDK && !options->port[0])
        pace_add_queues(&settings->network, options->traffic.rate_hz * (options->speed ? options->speed : 1));
    if (!status && !options->speed && settings->finder.backend == BACKEND_CPU) {
        status = pace_pick(&options->speed, options->traffic.rate_hz, settings, geometry,
                           options->path == PATH_SMART_NIC ? NIC_TASKS - 1 : 0);
        if (!status)
            fprintf(
                stderr,
                "warptrig: on the CPU back end, so at speed %g: frames and deadlines last %g times as long\n",
                options->speed, 1 / options->speed);
    }
    options->speed = options->speed ? options->speed : 1;
    double spill_s = options->speed == 1 ? settings->trigger.spill_s : stretched_spill_s * options->speed;
    if (!options->traffic.events)
        options->traffic.events = MAX(llround(spill_s * options->traffic.rate_hz), 1);
    return status;
}

static unsigned spills_wanted(const struct options *options, const struct settings *settings)
{
    if (options->spills || !settings->monitor.monitor)
        return MAX(options->spills, 1);
    double cycle_s = options->traffic.events / options->traffic.rate_hz / options->speed + options->pause_s;
    unsigned spills = fmin(ceil(watched_run_s / cycle_s), REPLAY_SPILLS_MAX);
    fprintf(stderr, "warptrig: %u spills will take %.0f s; Ctrl-C ends the demo sooner\n", spills,
            spills * cycle_s);
    return spills;
}

static int run(const struct invocation *invocation)
{
    static struct options options;
    static struct settings settings;
    static struct geometry geometry;
    static struct chain_result result;
    options = *(const struct options *)invocation->options;
    settings = invocation->settings;
    if (!options.port[0] != !options.sender_port[0])
        return FAIL(EUSAGE, "--port and --sender-port go together");
    if (options.idle && (options.output[0] || options.stages || options.cycles || options.path != PATH_DPDK ||
                         settings.monitor.monitor))
        return FAIL(EUSAGE, "--idle has no rings, stages, cycles, card or monitor");
    if (options.path == PATH_SMART_NIC)
        snprintf(models_of(&settings)->card.card, sizeof(models_of(&settings)->card.card), "demo-%d",
                 getpid());
    if (!strcmp(options.output, "-"))
        return FAIL(EUSAGE, "standard output carries the summary: give -o a file");
    int status = geometry_load(&geometry, settings.detector.geometry);
    if (status || (status = fit_to_machine(&options, &settings, &geometry)))
        return status;

    struct chain_config config = {
        .settings = &settings,
        .geometry = &geometry,
        .traffic = &options.traffic,
        .port = given(options.port),
        .sender_port = options.port[0] ? options.sender_port : NULL,
        .sender_cores = options.sender_cores,
        .card_cores = options.card_cores,
        .rings_path = given(options.output),
        .speed = options.speed,
        .pause_s = options.pause_s,
        .spills = spills_wanted(&options, &settings),
        .path = options.path,
        .with_stages = options.stages,
        .counts_cycles = options.cycles,
        .idle = options.idle,
    };
    status = chain_run(&config, &result);
    if (result.replay.spills)
        (options.json ? print_json : print_summary)(&config, &result);
    summary_free(&result.trigger);
    json_decref(result.card);
    json_decref(result.stages);
    return status;
}

const struct command demo_command = {
    .name = "demo",
    .summary = "Run the whole chain on this host: boards, DPDK, ring finder, primitives.",
    .example = "warptrig demo --rate 10MHz --stages",
    .options = flags,
    .options_bytes = sizeof(struct options),
    .setting_flags = (const char *const[]){TRAFFIC_SETTING_FLAGS, TRIGGER_SETTING_FLAGS, NULL},
    .run = run,
};
