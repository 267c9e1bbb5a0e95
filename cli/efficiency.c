#include "analysis/efficiency/results.h"
#include "cli/commands.h"
#include "common/base/json.h"
#include "common/base/output.h"
#include "formats/csv/geometry_csv.h"

struct options {
    uint64_t events, seed, signal_mask, signal_line;
    double rate_hz, stray_hits;
    char report[VALUE_TEXT_BYTES];
    bool json;
};

#define AT(field) offsetof(struct options, field)

static const struct value_spec flags[] = {
    {"events", VALUE_COUNT, AT(events), "N", "400000", "of the natural mix; the other samples grow with it",
     10000, 1e9},
    {"rate", VALUE_RATE, AT(rate_hz), "RATE", "10MHz", "decays and halo muons a second", 1e5, 30e6},
    {"seed", VALUE_COUNT, AT(seed), "N", "1", "the same seed gives the same figures", 0, 1e15},
    {"stray_hits", VALUE_NUMBER, AT(stray_hits), "N", "1", "mean in an event that crosses the RICH", 0, 100},
    {"signal_mask", VALUE_COUNT, AT(signal_mask), "N", "1",
     "the mask that the multiplicity trigger is set beside", 0, L0TP_MASKS - 1},
    {"signal_line", VALUE_COUNT, AT(signal_line), "N", "0",
     "the accept line that says what is taken for a pion", 0, MENU_LINES - 1},
    {"report", VALUE_PATH, AT(report), "FILE.html", NULL, "write the tables and the plots as one page", 0, 0},
    {"json", VALUE_SWITCH, AT(json), NULL, NULL, "print the figures as one JSON object", 0, 0},
    {0},
};

static bool has_accept_lines(const struct study *study)
{
    bool has = false;
    for (int line = 0; line < MENU_LINES; line++)
        has |= selection_text(study, SELECTION_ACCEPT0 + line) != NULL;
    return has;
}

static int run(const struct invocation *invocation)
{
    static struct geometry geometry;
    static struct study study;
    const struct options *options = invocation->options;
    const struct settings *settings = &invocation->settings;
    study.config = (struct study_config){
        settings,         &geometry,           options->events,      options->seed,
        options->rate_hz, options->stray_hits, options->signal_mask, options->signal_line};
    if (!selection_text(&study, SELECTION_MASK0 + options->signal_mask))
        return FAIL(EUSAGE, "mask%u is not in use: name the signal's with --signal-mask",
                    study.config.signal_mask);
    if (has_accept_lines(&study) && !selection_text(&study, SELECTION_ACCEPT0 + options->signal_line))
        return FAIL(EUSAGE, "accept%u is not in use: name the signal's with --signal-line",
                    study.config.signal_line);
    if (options->report[0] && output_is_stdout(options->report))
        return FAIL(EUSAGE, "standard output carries the figures: give --report a file");

    struct output page = {0};
    int status = geometry_load(&geometry, settings->detector.geometry);
    if (!status && options->report[0])
        status = output_open(&page, options->report);
    if (!status && !(status = study_run(&study)) && page.file)
        results_write_page(&study, page.file);
    if ((status = output_close(&page, status)))
        return status;
    if (options->json)
        print_json_line(stdout, results_json(&study));
    else
        results_print(&study, stdout);
    return 0;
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
