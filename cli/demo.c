#include "bench/chain/account.h"
#include "bench/chain/pace.h"
#include "bench/trial.h"
#include "cli/commands.h"
#include "common/base/json.h"
#include "formats/csv/geometry_csv.h"
#include "fpga-sim/card/serve.h"
#include "fpga-sim/settings/models.h"
#include "gpu-pipe/backend/device.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* How long a spill takes below speed 1, unless --events says otherwise. */
static const double stretched_spill_s = 2;

/* How long a whole run takes with the monitor, unless --spills says otherwise. */
static const double watched_run_s = 600;

struct options {
    struct traffic_options traffic;
    char output[VALUE_TEXT_BYTES], port[VALUE_TEXT_BYTES], sender_port[VALUE_TEXT_BYTES],
        sender_cores[VALUE_TEXT_BYTES], card_cores[VALUE_TEXT_BYTES];
    enum packet_path path;
    double speed, pause_s;
    uint64_t spills;
    int queues; /* 0 for auto; else log2 of their number, plus one */
    bool same_spills, stages, cycles, idle, json;
};

#define AT(field) offsetof(struct options, field)

static const struct value_spec flags[] = {
    TRAFFIC_FLAGS("in a spill (default: 5 s of them at full speed, or what takes 2 s)"),
    {"speed", VALUE_NUMBER, AT(speed), "X", NULL, SPEED_HELP " (default: 1 on a GPU, else to fit)", SPEED_MIN,
     1},
    {"spills", VALUE_COUNT, AT(spills), "N", NULL,
     "how many spills (default: 1, or ten minutes of them with --monitor)", 1, REPLAY_SPILLS_MAX},
    {"pause", VALUE_NUMBER, AT(pause_s), "S", "0.1", "between spills", 0, 3600},
    {"same_spills", VALUE_SWITCH, AT(same_spills), NULL, NULL,
     "repeat the first spill, as making a new one may prolong the pause", 0, 0},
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

/* Settles the back end, the queues, the speed and the size of a spill. */
static int fit_to_machine(struct options *options, struct settings *settings, const struct geometry *geometry)
{
    struct gpu_device device;
    int status = gpu_choose_backend(&settings->finder.backend, &device, atoi(settings->trigger.gpus));
    if (options->queues)
        settings->network.queues_log2 = options->queues - 1;
    else if (settings->finder.backend == BACKEND_CUDA && options->path == PATH_DPDK && !options->port[0])
        pace_add_queues(settings, options->traffic.rate_hz * (options->speed ? options->speed : 1));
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
                         settings.monitor.monitor || settings.input.input != INPUT_BOARDS))
        return FAIL(EUSAGE, "--idle has no rings, stages, cycles, card, monitor or raw hits");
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
        .repeats_spill = options.same_spills,
        .with_stages = options.stages,
        .counts_cycles = options.cycles,
        .idle = options.idle,
    };
    status = chain_run(&config, &result);
    if (result.replay.spills && !trial_hand_back(&result)) {
        if (options.json)
            print_json_line(stdout, account_json(&result));
        else
            account_print(stdout, &config, &result);
    }
    bool has_loss =
        result.trigger.ran ? !account_of(&result).nothing_lost : replay_shows_loss(&result.replay);
    summary_free(&result.trigger);
    return !status && has_loss ? EXIT_LOSS : status;
}

const struct command demo_command = {
    .name = "demo",
    .summary = "Run the whole chain on this host: boards, DPDK, ring finder, primitives.\n"
               "Exits with 3 if events were lost, unjudged or late, or the rate was not held.",
    .example = "warptrig demo --rate 10MHz --stages",
    .options = flags,
    .options_bytes = sizeof(struct options),
    .setting_flags = (const char *const[]){TRAFFIC_SETTING_FLAGS, TRIGGER_SETTING_FLAGS, NULL},
    .settle = traffic_settle,
    .run = run,
};
