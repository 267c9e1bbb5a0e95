#include "cli/changes.h"
#include "cli/commands.h"
#include "cli/control.h"
#include "cli/ready.h"
#include "cli/senders.h"
#include "common/base/interrupt.h"
#include "common/base/json.h"
#include "fpga-sim/settings/models.h"
#include "trigger/l0/level0.h"
#include "trigger/l1/level1.h"

#include <signal.h>
#include <systemd/sd-daemon.h>

struct options {
    struct value_list ports;
    char output[VALUE_TEXT_BYTES], record[VALUE_TEXT_BYTES], tracks[VALUE_TEXT_BYTES],
        state[VALUE_TEXT_BYTES], run[VALUE_TEXT_BYTES], burst[VALUE_TEXT_BYTES];
    enum level level;
    uint64_t spills, record_buffer_mb;
    double speed;
    enum packet_path path;
    bool cycles, json;
};

static const struct value_spec flags[] = {
    {"port", VALUE_LIST, offsetof(struct options, ports), "PORT", NULL, PORT_HELP "; repeats", 0, 0},
    {"level", VALUE_CHOICE, offsetof(struct options, level), LEVEL_NAMES, "l0", LEVEL_HELP, 0, 0},
    {"path", VALUE_CHOICE, offsetof(struct options, path), PATH_NAMES, "dpdk", PATH_HELP, 0, 0},
    {"output", VALUE_PATH, offsetof(struct options, output), "FILE", NULL,
     "l0: every event's rings, as CSV; l1: the accepted events, as a new .mep", 0, 0},
    {"tracks", VALUE_PATH, offsetof(struct options, tracks), "CSV", NULL, TRACKS_HELP, 0, 0},
    {"record", VALUE_PATH, offsetof(struct options, record), "FILE.pcap", NULL,
     "capture input and answers, and keep the settings in FILE.pcap.ini", 0, 0},
    {"record_buffer", VALUE_COUNT, offsetof(struct options, record_buffer_mb), "MB", "512",
     "input that may wait for the disk", 1, 65536},
    {"state", VALUE_PATH, offsetof(struct options, state), "DIR", NULL,
     "for the socket of 'ctl', and for the numbers and masks that outlast a restart", 0, 0},
    {"run", VALUE_TEXT, offsetof(struct options, run), "N", NULL,
     "the run's number (default: as before, or 0)", 0, 0},
    {"burst", VALUE_TEXT, offsetof(struct options, burst), "N", NULL,
     "the first burst's (default: the run's next, or 0)", 0, 0},
    {"spills", VALUE_COUNT, offsetof(struct options, spills), "N", NULL,
     "end after so many (default: at Ctrl-C)", 1, 1e15},
    {"speed", VALUE_NUMBER, offsetof(struct options, speed), "X", "1", SPEED_HELP, SPEED_MIN, 1},
    {"cycles", VALUE_SWITCH, offsetof(struct options, cycles), NULL, NULL, CYCLES_HELP, 0, 0},
    {"json", VALUE_SWITCH, offsetof(struct options, json), NULL, NULL,
     "print the summary as one object, and the spills' lines as messages", 0, 0},
    {0},
};

static atomic_bool books_wanted;

static void want_books(int signal_number)
{
    (void)signal_number;
    books_wanted = true;
}

/* For systemd's watchdog, which then also sees a poll loop that hangs. */
static void show_life(struct trigger *trigger)
{
    static int64_t next_ns;
    if (clock_ns() < next_ns || !trigger->crew || !rt_has_polled(trigger->crew))
        return;
    next_ns = clock_ns() + NS_PER_S / 2;
    sd_notifyf(false, "WATCHDOG=1\nSTATUS=%s", control_state(trigger).text);
}

static void supervise(struct trigger *trigger, const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    bool told_of_drops = false, is_ready = false;
    while (!interrupt_came() && (!options->spills || trigger->spills < options->spills) &&
           trigger_supervise(trigger)) {
        if (!is_ready && (is_ready = !link_states_first_down(&trigger->links))) {
            say_ready(trigger);
            sd_notify(false, "READY=1");
        }
        if (atomic_exchange(&books_wanted, false)) {
            struct books books = trigger->steps->books(trigger);
            json_t *line = books_json(&books, trigger->sources);
            json_object_update_new(line, runs_json(trigger->runs));
            print_json_line(trigger->config.spill_lines, line);
        }
        if (!told_of_drops && (told_of_drops = lines_dropped().of_stdout))
            fputs("warptrig: standard output is closed or blocked, so lines are being dropped\n", stderr);
        show_life(trigger);
        control_serve(trigger);
    }
    sd_notify(false, "STOPPING=1");
}

/* A summary that standard output does not take goes to standard error. */
static void print_summary(struct trigger_summary *summary, bool json)
{
    struct dropped_lines *dropped = &summary->dropped_lines;
    *dropped = lines_settle();
    summary->lost_spill_lines = json ? dropped->of_stderr : dropped->of_stdout;
    if (json) {
        print_json_line(stdout, summary_json(summary));
        if (!(dropped->of_stdout = lines_settle().of_stdout))
            return;
        summary->lost_spill_lines = true;
    }
    summary_print(stderr, summary);
}

