#include "analysis/efficiency/results.h"
#include "common/base/text.h"
#include "formats/wire/mtp.h"

struct shown {
    char text[64];
};

/* With at least so many decimals, and one more where the error would show as 0. */
static struct shown shown(const struct sheet *sheet, struct figure figure, double scale, int decimals)
{
    struct shown shown = {"-"};
    decimals += scale * figure.error * pow(10, decimals) < 0.5;
    if (figure.value > 0 && scale * figure.value * pow(10, decimals) < 0.5)
        snprintf(shown.text, sizeof(shown.text), "<%.*f", decimals, pow(10, -decimals));
    else if (!isnan(figure.value))
        snprintf(shown.text, sizeof(shown.text), "%.*f%s%.*f", decimals, scale * figure.value,
                 sheet->page ? "\u00a0\u00b1\u00a0" : "+-", decimals,
                 fmax(scale * figure.error, pow(10, -decimals)));
    return shown;
}

static void add_percent(struct sheet *sheet, struct figure share)
{
    if (share.value == 0)
        sheet_cell(sheet, "0");
    else
        sheet_cell(sheet, "%s", shown(sheet, share, 100, 1).text);
}

static void add_khz(const struct study *study, struct sheet *sheet, uint64_t count)
{
    struct figure rate = figure_rate_hz(study, count);
    sheet_cell(sheet, "%s", count ? shown(sheet, rate, 1e-3, rate.error < 3e3).text : "0");
}

static void show_file(const struct file_channel *file, struct sheet *sheet)
{
    double effective = file->weight * file->weight / file->weight2;
    if (file->count == 1)
        sheet_say(sheet, SHEET_SENTENCE,
                  "Channel 'file' is the one decay in %s, turned at random. That is enough only for a decay "
                  "to two bodies.",
                  file->name);
    else
        sheet_say(sheet, SHEET_SENTENCE,
                  "Channel 'file' is drawn from the %s decays in %s. The errors leave out that sample's own, "
                  "which can be about %.2g points.",
                  count_text(file->count), file->name, 50 / sqrt(effective));
    for (unsigned i = 0; i < file->unseen_count; i++)
        sheet_say(sheet, SHEET_SENTENCE, "Its particle %d is taken to leave no trace.", file->unseen[i]);
}

void results_show_beam(const struct study *study, struct sheet *sheet)
{
    sheet_say(sheet, SHEET_SENTENCE,
              "%s decays and halo muons at %.4g MHz, which make %.2f MHz of events in the RICH.",
              count_text(study->config.events), figure_rate_hz(study, study->config.events).value / 1e6,
              figure_rate_hz(study, study->counts.events).value / 1e6);
    if (study->config.file)
        show_file(study->config.file, sheet);
}

void results_show_warnings(const struct study *study, struct sheet *sheet)
{
    double live = figure_live_share(study);
    struct figure kept = figure_kept(&study->counts.accepted[LOAD_FULL][study->config.signal.channel],
                                     study_has_accept_lines(study) ? SELECTION_L2 : SELECTION_L0);
    if (!study->counts.accepted[LOAD_ISOLATED][study->config.signal.channel].count)
        sheet_say(sheet, SHEET_WARNING,
                  "None of the %s isolated events of %s is in acceptance, which needs every track to aim at "
                  "every detector, and a lone one to have %d to %d GeV/c.",
                  count_text(study->counts.measured[study->config.signal.channel].drawn),
                  channel_name(study->config.signal.channel), ANALYSIS_MIN_GEV, ANALYSIS_MAX_GEV);
    if (live < 1)
        sheet_say(sheet, SHEET_WARNING,
                  "L0 fires at %.3f MHz, over its budget of %g MHz. The readout takes only %.1f%% of those "
                  "triggers, and the tables leave that loss out.",
                  L0_BUDGET_HZ / live / 1e6, L0_BUDGET_HZ / 1e6, 100 * live);
    if (live < 1 && kept.value > 0)
        sheet_say(sheet, SHEET_WARNING, "With that dead time, about %.1f%% of %s is kept, not %.1f%%.",
                  100 * live * kept.value, channel_name(study->config.signal.channel), 100 * kept.value);
    if (study->counts.events_unjudged)
        sheet_say(sheet, SHEET_WARNING,
                  "%.3g%% of the events could not be judged. A mask on rich:13 passes them unseen, and they "
                  "then count as kept in l0 and l2.",
                  100 * figure_unjudged(study).value);
}

