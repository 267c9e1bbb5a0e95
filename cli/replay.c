#include "analysis/reports/report.h"
#include "cli/commands.h"
#include "common/base/interrupt.h"
#include "common/base/json.h"
#include "common/base/output.h"
#include "common/base/text.h"
#include "pcap-replay/capture/notes.h"
#include "pcap-replay/summary.h"
#include "pcap-replay/verdict.h"

#include <math.h>
#include <stdlib.h>

static const double sweep_trial_s = 1;

struct options {
    char port[VALUE_TEXT_BYTES], filter[VALUE_TEXT_BYTES], html[VALUE_TEXT_BYTES];
    struct rewrite rewrite;
    double speed, rate, seconds, pause_s, max_latency_us;
    uint64_t laps, packets, spills, buffer_mb;
    bool flat_out, verbatim, one_way, sweep, json;
};

#define AT(field) offsetof(struct options, field)

static const struct value_spec flags[] = {
    {"port", VALUE_TEXT, AT(port), "PORT", NULL, PORT_HELP, 0, 0},
    {"speed", VALUE_NUMBER, AT(speed), "X", "1",
     "times as fast as recorded; below 1 the budget stretches too", SPEED_MIN, 1e6},
    {"rate", VALUE_RATE, AT(rate), "RATE", NULL, "packets a second, evenly spaced, whatever was recorded",
     1e-3, 1e9},
    {"flat_out", VALUE_SWITCH, AT(flat_out), NULL, NULL, "as fast as the port takes them", 0, 0},
    {"loop", VALUE_COUNT, AT(laps), "N", NULL, "send it so many times, as one spill", 1, REPLAY_LAPS_MAX},
    {"seconds", VALUE_NUMBER, AT(seconds), "S", NULL, "loop or cut it to this much of its own time", 1e-5,
     1e6},
    {"packets", VALUE_COUNT, AT(packets), "N", NULL, "loop or cut it to so many packets, and a whole frame",
     1, 1e15},
    {"spills", VALUE_COUNT, AT(spills), "N", "1", "do all that so many times", 1, REPLAY_SPILLS_MAX},
    {"pause", VALUE_NUMBER, AT(pause_s), "S", "0.1", "between spills", 0, 3600},
    {"filter", VALUE_TEXT, AT(filter), "'BPF'", NULL, FILTER_HELP, 0, 0},
    {"to_mac", VALUE_MAC, AT(rewrite.to_mac), "MAC", NULL,
     "a new destination (default: the trigger's, by ARP)", 0, 0},
    {"to_ip", VALUE_IPV4, AT(rewrite.to_ip), "IP", NULL, "a new destination, for IPv4 packets", 0, 0},
    {"to_port", VALUE_COUNT, AT(rewrite.to_port), "N", NULL, "the same, for their UDP datagrams", 1, 65535},
    {"from_mac", VALUE_MAC, AT(rewrite.from_mac), "MAC", NULL,
     "a new source (default, to the trigger: the port's)", 0, 0},
    {"from_ip", VALUE_IPV4, AT(rewrite.from_ip), "IP", NULL, "a new source, for IPv4 packets", 0, 0},
    {"fix_checksums", VALUE_SWITCH, AT(rewrite.fix_checksums), NULL, NULL,
     "for a capture taken before the sender's NIC filled them in", 0, 0},
    {"verbatim", VALUE_SWITCH, AT(verbatim), NULL, NULL,
     "leave spill, frame and event numbers, MACs, UDP ports and the end of burst as recorded", 0, 0},
    {"buffer", VALUE_COUNT, AT(buffer_mb), "MB", "512",
     "a capture of more than half of this is read as it is sent", 1, 1 << 20},
    {"one_way", VALUE_SWITCH, AT(one_way), NULL, NULL, "await no answers", 0, 0},
    {"max_latency", VALUE_NUMBER, AT(max_latency_us), "US", NULL,
     "fail if any answer takes more microseconds", 1e-3, 1e12},
    {"sweep", VALUE_SWITCH, AT(sweep), NULL, NULL, "find the highest speed that loses nothing", 0, 0},
    {"html", VALUE_PATH, AT(html), "FILE.html", NULL, "also write the result as one page, with charts", 0, 0},
    {"json", VALUE_SWITCH, AT(json), NULL, NULL, "print the result as one JSON object", 0, 0},
    {0},
};

struct job {
    const struct invocation *invocation;
    const struct options *options;
    struct feed feed;
    struct replay_config config;
    struct replay_result result;
    struct sweep sweep;
    struct rt_threads threads;
    bool input_has_gaps;
    struct failures failures;
};

