#include "analysis/efficiency/results.h"
#include "analysis/reports/chart.h"
#include "analysis/reports/report.h"

#define BLUE "#2563b0"
#define ORANGE "#e08a1e"
#define GREEN "#2e8b57"
#define GREY "#8a94a0"

static const char *const channel_colour[] = {
    [DECAY_PI_NU_NU] = BLUE, [DECAY_MU_NU] = ORANGE, [DECAY_PI_PI0] = GREEN};

static const struct axis momentum_axis = {0,          MOMENTUM_BINS *MOMENTUM_BIN_GEV, false, false,
                                          UNIT_PLAIN, "True momentum, GeV/c"};

static void write_key(FILE *page, const char *colour, const char *name, const char *rest)
{
    fprintf(page, "<span style=\"color:%s;margin-right:1.5em\">&#9679;&nbsp;%s%s</span>\n", colour, name,
            rest);
}

static void draw_efficiency(const struct study *study, const struct axis *up, enum load load,
                            enum selection selection, const char *colour, FILE *page)
{
    fprintf(page, "<g stroke=\"%s\" fill=\"%s\">", colour, colour);
    for (int bin = 0; bin < MOMENTUM_BINS; bin++) {
        struct figure kept = figure_kept(&study->counts.signal[load][bin], selection);
        double x = chart_position(&momentum_axis, (bin + 0.5) * MOMENTUM_BIN_GEV);
        if (!isnan(kept.value))
            fprintf(page,
                    "<path stroke-width=\"6\" stroke-linecap=\"round\" d=\"M%.1f %.1fh0\"/><path d=\"M%.1f "
                    "%.1fV%.1f\"/>",
                    x, chart_position(up, kept.value), x, chart_position(up, kept.value - kept.error),
                    chart_position(up, fmin(kept.value + kept.error, 1)));
    }
    fputs("</g>\n", page);
}

static void plot_efficiency(const struct study *study, FILE *page)
{
    enum selection signal = SELECTION_MASK0 + study->config.signal.mask;
    const struct {
        enum load load;
        enum selection selection;
        const char *colour;
    } curves[] = {{LOAD_ISOLATED, SELECTION_CLASSIC, GREY},
                  {LOAD_ISOLATED, signal, BLUE},
                  {LOAD_FULL, signal, ORANGE},
                  {LOAD_FULL, SELECTION_L2, GREEN}};
    fprintf(
        page,
        "<h2>Efficiency against momentum</h2>\n<p>Of the events of %s whose tracks all aim at every "
        "detector, decays in flight included, by the fastest track. The dashed lines bound the acceptance of "
        "a lone track.\n<p>",
        channel_name(study->config.signal.channel));
    for (size_t i = 0; i < COUNT_OF(curves); i++)
        write_key(page, curves[i].colour, selection_name(curves[i].selection),
                  curves[i].load == LOAD_FULL ? " at the full rate" : " isolated");
    struct axis up = {0, 1, false, true, UNIT_SHARE, "Events kept, %"};
    chart_begin(page, "Efficiency against momentum", &momentum_axis, &up);
    chart_line(page, &momentum_axis, ANALYSIS_MIN_GEV, "budget");
    chart_line(page, &momentum_axis, ANALYSIS_MAX_GEV, "budget");
    for (size_t i = 0; i < COUNT_OF(curves); i++)
        draw_efficiency(study, &up, curves[i].load, curves[i].selection, curves[i].colour, page);
    chart_end(page, NULL, 0);
}

static void draw_radii(const struct study *study, const struct axis *up, enum decay_channel channel,
                       float mass_gev, FILE *page)
{
    const struct radii *radii = &study->radii[channel];
    fprintf(page, "<path stroke=\"%s\" stroke-width=\"2.5\" stroke-linecap=\"round\" opacity=\".6\" d=\"",
            channel_colour[channel]);
    for (size_t i = 0; i < radii->count; i++)
        fprintf(page, "M%.1f %.1fh0", chart_position(&momentum_axis, radii->point[i].momentum_gev),
                chart_position(up, radii->point[i].radius_mm));

    enum { STEPS = 600 };
    struct apparatus apparatus = settings_apparatus(study->config.settings);
    fputs("\"/>\n<path fill=\"none\" stroke=\"#1c2330\" stroke-width=\".7\" d=\"", page);
    for (int step = 0; step <= STEPS; step++) {
        double momentum_gev = momentum_axis.high * step / STEPS;
        double radius_mm = particle_radius_mm(&apparatus, mass_gev, momentum_gev);
        fprintf(page, "%c%.1f %.1f", step && radius_mm > up->low ? 'L' : 'M',
                chart_position(&momentum_axis, momentum_gev), chart_position(up, radius_mm));
    }
    fputs("\"/>\n", page);
}