static void add_signal_row(const struct study *study, struct sheet *sheet, enum selection selection)
{
    const struct counts *counts = &study->counts;
    enum decay_channel channel = study->config.signal.channel;
    sheet_row(sheet, selection_name(selection));
    add_khz(study, sheet, figure_fired(study, selection));
    for (enum load load = 0; load < LOADS; load++)
        add_percent(sheet, figure_kept(&counts->accepted[load][channel], selection));
    for (enum load load = 0; load < LOADS; load++)
        add_percent(sheet, figure_kept(&counts->surviving[load][channel], selection));
    add_percent(sheet, figure_random_veto(study, selection));
}

static void show_identification(const struct study *study, struct sheet *sheet)
{
    const struct measurements *muons = &study->counts.measured[DECAY_MU_NU];
    struct figure pions = figure_pion_share(study, DECAY_PI_NU_NU);
    if (!muons->judged || isnan(pions.value))
        return;
    sheet_say(
        sheet, SHEET_SENTENCE, "The ring's ranges in %s pass %s of %s muons, and %s%% of surviving pions.",
        selection_name(SELECTION_ACCEPT0 + study->config.signal.line), count_text(muons->taken_for_pions),
        count_text(muons->judged), shown(sheet, pions, 100, 1).text);
}

void results_show_signal(const struct study *study, struct sheet *sheet)
{
    const struct signal *signal = &study->config.signal;
    const struct sample *full = &study->counts.accepted[LOAD_FULL][signal->channel];
    enum selection mask = SELECTION_MASK0 + signal->mask;
    sheet_say(sheet, SHEET_HEADING, "The signal, %s: kept of its events in acceptance, %%",
              channel_name(signal->channel));
    static const char *const heads[] = {"Rate, kHz",           "All, isolated",        "All, full rate",
                                        "Surviving, isolated", "Surviving, full rate", "Random veto"};
    sheet_row(sheet, "");
    for (size_t i = 0; i < COUNT_OF(heads); i++)
        sheet_cell(sheet, "%s", heads[i]);
    add_signal_row(study, sheet, SELECTION_CLASSIC);
    add_signal_row(study, sheet, mask);
    add_signal_row(study, sheet, SELECTION_L0);
    if (signal->line != SIGNAL_OPEN)
        add_signal_row(study, sheet, SELECTION_ACCEPT0 + signal->line);
    add_signal_row(study, sheet, SELECTION_L2);
    sheet_end_table(sheet, false);

    if (full->count)
        sheet_say(sheet, SHEET_SENTENCE,
                  "Surviving: the %s%% in which no track decays before the calorimeter.",
                  shown(sheet, figure_survival(study, signal->channel), 100, 1).text);
    if (figure_rate_ratio(study).value > 0)
        sheet_say(sheet, SHEET_SENTENCE, "%s fires %s times as often as classic, the multiplicity trigger.",
                  selection_name(mask), shown(sheet, figure_rate_ratio(study), 1, 3).text);
    show_identification(study, sheet);
}

static void show_rates(const struct study *study, struct sheet *sheet)
{
    sheet_say(sheet, SHEET_HEADING, "Rates");
    sheet_row(sheet, "");
    sheet_cell(sheet, "Rate, kHz");
    sheet_cell(sheet, "Definition");
    FOR_SELECTIONS (study, selection) {
        sheet_row(sheet, selection_name(selection));
        add_khz(study, sheet, figure_fired(study, selection));
        sheet_cell(sheet, "%s", selection_text(study, selection));
    }
    sheet_end_table(sheet, true);

    sheet_say(sheet, SHEET_HEADING, "Rate by cause, kHz");
    sheet_row(sheet, "");
    FOR_CHANNELS (study, channel)
        if (channel_is_in_mix(channel))
            sheet_cell(sheet, "%s", channel_name(channel));
    FOR_SELECTIONS (study, selection) {
        sheet_row(sheet, selection_name(selection));
        FOR_CHANNELS (study, channel)
            if (channel_is_in_mix(channel))
                add_khz(study, sheet, study->counts.fired[channel][selection]);
    }
    sheet_end_table(sheet, false);
}

