#include "analysis/efficiency/results.h"

/* Jansson makes no real of NaN, and "o?" packs that as null. */
static json_t *figure_json(struct figure figure)
{
    return json_pack("{so? so?}", "value", json_real(figure.value), "error", json_real(figure.error));
}

static json_t *selection_json(const struct study *study, enum selection selection)
{
    json_t *channels = json_object();
    FOR_CHANNELS (channel)
        json_object_set_new(
            channels, channel_name(channel),
            json_pack(
                "{so so so}", "rate_hz", figure_json(figure_rate_hz(study, study->fired[channel][selection])),
                "isolated", figure_json(figure_kept(&study->accepted[LOAD_ISOLATED][channel], selection)),
                "full_rate", figure_json(figure_kept(&study->accepted[LOAD_FULL][channel], selection))));
    return json_pack("{ss so so so}", "definition", selection_text(study, selection), "rate_hz",
                     figure_json(figure_rate_hz(study, figure_fired(study, selection))), "random_veto",
                     figure_json(figure_random_veto(study, selection)), "channels", channels);
}

static json_t *peak_json(const struct study *study, enum mass_source source)
{
    const struct mass2_spectrum *spectrum = &study->measured[DECAY_PI_PI0].mass2[source];
    return json_pack(
        "{so so so}", "peak_gev2", figure_json(figure_peak_gev2(spectrum)), "width_gev2",
        figure_json(figure_width_gev2(spectrum)), "measured",
        figure_json(figure_share(spectrum->count, study->accepted[LOAD_ISOLATED][DECAY_PI_PI0].count)));
}

json_t *results_json(const struct study *study)
{
    json_t *selections = json_object(), *acceptance = json_object();
    FOR_SELECTIONS (study, selection)
        json_object_set_new(selections, selection_name(selection), selection_json(study, selection));
    FOR_CHANNELS (channel)
        json_object_set_new(acceptance, channel_name(channel),
                            figure_json(figure_acceptance(study, channel)));
    return json_pack("{sI sf so so so so s{so so} so so so}", "events", (json_int_t)study->config.events,
                     "rate_hz", figure_rate_hz(study, study->config.events).value, "rich_rate_hz",
                     figure_json(figure_rate_hz(study, study->events)), "acceptance", acceptance,
                     "selections", selections, "signal_over_classic", figure_json(figure_rate_ratio(study)),
                     "pipi0", "tracks", peak_json(study, MASS_FROM_TRACKS), "rings",
                     peak_json(study, MASS_FROM_RINGS), "muon_suppression",
                     figure_json(figure_muon_suppression(study)), "muons_taken_for_pions",
                     figure_json(figure_pion_share(study, DECAY_MU_NU)), "pions_taken_for_pions",
                     figure_json(figure_pion_share(study, DECAY_PI_NU_NU)));
}