static void plot_radius(const struct study *study, FILE *page)
{
    fputs("<h2>Radius against momentum</h2>\n<p>The radius that L0 found, for isolated pinunu and munu. "
          "The lines are the true radii; a pion that has decayed gives a muon's ring.\n<p>",
          page);
    write_key(page, channel_colour[DECAY_PI_NU_NU], "pions", "");
    write_key(page, channel_colour[DECAY_MU_NU], "muons", "");
    double radius_max_mm = study->config.settings->finder.radius_max_mm;
    struct axis up = {0.4 * radius_max_mm, 1.06 * radius_max_mm, false, true, UNIT_PLAIN, "Found radius, mm"};
    chart_begin(page, "Radius against momentum", &momentum_axis, &up);
    draw_radii(study, &up, DECAY_PI_NU_NU, PION_GEV, page);
    draw_radii(study, &up, DECAY_MU_NU, MUON_GEV, page);
    chart_end(page, NULL, 0);
}

static void draw_spectrum(const struct mass2_spectrum *spectrum, const struct axis *across,
                          const struct axis *up, const char *colour, FILE *page)
{
    enum { JOINED = 20 };
    fprintf(page, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"1.5\" d=\"M%d %d", colour, CHART_LEFT,
            CHART_BOTTOM);
    for (int first = 0; first < MASS2_BINS && spectrum->count; first += JOINED) {
        double count = 0, end_gev2 = MASS2_LOW_GEV2 + (first + JOINED) * MASS2_BIN_GEV2;
        for (int bin = first; bin < first + JOINED; bin++)
            count += spectrum->bin[bin];
        if (end_gev2 > across->low && end_gev2 <= across->high)
            fprintf(page, "V%.1fH%.1f", chart_position(up, count / spectrum->count),
                    chart_position(across, end_gev2));
    }
    fputs("\"/>\n", page);
}

static void plot_missing_mass(const struct study *study, enum mass_source source, const char *title,
                              FILE *page)
{
    fprintf(page,
            "<h2>%s</h2>\n<p>For a pion and the nominal kaon, of a channel's isolated "
            "events in acceptance. The dashed line is the pi0's.\n<p>",
            title);
    FOR_CHANNELS (study, channel)
        if (channel_is_measured(channel))
            write_key(page, channel_colour[channel], channel_name(channel), "");
    struct axis across = {-0.12, 0.14, false, false, UNIT_PLAIN, "Squared missing mass, GeV&sup2;"},
                up = {1e-4, 1, true, true, UNIT_SHARE, "Events in each 0.002 GeV&sup2;, %"};
    chart_begin(page, title, &across, &up);
    chart_line(page, &across, PI0_GEV * PI0_GEV, "budget");
    FOR_CHANNELS (study, channel)
        if (channel_is_measured(channel))
            draw_spectrum(&study->counts.measured[channel].mass2[source], &across, &up,
                          channel_colour[channel], page);
    chart_end(page, NULL, 0);
}

void results_write_page(const struct study *study, FILE *page)
{
    FILE *text = report_begin(page);
    struct sheet sheet = {text, .page = page};
    fputs("<title>Rates and efficiencies</title>\n<h1>Rates and efficiencies</h1>\n", page);
    results_show_beam(study, &sheet);
    results_show_warnings(study, &sheet);
    results_show_signal(study, &sheet);
    results_show_simplifications(study, &sheet);
    plot_efficiency(study, page);
    results_show_tables(study, &sheet);
    plot_radius(study, page);
    plot_missing_mass(study, MASS_FROM_TRACKS, "Squared missing mass from tracks", page);
    plot_missing_mass(study, MASS_FROM_RINGS, "Squared missing mass from rings alone", page);
    report_end(page, text, study->config.settings);
}
