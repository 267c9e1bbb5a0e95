#include "analysis/efficiency/figures.h"

#include "common/base/clock.h"
#include "fpga-sim/l0tp/summary.h"

struct figure figure_share(uint64_t part, uint64_t whole)
{
    if (!whole)
        return (struct figure){NAN, NAN};
    double share = (double)part / whole;
    return (struct figure){share, sqrt(whole * share * (1 - share) + 0.25) / (whole + 1)};
}

struct figure figure_rate_hz(const struct study *study, uint64_t count)
{
    double seconds = study->frames * FRAME_NS / NS_PER_S;
    return (struct figure){count / seconds, sqrt(MAX(count, 1)) / seconds};
}

uint64_t figure_fired(const struct study *study, enum selection selection)
{
    uint64_t count = 0;
    for (enum decay_channel channel = DECAY_NONE; channel < DECAY_CHANNELS; channel++)
        count += study->fired[channel][selection];
    return count;
}

/* The errors of the two are taken to be independent. */
static struct figure quotient(struct figure above, struct figure below)
{
    double value = below.value ? above.value / below.value : NAN;
    return (struct figure){value, hypot(above.error, value * below.error) / below.value};
}

struct figure figure_rate_ratio(const struct study *study)
{
    return quotient(figure_rate_hz(study, figure_fired(study, SELECTION_MASK0 + study->config.signal_mask)),
                    figure_rate_hz(study, figure_fired(study, SELECTION_CLASSIC)));
}

struct figure figure_random_veto(const struct study *study, enum selection selection)
{
    struct figure left = quotient(figure_kept(&study->accepted[LOAD_FULL][DECAY_PI_NU_NU], selection),
                                  figure_kept(&study->accepted[LOAD_ISOLATED][DECAY_PI_NU_NU], selection));
    return (struct figure){1 - left.value, left.error};
}

static double quantile_gev2(const struct mass2_spectrum *spectrum, double share)
{
    double left = share * spectrum->count;
    for (int bin = 0; bin < MASS2_BINS; left -= spectrum->bin[bin++])
        if (left < spectrum->bin[bin])
            return MASS2_LOW_GEV2 + MASS2_BIN_GEV2 * (bin + left / spectrum->bin[bin]);
    return NAN;
}

/* Its error is how far the quantile moves when `share` moves by its binomial error, which holds for a
 * spectrum of any shape. */
static struct figure quantile_figure(const struct mass2_spectrum *spectrum, double share)
{
    double slack = sqrt(share * (1 - share) / spectrum->count);
    return (struct figure){quantile_gev2(spectrum, share),
                           (quantile_gev2(spectrum, share + slack) - quantile_gev2(spectrum, share - slack)) /
                               2};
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
    const struct measurements *muons = &study->measured[DECAY_MU_NU];
    return quotient((struct figure){1, 0}, figure_share(MAX(muons->taken_for_pions, 1), muons->judged));
}

const char *selection_name(enum selection selection)
{
    static char accept[24];
    if (selection < SELECTION_L0)
        return l0tp_mask_name(selection - SELECTION_MASK0);
    snprintf(accept, sizeof(accept), "accept%d", (int)selection - SELECTION_ACCEPT0);
    return selection == SELECTION_L0        ? "l0"
           : selection == SELECTION_CLASSIC ? "classic"
           : selection == SELECTION_L2      ? "l2"
                                            : accept;
}

const char *selection_text(const struct study *study, enum selection selection)
{
    const struct settings *settings = study->config.settings;
    if (selection < SELECTION_L0) {
        const struct l0tp_mask *mask = &settings->l0tp.mask[selection - SELECTION_MASK0];
        return mask->downscale ? mask->text : NULL;
    }
    if (selection >= SELECTION_ACCEPT0 && selection < SELECTION_L2) {
        const struct menu_line *line = &settings->menu.line[MENU_L2][selection - SELECTION_ACCEPT0];
        return line->name[0] ? line->text : NULL;
    }
    return selection == SELECTION_L0   ? "all masks"
           : selection == SELECTION_L2 ? "all accept lines, and what is kept regardless"
                                       : "the multiplicity trigger, with the signal mask's vetoes";
}
