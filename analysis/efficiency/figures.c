#include "analysis/efficiency/figures.h"

#include "common/base/clock.h"
#include "formats/wire/mtp.h"
#include "fpga-sim/l0tp/summary.h"

/* With fewer events than this, a ratio or a quantile and its error mean nothing. */
enum { EVENTS_MIN = 20 };

static const double random_veto_error_max = 0.1;
static const struct figure no_figure = {NAN, NAN};

struct figure figure_share(uint64_t part, uint64_t whole)
{
    if (!whole)
        return no_figure;
    double share = (double)part / whole;
    return (struct figure){share, sqrt(whole * share * (1 - share) + 0.25) / (whole + 1)};
}

struct figure figure_rate_hz(const struct study *study, uint64_t count)
{
    double seconds = study->counts.frames * FRAME_NS / NS_PER_S;
    return (struct figure){count / seconds, sqrt(MAX(count, 1)) / seconds};
}

uint64_t figure_fired(const struct study *study, enum selection selection)
{
    uint64_t count = 0;
    for (enum decay_channel channel = DECAY_NONE; channel < DECAY_CHANNELS; channel++)
        count += study->counts.fired[channel][selection];
    return count;
}

/* The errors of the two are taken to be independent. */
static struct figure quotient(struct figure above, struct figure below)
{
    double value = above.value / below.value;
    return (struct figure){value, hypot(above.error, value * below.error) / below.value};
}

struct figure figure_rate_ratio(const struct study *study)
{
    uint64_t classic = figure_fired(study, SELECTION_CLASSIC);
    if (classic < EVENTS_MIN)
        return no_figure;
    return quotient(figure_rate_hz(study, figure_fired(study, SELECTION_MASK0 + study->config.signal.mask)),
                    figure_rate_hz(study, classic));
}

double figure_live_share(const struct study *study)
{
    double rate_hz = figure_rate_hz(study, figure_fired(study, SELECTION_L0)).value;
    return rate_hz > L0_BUDGET_HZ ? L0_BUDGET_HZ / rate_hz : 1;
}

struct figure figure_random_veto(const struct study *study, enum selection selection)
{
    enum decay_channel channel = study->config.signal.channel;
    const struct sample *isolated = &study->counts.accepted[LOAD_ISOLATED][channel];
    if (isolated->kept[selection] < EVENTS_MIN)
        return no_figure;
    struct figure left = quotient(figure_kept(&study->counts.accepted[LOAD_FULL][channel], selection),
                                  figure_kept(isolated, selection));
    return left.value <= 1 && left.error <= random_veto_error_max
               ? (struct figure){1 - left.value, left.error}
               : no_figure;
}

/* NaN where it lies in one of the end bins, which hold all that is beyond them. */
static double quantile_gev2(const struct mass2_spectrum *spectrum, double share)
{
    double left = share * spectrum->count;
    for (int bin = 0; bin < MASS2_BINS; left -= spectrum->bin[bin++])
        if (left < spectrum->bin[bin])
            return bin && bin < MASS2_BINS - 1
                       ? MASS2_LOW_GEV2 + MASS2_BIN_GEV2 * (bin + left / spectrum->bin[bin])
                       : NAN;
    return NAN;
}

/* Its error is how far the quantile moves when `share` moves by its binomial error, which holds for a
 * spectrum of any shape. */
static struct figure quantile_figure(const struct mass2_spectrum *spectrum, double share)
{
    if (spectrum->count < EVENTS_MIN)
        return no_figure;
    double slack = sqrt(share * (1 - share) / spectrum->count);
    double error = (quantile_gev2(spectrum, share + slack) - quantile_gev2(spectrum, share - slack)) / 2;
    return isnan(error) ? no_figure : (struct figure){quantile_gev2(spectrum, share), error};
}

struct figure figure_width_gev2(const struct mass2_spectrum *spectrum)
{
    struct figure low = quantile_figure(spectrum, 0.1587), high = quantile_figure(spectrum, 0.8413);
    return (struct figure){(high.value - low.value) / 2, hypot(low.error, high.error) / 2};
}

struct figure figure_peak_gev2(const struct mass2_spectrum *spectrum)
{
    return quantile_figure(spectrum, 0.5);
}

struct figure figure_muon_suppression(const struct study *study)
{
    const struct measurements *muons = &study->counts.measured[DECAY_MU_NU];
    return quotient((struct figure){1, 0}, figure_share(MAX(muons->taken_for_pions, 1), muons->judged));
}

const char *selection_name(enum selection selection)
{
    static char name[24];
    if (selection < SELECTION_MASK0)
        snprintf(name, sizeof(name), "bit%d", (int)selection - SELECTION_BIT0 + MENU_FIRST_BIT);
    else if (selection < SELECTION_L0)
        return l0tp_mask_name(selection - SELECTION_MASK0);
    else
        snprintf(name, sizeof(name), "accept%d", (int)selection - SELECTION_ACCEPT0);
    return selection == SELECTION_L0        ? "l0"
           : selection == SELECTION_CLASSIC ? "classic"
           : selection == SELECTION_L2      ? "l2"
                                            : name;
}

static const char *line_text(const struct menu_line *line)
{
    return line->name[0] ? line->text : NULL;
}

const char *selection_text(const struct study *study, enum selection selection)
{
    const struct settings *settings = study->config.settings;
    if (selection < SELECTION_MASK0)
        return line_text(&settings->menu.line[MENU_L0][selection - SELECTION_BIT0]);
    if (selection < SELECTION_L0) {
        const struct l0tp_mask *mask = &settings->l0tp.mask[selection - SELECTION_MASK0];
        return mask->downscale ? mask->text : NULL;
    }
    if (selection >= SELECTION_ACCEPT0 && selection < SELECTION_L2)
        return line_text(&settings->menu.line[MENU_L2][selection - SELECTION_ACCEPT0]);
    return selection == SELECTION_L0   ? "all masks"
           : selection == SELECTION_L2 ? "all accept lines, and what is kept regardless"
                                       : "the multiplicity trigger, with the signal mask's vetoes";
}

bool study_has_accept_lines(const struct study *study)
{
    bool has = false;
    for (int line = 0; line < MENU_LINES; line++)
        has |= selection_text(study, SELECTION_ACCEPT0 + line) != NULL;
    return has;
}
