#include "cli/commands.h"
#include "common/base/interrupt.h"
#include "common/base/json.h"
#include "common/base/output.h"
#include "formats/mep/l0tp_csv.h"
#include "fpga-sim/boards/unmet.h"
#include "fpga-sim/l0tp/mtp_feed.h"
#include "fpga-sim/l0tp/summary.h"
#include "pcap-replay/capture/notes.h"

#include <fcntl.h>
#include <unistd.h>

struct options {
    char port[VALUE_TEXT_BYTES], output[VALUE_TEXT_BYTES];
    double speed;
    uint64_t spills;
    bool json;
};

#define AT(field) offsetof(struct options, field)

static const struct value_spec flags[] = {
    {"port", VALUE_TEXT, AT(port), "PORT", NULL, "listen live: " PORT_HELP, 0, 0},
    {"speed", VALUE_NUMBER, AT(speed), "X", "1", "live: the trigger's", SPEED_MIN, 1},
    {"spills", VALUE_COUNT, AT(spills), "N", NULL, "live: end after so many (default: at Ctrl-C)", 1, 1e9},
    {"output", VALUE_PATH, AT(output), "CSV", NULL,
     "write every trigger; with -, the counts go to standard error", 0, 0},
    {"json", VALUE_SWITCH, AT(json), NULL, NULL, "print the counts as one JSON object", 0, 0},
    {0},
};

struct job {
    struct l0tp *l0tp;
    struct mtp_feeds *feeds;
    struct output csv;
    bool streams; /* the boards may be waiting at the other end of a pipe */
    int choke_fd;
    int64_t longest_burst_fine;
    bool input_has_gaps;
};

static void take_trigger(void *context, const struct l0tp_trigger *trigger)
{
    struct job *job = context;
    if (trigger->word == L0TP_END_OF_BURST)
        job->longest_burst_fine = MAX(job->longest_burst_fine, trigger->time_fine);
    if (job->csv.file)
        l0tp_csv_write(job->csv.file, l0tp_counts(job->l0tp)->bursts - 1, trigger);
}

/* The trigger adds a line to its choke_file at each change; the last one stands. */
static void follow_choke(const struct job *job)
{
    char lines[256];
    for (ssize_t length; (length = read(job->choke_fd, lines, sizeof(lines))) > 0;)
        for (ssize_t i = 0; i < length; i++)
            if (lines[i] != '\n')
                l0tp_set_choke(job->l0tp, lines[i] == '1');
}

static int open_job(struct job *job, const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    const struct settings *settings = &invocation->settings;
    struct mtp_feeds_config feeds = {settings, &invocation->operands, given(options->port), options->speed,
                                     options->spills};
    int status = l0tp_open(&job->l0tp, &settings->l0tp, take_trigger, job);
    if (status || (options->output[0] && (status = output_open(&job->csv, options->output))) ||
        (status = mtp_feeds_open(&job->feeds, &feeds)))
        return status;
    job->input_has_gaps = recording_tell_gaps(stderr, invocation->operands);
    if (job->csv.file)
        l0tp_csv_write_header(job->csv.file);
    if (!feeds.port)
        return 0;
    job->streams = job->csv.file && !job->csv.target[0];
    const char *choke_path = settings->trigger.choke_file;
    if (choke_path[0] && (job->choke_fd = open(choke_path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)) < 0)
        return error_from_errno(choke_path);
    interrupt_defer();
    fprintf(stderr, "warptrig: ready on %s\n", feeds.port);
    return 0;
}

static int process(struct job *job)
{
    const struct l0tp_packet *packet;
    int status;
    for (unsigned burst, current = 0; (status = mtp_feeds_next(job->feeds, &packet, &burst)) > 0;
         current = burst) {
        if (burst != current)
            l0tp_end_burst(job->l0tp);
        if (job->choke_fd >= 0)
            follow_choke(job);
        l0tp_take(job->l0tp, packet);
        if (job->streams)
            fflush(job->csv.file);
    }
    l0tp_end_burst(job->l0tp);
    return status;
}

