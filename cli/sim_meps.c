/* `sim boards` with triggers. */
#include "cli/sim_boards.h"
#include "common/base/interrupt.h"
#include "common/base/json.h"
#include "common/base/text.h"
#include "formats/csv/geometry_csv.h"
#include "fpga-sim/boards/unmet.h"
#include "fpga-sim/traffic/answers.h"
#include "fpga-sim/traffic/outlet.h"

static void print_counts(const struct answers *answers, const struct outlet *outlet,
                         const struct boards_options *options)
{
    double rate_hz = answers->triggers / (MAX(answers->frames, 1) * FRAME_NS / NS_PER_S);
    if (options->json) {
        print_json_line(stdout, json_pack("{sI sI sI sf sI sI sf}", "bursts", (json_int_t)answers->bursts,
                                          "triggers", (json_int_t)answers->triggers, "special_triggers",
                                          (json_int_t)answers->special_triggers, "rate_hz", rate_hz,
                                          "packets", (json_int_t)outlet->packets, "bytes",
                                          (json_int_t)outlet->bytes, "behind_ms", outlet->behind_ns / 1e6));
        return;
    }
    printf("Answered      %s triggers, or %.1f kHz, and %s special ones, in %s burst%s\n",
           count_text(answers->triggers), rate_hz / 1e3, count_text(answers->special_triggers),
           count_text(answers->bursts), answers->bursts == 1 ? "" : "s");
    printf("MEPs          %s, of %s bytes in all\n", count_text(outlet->packets), count_text(outlet->bytes));
    if (options->port[0])
        printf(
            "Timing        up to %.1f ms behind; to be on time at any rate, write a capture and replay it\n",
            outlet->behind_ns / 1e6);
}

static int check_flags(const struct boards_options *options, const struct settings *settings)
{
    if (options->triggers[0] && options->trigger_rate_hz)
        return FAIL(EUSAGE, "give --triggers or --trigger-rate, not both");
    if (options->primitives[0])
        return FAIL(EUSAGE, "--primitives come before the triggers: write them in a run without those");
    if (options->trigger_rate_hz > options->traffic.rate_hz)
        return FAIL(EUSAGE, "--trigger-rate is more than the --rate of events");
    if (settings->network.queues_log2 && (1U << settings->farm.deal_events_log2) % options->mep_events)
        return FAIL(EUSAGE, "with several queues, deal_events must be a multiple of --mep-events");
    return 0;
}

static int send_bursts(struct answers *answers, struct outlet *outlet, const struct boards_options *options)
{
    struct triggers triggers = {.share = options->trigger_rate_hz / options->traffic.rate_hz,
                                .spills = options->spills};
    if (options->port[0])
        interrupt_defer();
    int status = options->triggers[0] ? triggers_open(&triggers, options->triggers) : 0;
    while (!status && !interrupt_came() && (status = triggers_begin_burst(&triggers)) > 0) {
        outlet_begin_burst(outlet, options->pause_s);
        status = answers_send_burst(answers, &triggers);
    }
    triggers_close(&triggers);
    return status;
}

int boards_send_meps(const struct invocation *invocation)
{
    static struct geometry geometry;
    const struct boards_options *options = invocation->options;
    const struct settings *settings = &invocation->settings;
    struct outlet outlet = {settings, .speed = options->speed};
    struct answers answers = {settings,         &geometry,   &options->traffic, options->mep_events,
                              options->as_live, outlet_send, .context = &outlet};
    answers.threads = traffic_threads(options->port[0]);
    int status = check_flags(options, settings);
    if (!status && !(status = geometry_load(&geometry, settings->detector.geometry)) &&
        !(status = outlet_open(&outlet, options->output, options->port)))
        status = send_bursts(&answers, &outlet, options);
    if ((status = outlet_close(&outlet, status)))
        return status;
    unmet_tell(models_of(settings), &(struct model_run){.has_given_events = options->traffic.from[0]});
    print_counts(&answers, &outlet, options);
    return 0;
}
