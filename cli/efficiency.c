#include "analysis/efficiency/results.h"
#include "cli/commands.h"
#include "common/base/json.h"
#include "common/base/output.h"
#include "formats/csv/geometry_csv.h"
#include "fpga-sim/boards/unmet.h"
#include "rt-config/thread.h"

struct options {
    uint64_t events, seed, threads;
    char signal[VALUE_TEXT_BYTES], signal_mask[VALUE_TEXT_BYTES], signal_line[VALUE_TEXT_BYTES];
    double rate_hz, stray_hits;
    char decays[VALUE_TEXT_BYTES], report[VALUE_TEXT_BYTES];
    bool json;
};

#define AT(field) offsetof(struct options, field)

static const struct value_spec flags[] = {
    {"events", VALUE_COUNT, AT(events), "N", "400000", "of the natural mix; the other samples grow with it",
     10000, 1e9},
    {"rate", VALUE_RATE, AT(rate_hz), "RATE", "10MHz", "decays and halo muons a second", 1e5, 30e6},
    {"seed", VALUE_COUNT, AT(seed), "N", "1", "the same seed gives the same figures", 0, 1e15},
    {"stray_hits", VALUE_NUMBER, AT(stray_hits), "N", "1", "mean in an event that crosses the RICH", 0, 100},
    {"decays", VALUE_PATH, AT(decays), "FILE", NULL,
     "a channel of your own, named 'file': HepMC3 text, or a CSV of four-momenta", 0, 0},
    {"signal", VALUE_WORD, AT(signal), "CHANNEL", NULL,
     "what the summary is about (default: that of --decays, or what the next two keep)", 0, 0},
    {"signal_mask", VALUE_TEXT, AT(signal_mask), "N", NULL,
     "its mask (default: the one that keeps most of it; 1 if nothing names the signal)", 0, 0},
    {"signal_line", VALUE_TEXT, AT(signal_line), "N", NULL, "its accept line (default: likewise; or 0)", 0,
     0},
    {"threads", VALUE_COUNT, AT(threads), "N", NULL, "at most so many (default: one a core)", 1, 4096},
    {"report", VALUE_PATH, AT(report), "FILE.html", NULL, "write the tables and the plots as one page", 0, 0},
    {"json", VALUE_SWITCH, AT(json), NULL, NULL, "print the figures as one JSON object", 0, 0},
    {0},
};

/* `typed` is empty for one that is left open. */
static int parse_selection(const struct study *study, const char *flag, const char *typed,
                           enum selection first, int count, int *index)
{
    uint64_t number;
    *index = SIGNAL_OPEN;
    if (!typed[0])
        return 0;
    if (value_parse(&(struct value_spec){.kind = VALUE_COUNT, .max = count - 1}, typed, &number))
        return FAIL(EUSAGE, "%s: %s", flag, error_message());
    *index = number;
    if (!selection_text(study, first + *index))
        return FAIL(EUSAGE, "%s is not in use: name the signal's with %s", selection_name(first + *index),
                    flag);
    return 0;
}

static int parse_signal(struct study *study, const struct options *options)
{
    static const struct value_spec channel_spec = {.kind = VALUE_CHOICE, .argument = CHANNEL_NAMES};
    struct signal *signal = &study->config.signal;
    signal->channel = options->decays[0] ? DECAY_FILE : DECAY_NONE;
    if (options->signal[0] && value_parse(&channel_spec, options->signal, &signal->channel))
        return FAIL(EUSAGE, "--signal: %s", error_message());
    if (options->signal[0] && !signal->channel)
        return FAIL(EUSAGE, "--signal: name one channel, not the mix");
    if (signal->channel == DECAY_FILE && !options->decays[0])
        return FAIL(EUSAGE, "--signal file needs --decays");

    bool is_usual = !signal->channel && !options->signal_mask[0] && !options->signal_line[0];
    const char *mask = is_usual ? "1" : options->signal_mask;
    const char *line = is_usual && study_has_accept_lines(study) ? "0" : options->signal_line;
    int status = parse_selection(study, "--signal-mask", mask, SELECTION_MASK0, L0TP_MASKS, &signal->mask);
    if (status)
        return status;
    return parse_selection(study, "--signal-line", line, SELECTION_ACCEPT0, MENU_LINES, &signal->line);
}

static int measure(struct study *study, const struct options *options)
{
    struct output page = {0};
    int status = options->report[0] ? output_open(&page, options->report) : 0;
    if (!status && !(status = study_run(study)) && page.file)
        results_write_page(study, page.file);
    if ((status = output_close(&page, status)))
        return status;
    unmet_tell(models_of(study->config.settings),
               &(struct model_run){&study->counts.links, .spill_frames = study->stretch_frames});
    if (options->json) {
        results_show_warnings(study, &(struct sheet){.text = stderr});
        print_json_line(stdout, results_json(study));
    } else {
        results_print(study, stdout);
    }
    return 0;
}

static int run(const struct invocation *invocation)
{
    static struct geometry geometry;
    static struct study study;
    static struct file_channel file;
    const struct options *options = invocation->options;
    study.config = (struct study_config){
        .settings = &invocation->settings,
        .geometry = &geometry,
        .file = options->decays[0] ? &file : NULL,
        .events = options->events,
        .seed = options->seed,
        .rate_hz = options->rate_hz,
        .stray_hits = options->stray_hits,
        .threads = options->threads ? options->threads : usable_cores(),
    };
    if (options->report[0] && output_is_stdout(options->report))
        return FAIL(EUSAGE, "standard output carries the figures: give --report a file");
    int status = parse_signal(&study, options);
    if (!status)
        status = geometry_load(&geometry, invocation->settings.detector.geometry);
    if (!status && options->decays[0])
        status = file_channel_load(&file, options->decays);
    if (!status)
        status = measure(&study, options);
    file_channel_free(&file);
    return status;
}

const struct command efficiency_command = {
    .name = "efficiency",
    .summary = "Measure a menu's rates, and its efficiency by decay channel, on the simulated kaon beam.\n"
               "The settings' [menu] and [l0tp] are what is measured, beside the multiplicity trigger.",
    .example = "warptrig efficiency --settings menu.ini --report menu.html",
    .options = flags,
    .options_bytes = sizeof(struct options),
    .setting_flags = (const char *const[]){"geometry", "finder", NULL},
    .run = run,
};