static int check_flags(const struct options *options)
{
    if (!options->port[0])
        return FAIL(EUSAGE, "name a port, such as --port memif:boards");
    if (!!options->rate + options->flat_out + options->sweep > 1)
        return FAIL(EUSAGE, "--rate, --flat-out and --sweep each set the pace: give one");
    if (options->one_way && (options->sweep || options->max_latency_us))
        return FAIL(EUSAGE, "--one-way has no answers to judge");
    if (options->sweep && (options->max_latency_us || options->laps || options->packets))
        return FAIL(EUSAGE, "--sweep takes --seconds for the length of a trial, and no other limit");
    return strcmp(options->html, "-")
               ? 0
               : FAIL(EUSAGE, "standard output carries the result: give --html a file");
}

static int plan(struct job *job)
{
    const struct options *options = job->options;
    const char *path = job->feed.name;
    struct tape *tape = &job->feed.tape;
    if (tape->runs > 1 && (options->laps > 1 || options->sweep))
        return FAIL(EINVAL,
                    "%s holds several spills, which cannot be looped into one: repeat them with --spills",
                    path);
    bool has_no_frames = !tape->frames && tape->whole;
    if (has_no_frames && (options->sweep || options->max_latency_us))
        return FAIL(ENODATA, "%s holds no board packets, so there is no latency to judge", path);
    if (has_no_frames && !tape->lap_ns && options->seconds && !options->rate && !options->flat_out &&
        !options->laps && !options->packets)
        return FAIL(EINVAL, "%s takes no time, so no loop of it fills --seconds: give --rate or --flat-out",
                    path);

    job->input_has_gaps = recording_tell_gaps(stderr, job->feed.config.paths);
    /* A trigger's --speed stretches the traffic that it records. */
    double detector_speed = MIN(options->speed * recording_speed(path), 1);
    job->config = (struct replay_config){
        .tape = tape,
        .feed = &job->feed,
        .speed = options->speed,
        .packets_per_s = options->flat_out ? INFINITY : options->rate,
        .late_ns = LATE_NS / detector_speed,
        .laps = job->feed.config.loops ? options->laps : 1,
        .packets = options->packets,
        .spills = options->spills,
        .pause_s = options->pause_s,
        .verbatim = options->verbatim,
        .keeps_to_mac = options->verbatim || mac_is_given(options->rewrite.to_mac),
        .keeps_from_mac = options->verbatim || mac_is_given(options->rewrite.from_mac),
        .one_way = options->one_way || has_no_frames,
        .interrupted = interrupt_came,
    };
    if (tape->runs == 1 && !options->sweep)
        job->config.frames = ceil(options->seconds * NS_PER_S / FRAME_NS);
    else
        job->config.duration_ns =
            NS_PER_S *
            (options->sweep && !options->seconds ? sweep_trial_s : options->seconds / options->speed);
    return 0;
}

static int send_capture(struct job *job)
{
    struct replay *replay;
    int status = replay_open(&replay, job->options->port, &job->invocation->settings, &job->config);
    if (status)
        return status;
    interrupt_defer();
    status = job->options->sweep ? sweep_run(&job->sweep, replay, &job->config, &job->result)
                                 : replay_run(replay, &job->result);
    replay_close(replay, &job->threads);
    return status;
}

static void find_failures(struct job *job)
{
    struct failures *failures = &job->failures;
    double limit_us = job->options->max_latency_us;
    if (!job->options->sweep) /* whose trials are meant to lose answers */
        failures_add_answers(failures, &job->result);
    if (job->feed.counts.unsendable)
        failures_add(failures, "unsendable", true, "packets of the capture could not be sent");
    if (job->input_has_gaps)
        failures_add(failures, "recording", true, "the recording is not whole");
    if (job->options->sweep && !job->sweep.best) {
        failures_add(failures, "sweep", false, "no speed was found that loses nothing");
        failures->is_loss = false; /* this failure decides the exit status */
    }
    if (limit_us && !job->result.frames_answered)
        failures_add(failures, "max_latency", false, "no latency was measured");
    else if (limit_us && job->result.latency.max_ns > limit_us * 1e3)
        failures_add(failures, "max_latency", false, "the latency was over --max-latency");
}

static const char *success_of(const struct job *job)
{
    return job->result.frames_sent ? "nothing lost" : "sent, with no answers awaited";
}

static void print_verdict(FILE *file, const struct job *job)
{
    fputs("Budget    ", file);
    replay_print_budget(file, &job->result);
    if (job->result.frames_answered) {
        fputs("\n          ", file);
        replay_print_slowest(file, &job->result);
    }
    fputs("\nResult    ", file);
    if (!job->failures.count)
        fprintf(file, "%s\n", success_of(job));
    for (unsigned i = 0; i < job->failures.count; i++)
        fprintf(file, "%sFAILED: %s\n", i ? "          " : "", job->failures.failure[i].text);
}

static bool is_virtual(const struct job *job)
{
    return strstr(job->options->port, "memif");
}

static void print_figures(FILE *file, const struct job *job)
{
    fprintf(file, "Port      %s%s\n", job->options->port,
            is_virtual(job) ? " (a virtual port: no wire, no NIC)" : "");
    rt_threads_print(file, &job->threads);
    sweep_print(file, &job->sweep);
    replay_print_sending(file, &job->result, &job->feed.counts);
    if (job->result.frames_sent)
        replay_print_answers(file, &job->result);
}

