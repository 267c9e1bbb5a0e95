#include "analysis/efficiency/results.h"
#include "common/base/text.h"

enum { LABEL_WIDTH = 12, CELL_WIDTH = 12 };

/* Valid until the fourth call after. */
static const char *shown(struct figure figure, double scale, int decimals)
{
    static char texts[4][48];
    static unsigned turn;
    char *text = texts[turn++ % COUNT_OF(texts)];
    snprintf(text, sizeof(*texts), "%.*f+-%.*f", decimals, scale * figure.value, decimals,
             scale * figure.error);
    return isnan(figure.value) ? "-" : text;
}

static const char *percent(struct figure figure)
{
    return shown(figure, 100, 1);
}

static const char *khz(const struct study *study, uint64_t count)
{
    struct figure rate = figure_rate_hz(study, count);
    return shown(rate, 1e-3, rate.error < 3e3);
}

/* `cell` is an expression in `channel` that gives a text. */
#define PRINT_ROW(file, label, cell)                \
    do {                                            \
        fprintf(file, "%-*s", LABEL_WIDTH, label);  \
        FOR_CHANNELS (channel)                      \
            fprintf(file, "%*s", CELL_WIDTH, cell); \
        fputc('\n', file);                          \
    } while (0)

static void print_heading(FILE *file, const char *title)
{
    fprintf(file, "\n%s\n", title);
    PRINT_ROW(file, "", channel_name(channel));
}

static void print_rates(const struct study *study, FILE *file)
{
    fprintf(file, "\nRate, kHz\n");
    FOR_SELECTIONS (study, selection)
        fprintf(file, "%-*s%*s  %s\n", LABEL_WIDTH, selection_name(selection), CELL_WIDTH,
                khz(study, figure_fired(study, selection)), selection_text(study, selection));

    print_heading(file, "Rate by cause, kHz");
    FOR_SELECTIONS (study, selection)
        PRINT_ROW(file, selection_name(selection), khz(study, study->fired[channel][selection]));
}

static void print_efficiencies(const struct study *study, enum load load, const char *title, FILE *file)
{
    print_heading(file, title);
    FOR_SELECTIONS (study, selection)
        PRINT_ROW(file, selection_name(selection),
                  percent(figure_kept(&study->accepted[load][channel], selection)));
}

static void print_signal(const struct study *study, enum selection selection, FILE *file)
{
    fprintf(file, "  %-10s%s%% of isolated ones and %s%% at the full rate; the random veto takes %s%%\n",
            selection_name(selection),
            percent(figure_kept(&study->accepted[LOAD_ISOLATED][DECAY_PI_NU_NU], selection)),
            percent(figure_kept(&study->accepted[LOAD_FULL][DECAY_PI_NU_NU], selection)),
            percent(figure_random_veto(study, selection)));
}

static void print_peak(const struct study *study, enum mass_source source, const char *name, FILE *file)
{
    const struct mass2_spectrum *spectrum = &study->measured[DECAY_PI_PI0].mass2[source];
    fprintf(file, "  %-10speak %s, width %s, for %s%% of them\n", name,
            shown(figure_peak_gev2(spectrum), 1, 5), shown(figure_width_gev2(spectrum), 1, 5),
            percent(figure_share(spectrum->count, study->accepted[LOAD_ISOLATED][DECAY_PI_PI0].count)));
}

static void print_suppression(const struct study *study, FILE *file)
{
    struct figure suppression = figure_muon_suppression(study);
    if (isnan(suppression.value))
        return;
    fputs("Ring and track suppress muons ", file);
    if (study->measured[DECAY_MU_NU].taken_for_pions)
        fprintf(file, "%s times", shown(suppression, 1, 0));
    else
        fprintf(file, "in all %.0f cases", suppression.value);
    fprintf(file, ", and keep %s%% of pions\n", percent(figure_pion_share(study, DECAY_PI_NU_NU)));
}

static void print_verdict(const struct study *study, FILE *file)
{
    enum selection signal = SELECTION_MASK0 + study->config.signal_mask;
    fprintf(file, "\n%s fires %s times as often as classic\n", selection_name(signal),
            shown(figure_rate_ratio(study), 1, 3));
    fputs("pinunu in acceptance, kept by\n", file);
    print_signal(study, signal, file);
    print_signal(study, SELECTION_CLASSIC, file);
    print_signal(study, SELECTION_L2, file);

    fprintf(file, "Squared missing mass of pipi0 in acceptance, in GeV^2; the pi0's is %.5f\n",
            PI0_GEV * PI0_GEV);
    print_peak(study, MASS_FROM_TRACKS, "tracks", file);
    print_peak(study, MASS_FROM_RINGS, "rings", file);
    print_suppression(study, file);
}

void results_print(const struct study *study, FILE *file)
{
    fprintf(file, "%s decays and halo muons at %.4g MHz, which make %.2f MHz of events in the RICH\n",
            count_text(study->config.events), figure_rate_hz(study, study->config.events).value / 1e6,
            figure_rate_hz(study, study->events).value / 1e6);
    print_rates(study, file);
    print_heading(file, "Acceptance, %");
    PRINT_ROW(file, "", percent(figure_acceptance(study, channel)));
    print_efficiencies(study, LOAD_ISOLATED, "Kept of isolated events in acceptance, %", file);
    print_efficiencies(study, LOAD_FULL, "Kept at the full rate, %", file);
    print_verdict(study, file);
}