static void begin_by_channel(const struct study *study, struct sheet *sheet, const char *title)
{
    sheet_say(sheet, SHEET_HEADING, "%s", title);
    sheet_row(sheet, "");
    FOR_CHANNELS (study, channel)
        sheet_cell(sheet, "%s", channel_name(channel));
}

static void show_acceptance(const struct study *study, struct sheet *sheet)
{
    begin_by_channel(study, sheet, "In acceptance, and surviving of those, %");
    sheet_row(sheet, "accepted");
    FOR_CHANNELS (study, channel)
        add_percent(sheet, figure_acceptance(study, channel));
    sheet_row(sheet, "surviving");
    FOR_CHANNELS (study, channel)
        add_percent(sheet, figure_survival(study, channel));
    sheet_end_table(sheet, false);
}

static void show_kept(const struct study *study, struct sheet *sheet, enum load load, const char *title)
{
    begin_by_channel(study, sheet, title);
    FOR_SELECTIONS (study, selection) {
        sheet_row(sheet, selection_name(selection));
        FOR_CHANNELS (study, channel)
            add_percent(sheet, figure_kept(&study->counts.accepted[load][channel], selection));
    }
    sheet_end_table(sheet, false);
}

static void show_peaks(const struct study *study, struct sheet *sheet)
{
    sheet_say(sheet, SHEET_HEADING, "Squared missing mass of pipi0 in acceptance, GeV%s; the pi0's is %.5f",
              sheet->page ? "\u00b2" : "^2", PI0_GEV * PI0_GEV);
    sheet_row(sheet, "");
    sheet_cell(sheet, "Peak");
    sheet_cell(sheet, "Width");
    sheet_cell(sheet, "Measured, %%");
    for (enum mass_source source = 0; source < MASS_SOURCES; source++) {
        const struct mass2_spectrum *spectrum = &study->counts.measured[DECAY_PI_PI0].mass2[source];
        sheet_row(sheet, source == MASS_FROM_TRACKS ? "tracks" : "rings");
        sheet_cell(sheet, "%s", shown(sheet, figure_peak_gev2(spectrum), 1, 5).text);
        sheet_cell(sheet, "%s", shown(sheet, figure_width_gev2(spectrum), 1, 5).text);
        add_percent(sheet, figure_mass_measured(study, source));
    }
    sheet_end_table(sheet, false);
}

void results_show_tables(const struct study *study, struct sheet *sheet)
{
    show_rates(study, sheet);
    show_acceptance(study, sheet);
    show_kept(study, sheet, LOAD_ISOLATED, "Kept of all isolated events in acceptance, %");
    show_kept(study, sheet, LOAD_FULL, "Kept of all events in acceptance at the full rate, %");
    show_peaks(study, sheet);
}

void results_show_simplifications(const struct study *study, struct sheet *sheet)
{
    sheet_say(sheet, SHEET_HEADING, "The model's simplifications, which mostly flatter these figures");
    for (const char *const *each = kaon_simplifications(study->config.settings); *each; each++)
        sheet_say(sheet, SHEET_ITEM, "%s", *each);
}

/* What matters most comes last, where a terminal still shows it. */
void results_print(const struct study *study, FILE *file)
{
    struct sheet sheet = {.text = file};
    results_show_beam(study, &sheet);
    results_show_tables(study, &sheet);
    results_show_simplifications(study, &sheet);
    results_show_signal(study, &sheet);
    results_show_warnings(study, &sheet);
}