static int check_heard(const struct l0tp *l0tp, const struct network_settings *network)
{
    for (enum l0tp_input i = 0; i < L0TP_INPUTS; i++)
        if (l0tp_uses(l0tp, i) && !l0tp_counts(l0tp)->input[i].packets)
            return FAIL(ENODATA,
                        "the [l0tp] settings use %s, but no MTP of its source 0x%02x came to UDP port %ju",
                        value_choice_name(L0TP_INPUT_NAMES, i),
                        i == L0TP_RICH ? (unsigned)network->mtp_source_id : l0tp_source_id(i),
                        (uintmax_t)network->l0tp_port);
    return 0;
}

/* The times alternate between on and off, and a line that is on at the end of burst has done its work. */
static void tell_unmet(const struct job *job, const char *key, const struct value_numbers *times_us)
{
    double burst_us = job->longest_burst_fine * FINE_NS / 1000;
    double last_on_us = times_us->count ? times_us->item[(times_us->count - 1) & ~1U] : 0;
    char why[128];
    snprintf(why, sizeof(why), "it goes on at %.10g us, and no burst lasted over %.1f us", last_on_us,
             burst_us);
    if (last_on_us > burst_us)
        unmet_say(key, why);
}

/* Triggers that are too near another, and primitives that share a slot, are the processor's own dead time,
 * which every burst has. */
static bool shows_loss(const struct job *job)
{
    const struct l0tp_counts *counts = l0tp_counts(job->l0tp);
    for (const struct l0tp_input_counts *input = counts->input; input < counts->input + L0TP_INPUTS; input++)
        if (input->packets_missing || input->packets_overflowed || input->packets_unread ||
            input->primitives_late || input->primitives_behind)
            return true;
    return counts->dropped_choke || counts->dropped_error || counts->dropped_late ||
           mtp_feeds_refused(job->feeds) || job->input_has_gaps;
}

/* Returns the exit status. */
static int report(const struct job *job, const struct options *options, const struct l0tp_settings *settings)
{
    tell_unmet(job, "choke_us", &settings->choke_us);
    tell_unmet(job, "error_us", &settings->error_us);
    FILE *file = output_is_stdout(options->output) ? stderr : stdout;
    bool has_loss = shows_loss(job);
    if (options->json) {
        json_t *summary = l0tp_summary_json(job->l0tp, settings, mtp_feeds_refused(job->feeds));
        json_object_set_new(summary, "nothing_lost", json_boolean(!has_loss));
        print_json_line(file, summary);
    } else {
        l0tp_summary_print(file, job->l0tp, settings, mtp_feeds_refused(job->feeds));
        fprintf(file, "Result        %s\n",
                has_loss ? "PACKETS, PRIMITIVES OR TRIGGERS WERE LOST" : "nothing lost");
    }
    return has_loss ? EXIT_LOSS : 0;
}

static int run(const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    const struct settings *settings = &invocation->settings;
    if (!options->port[0] && !invocation->operands.count)
        return FAIL(EUSAGE, "name a capture or a --port");
    if (!options->port[0] && (options->spills || options->speed != 1))
        return FAIL(EUSAGE, "--spills and --speed are for a --port; captures are read whole");

    struct job job = {.choke_fd = -1};
    int status = open_job(&job, invocation);
    if (!status && !(status = process(&job)) && (status = check_heard(job.l0tp, &settings->network)) &&
        mtp_feeds_refused(job.feeds))
        error_set("%s, but for %ju with wrong checksums (see 'fix_checksums') or other faults",
                  error_message(), (uintmax_t)mtp_feeds_refused(job.feeds));
    if (!(status = output_close(&job.csv, status)))
        status = report(&job, options, &settings->l0tp);
    if (job.choke_fd >= 0)
        close(job.choke_fd);
    mtp_feeds_close(job.feeds);
    l0tp_close(job.l0tp);
    return status;
}

const struct command sim_l0tp_command = {
    .name = "sim l0tp",
    .operands = "[CAPTURE...]",
    .summary = "Model the L0 trigger processor: match primitives in time, and count triggers by mask.\n"
               "The captures and the port are read side by side. The settings' [l0tp] has the masks.\n"
               "Exits with 3 if packets, primitives or triggers were lost.",
    .example = "warptrig sim l0tp run.pcap others.pcap --set 'mask1=rich:1 !muv3 /5' -o triggers.csv",
    .options = flags,
    .options_bytes = sizeof(struct options),
    .setting_flags = (const char *const[]){"reference", "queues", "eal", NULL},
    .operands_max = L0TP_INPUTS,
    .run = run,
};