static int number_run(struct runs *runs, const struct options *options)
{
    struct burst_choice wanted = {.has_run = options->run[0], .has_burst = options->burst[0]};
    if ((wanted.has_run && command_parse_number(&wanted.id.run, "--run", options->run)) ||
        (wanted.has_burst && command_parse_number(&wanted.id.burst, "--burst", options->burst)))
        return -EUSAGE;
    return runs_resume(runs, wanted);
}

static int run_level(const struct invocation *invocation, struct runs *runs)
{
    static struct trigger_summary summary;
    const struct options *options = invocation->options;
    const struct settings *settings = &invocation->settings;
    bool is_level0 = options->level == LEVEL_L0, with_card = options->path == PATH_SMART_NIC;
    struct trigger_config config = {
        .runs = runs,
        .ports = options->ports,
        .speed = options->speed,
        .cores_for_others = cores_for_senders(settings, options->level, options->path),
        .spill_lines = options->json ? stderr : stdout,
        .card = with_card ? models_of(settings)->card.card : NULL,
        .counts_cycles = options->cycles,
        .record_path = given(options->record),
        .record_buffer_bytes = options->record_buffer_mb << 20,
        .tracks_path = given(options->tracks),
    };
    *(is_level0 ? &config.rings_path : &config.events_path) = given(options->output);
    int status = changes_open(invocation, &config);
    if (status || (status = number_run(runs, options)) || (status = control_open(runs->folder)))
        return status;

    struct trigger *trigger;
    if (!(status = trigger_start(&trigger, is_level0 ? &level0_steps : &level1_steps, &config)))
        supervise(trigger, invocation);
    status = trigger_stop(trigger, status, &summary);
    control_close(status);
    if (summary.ran)
        print_summary(&summary, options->json);
    summary_free(&summary);
    return !status && summary_shows_loss(&summary) ? EXIT_LOSS : status;
}

/* A settings file may serve both levels, but a flag was meant for this run. */
static int check_setting_flags(const struct invocation *invocation, enum level level)
{
    static const char *const of_l0[] = {"mode", "workers", "l0tp-ip", "l0tp-mac", "card", NULL};
    static const char *const of_l1[] = {"sources", "share", "mep-port", NULL};
    const char *flag = command_typed_flag(invocation, level == LEVEL_L1 ? of_l0 : of_l1);
    return flag ? FAIL(EUSAGE, "--%s is for --level %s", flag, level == LEVEL_L1 ? "l0" : "l1") : 0;
}

static int check_flags(const struct options *options)
{
    bool with_card = options->path == PATH_SMART_NIC;
    if (options->level == LEVEL_L1 && (with_card || options->record[0] || options->cycles))
        return FAIL(EUSAGE, "--path, --record and --cycles are for --level l0");
    if (options->level == LEVEL_L0 && options->tracks[0])
        return FAIL(EUSAGE, "--tracks is for --level l1");
    if (with_card && (options->ports.count || options->record[0]))
        return FAIL(
            EUSAGE,
            "with the card this process sees no packets: give --port to 'sim nic', and leave out --record");
    if (!with_card && !options->ports.count)
        return FAIL(EUSAGE, "name a port, such as --port memif:boards");
    if (output_is_stdout(options->output) || output_is_stdout(options->record) ||
        output_is_stdout(options->tracks))
        return FAIL(EUSAGE, "standard output carries the spills' lines: name a file");
    int status = command_check_csv_path(options->level == LEVEL_L1 ? options->tracks : options->output);
    return status ? status : output_check_name(options->output, options->level == LEVEL_L1 ? ".mep" : ".csv");
}

static int run(const struct invocation *invocation)
{
    static struct runs runs;
    static atomic_bool has_told_of_rights; /* the poll loops may be started many times */
    const struct options *options = invocation->options;
    runs = (struct runs){given(options->state),
                         .pattern = {given(options->output), given(options->record), given(options->tracks)}};
    int status = check_flags(options);
    if (status || (status = check_setting_flags(invocation, options->level)) || (status = lines_divert()) ||
        (status = runs_open(&runs)))
        return status;
    interrupt_defer();
    rt_share_notice(&has_told_of_rights);
    signal(SIGUSR1, want_books);
    return run_level(invocation, &runs);
}

const struct command run_command = {
    .name = "run",
    .summary = "Run the trigger: board packets in, one packet of primitives a frame out.\n"
               "With --level l1: MEPs in, and the events that L2 accepts to a file.\n"
               "In a file's name, %r is the run and %b the burst, which then gets a file of its own.\n"
               "Each spill ends with a line of JSON. SIGUSR1 prints the counters, SIGHUP is 'ctl reload',\n"
               "and Ctrl-C drains and ends. Exits with 3 if anything was lost or left unjudged.",
    .example = "warptrig run --port memif:boards -o rings.csv",
    .options = flags,
    .options_bytes = sizeof(struct options),
    .setting_flags = (const char *const[]){TRIGGER_SETTING_FLAGS, "queues", "ip", "l0tp_ip", "l0tp_mac",
                                           "card", "sources", "share", "mep_port", NULL},
    .run = run,
};
