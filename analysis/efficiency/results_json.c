#include "analysis/efficiency/results.h"
#include "formats/wire/mtp.h"

/* Jansson makes no real of NaN, and "o?" packs that as null. */
static json_t *figure_json(struct figure figure)
{
    return json_pack("{so? so?}", "value", json_real(figure.value), "error", json_real(figure.error));
}

static json_t *channel_json(const struct study *study, enum selection selection, enum decay_channel channel)
{
    const struct counts *counts = &study->counts;
    struct figure rate = channel == DECAY_FILE ? (struct figure){NAN, NAN} /* its share is not known */
                                               : figure_rate_hz(study, counts->fired[channel][selection]);
    return json_pack(
        "{so so so so so}", "rate_hz", figure_json(rate), "isolated",
        figure_json(figure_kept(&counts->accepted[LOAD_ISOLATED][channel], selection)), "full_rate",
        figure_json(figure_kept(&counts->accepted[LOAD_FULL][channel], selection)), "surviving_isolated",
        figure_json(figure_kept(&counts->surviving[LOAD_ISOLATED][channel], selection)),
        "surviving_full_rate", figure_json(figure_kept(&counts->surviving[LOAD_FULL][channel], selection)));
}

static json_t *selection_json(const struct study *study, enum selection selection)
{
    json_t *channels = json_object();
    FOR_CHANNELS (study, channel)
        json_object_set_new(channels, channel_name(channel), channel_json(study, selection, channel));
    return json_pack("{ss so so so}", "definition", selection_text(study, selection), "rate_hz",
                     figure_json(figure_rate_hz(study, figure_fired(study, selection))), "random_veto",
                     figure_json(figure_random_veto(study, selection)), "channels", channels);
}

static json_t *peak_json(const struct study *study, enum mass_source source)
{
    const struct mass2_spectrum *spectrum = &study->counts.measured[DECAY_PI_PI0].mass2[source];
    return json_pack("{so so so}", "peak_gev2", figure_json(figure_peak_gev2(spectrum)), "width_gev2",
                     figure_json(figure_width_gev2(spectrum)), "measured",
                     figure_json(figure_mass_measured(study, source)));
}

static json_t *signal_json(const struct signal *signal)
{
    json_t *mask = json_string(selection_name(SELECTION_MASK0 + signal->mask));
    return json_pack("{ss so ss?}", "channel", channel_name(signal->channel), "mask", mask, "line",
                     signal->line == SIGNAL_OPEN ? NULL : selection_name(SELECTION_ACCEPT0 + signal->line));
}

static json_t *file_json(const struct file_channel *file)
{
    json_t *unseen = json_array();
    for (unsigned i = 0; i < file->unseen_count; i++)
        json_array_append_new(unseen, json_integer(file->unseen[i]));
    return json_pack("{sI so}", "decays", (json_int_t)file->count, "unseen_pdg_ids", unseen);
}

/* What the figures hold for. */
static json_t *conditions_json(const struct study *study)
{
    json_t *simplifications = json_array();
    for (const char *const *each = kaon_simplifications(study->config.settings); *each; each++)
        json_array_append_new(simplifications, json_string(*each));
    return json_pack("{so so* s{sf sb sf} so so}", "signal", signal_json(&study->config.signal), "file",
                     study->config.file ? file_json(study->config.file) : NULL, "l0_budget", "rate_hz",
                     L0_BUDGET_HZ, "exceeded", figure_live_share(study) < 1, "live_share",
                     figure_live_share(study), "unjudged", figure_json(figure_unjudged(study)),
                     "simplifications", simplifications);
}

json_t *results_json(const struct study *study)
{
    json_t *selections = json_object(), *acceptance = json_object(), *survival = json_object();
    FOR_SELECTIONS (study, selection)
        json_object_set_new(selections, selection_name(selection), selection_json(study, selection));
    FOR_CHANNELS (study, channel) {
        json_object_set_new(acceptance, channel_name(channel),
                            figure_json(figure_acceptance(study, channel)));
        json_object_set_new(survival, channel_name(channel), figure_json(figure_survival(study, channel)));
    }
    json_t *results = json_pack(
        "{sI sf so so so so so s{so so} so so so}", "events", (json_int_t)study->config.events, "rate_hz",
        figure_rate_hz(study, study->config.events).value, "rich_rate_hz",
        figure_json(figure_rate_hz(study, study->counts.events)), "acceptance", acceptance, "survival",
        survival, "selections", selections, "signal_over_classic", figure_json(figure_rate_ratio(study)),
        "pipi0", "tracks", peak_json(study, MASS_FROM_TRACKS), "rings", peak_json(study, MASS_FROM_RINGS),
        "muon_suppression", figure_json(figure_muon_suppression(study)), "muons_taken_for_pions",
        figure_json(figure_pion_share(study, DECAY_MU_NU)), "pions_taken_for_pions",
        figure_json(figure_pion_share(study, DECAY_PI_NU_NU)));
    json_object_update_new(results, conditions_json(study));
    return results;
}