static void print_json(const struct job *job)
{
    const struct feed_counts *left = &job->feed.counts;
    json_t *object = replay_json(&job->result);
    json_object_update_new(
        object, json_pack("{sI sI sI sI sb so sb}", "packets_filtered",
                          (json_int_t)left->capture.fate[CAPTURE_FILTERED], "recorded_answers_left_out",
                          (json_int_t)left->answers, "packets_unsendable", (json_int_t)left->unsendable,
                          "packets_cut", (json_int_t)left->cut, "streamed", job->feed.tape.streams, "threads",
                          rt_threads_json(&job->threads), "passed", !job->failures.count));
    json_t *kinds = json_array();
    for (unsigned i = 0; i < job->failures.count; i++)
        json_array_append_new(kinds, json_string(job->failures.failure[i].kind));
    const struct frame_place *slowest = &job->result.slowest;
    json_object_update_new(
        object, json_pack("{so ss so?}", "failures", kinds, "budget",
                          value_choice_name(BUDGET_NAMES, replay_budget(&job->result)), "slowest",
                          job->result.frames_answered ? json_pack("{si sI}", "spill", slowest->spill + 1,
                                                                  "frame", (json_int_t)slowest->frame)
                                                      : NULL));
    if (job->options->sweep)
        json_object_set_new(object, "sweep", sweep_json(&job->sweep));
    print_json_line(stdout, object);
}

static void print_any_figures(const void *object, FILE *file)
{
    const struct job *job = object;
    if (job->result.sent.packets)
        print_figures(file, job);
}

/* `breakdown` is why the replay has not come to its end; or NULL. */
static void write_page(FILE *file, const struct job *job, const char *breakdown)
{
    char name[PATHS_NAME_BYTES];
    paths_name(job->invocation->operands, name);
    struct report report = {
        .capture = name,
        .breakdown = breakdown,
        .failures = &job->failures,
        .success = success_of(job),
        .is_cut_short = interrupt_came(),
        .is_virtual = is_virtual(job),
        .result = &job->result,
        .limit_ns = job->options->max_latency_us * 1e3,
        .flags = flags,
        .options = job->options,
        .settings = &job->invocation->settings,
    };
    char *summary = printed_text(print_any_figures, job);
    report.summary = summary;
    report_write(&report, file);
    free(summary);
}

/* Puts a page in place before anything is tried, so that no older verdict outlives a kill. */
static int open_page(struct output *page, const struct job *job)
{
    int status = output_open(page, job->options->html);
    if (status || !page->target[0]) /* a pipe takes one page only */
        return status;
    write_page(page->file, job, "it is still running, or was killed");
    status = output_close(page, 0);
    return status ? status : output_open(page, job->options->html);
}

/* A replay that has failed gets its page too, and keeps its own error. */
static int close_page(struct output *page, const struct job *job, int status)
{
    if (!page->file)
        return status;
    char *error = status ? strdup(error_message()) : NULL;
    write_page(page->file, job, error);
    int closed = output_close(page, 0);
    if (error)
        error_set("%s", error);
    free(error);
    return status ? status : closed;
}

static int run(const struct invocation *invocation)
{
    static struct job job;
    const struct options *options = job.options = invocation->options;
    job.invocation = invocation;
    struct feed_config reading = {
        .paths = invocation->operands,
        .filter = given(options->filter),
        .settings = &invocation->settings,
        .mep_port = invocation->settings.farm.mep_port,
        .rewrite = options->rewrite,
        .buffer_bytes = options->buffer_mb << 20,
        .loops = options->laps ? options->laps > 1 : options->seconds || options->packets || options->sweep,
    };
    struct output page = {0};
    int status = check_flags(options);
    if (!status && options->html[0])
        status = open_page(&page, &job);
    if (!status && !(status = feed_open(&job.feed, &reading)) && !(status = plan(&job)) &&
        !(status = send_capture(&job))) {
        find_failures(&job);
        if (options->json) {
            print_json(&job);
        } else {
            print_figures(stdout, &job);
            print_verdict(stdout, &job);
        }
    }
    status = close_page(&page, &job, status);
    feed_close(&job.feed);
    if (status || !job.failures.count)
        return status;
    return job.failures.is_loss ? EXIT_LOSS : EXIT_FAILURE;
}

const struct command replay_command = {
    .name = "replay",
    .operands = "FILE...",
    .summary = "Send a capture on time, and measure the answers to its board packets.\n"
               "Exits with 3 if any answer is missing, late, unjudged or unexpected.",
    .example = "warptrig replay spill.pcap --port memif:boards --seconds 5 --html report.html",
    .options = flags,
    .options_bytes = sizeof(struct options),
    .setting_flags = (const char *const[]){"input", "queues", "mtu", "cores", "priority", "eal", NULL},
    .operands_min = 1,
    .operands_max = OPERANDS_ANY,
    .run = run,
};
