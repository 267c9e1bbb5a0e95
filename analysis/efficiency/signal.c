#include "analysis/efficiency/signal.h"

#include "analysis/efficiency/figures.h"
#include "analysis/efficiency/stretches.h"
#include "common/base/error.h"

#include <stdlib.h>

enum { TRIAL_EVENTS = 1000 };

/* What kept each isolated event in acceptance, with no downscale on a mask or a line. */
struct trial {
    struct settings settings;
    size_t count[DECAY_CHANNELS];
    uint64_t selections[DECAY_CHANNELS][TRIAL_EVENTS];
};

static void take_stretch(void *context, const struct stretch *stretch, const struct record *record,
                         struct counts *counts)
{
    (void)counts;
    struct trial *trial = context;
    for (size_t i = 0; i < record->particle_count; i++)
        if (record->particle[i].truth.decay.in_acceptance)
            trial->selections[stretch->channel][trial->count[stretch->channel]++] =
                record->outcome[i].selections;
}

static int run_trial(struct trial *trial, const struct study *study)
{
    struct settings *settings = &trial->settings;
    *settings = *study->config.settings;
    for (int mask = 0; mask <= L0TP_CONTROL_MASK; mask++)
        settings->l0tp.mask[mask].downscale = MIN(settings->l0tp.mask[mask].downscale, 1);
    for (int line = 0; line < MENU_LINES; line++)
        settings->menu.line[MENU_L2][line].downscale = MIN(settings->menu.line[MENU_L2][line].downscale, 1);
    models_of(settings)->faults = (struct fault_settings){0}; /* what is unjudged says nothing of the menu */

    struct stretch stretches[DECAY_CHANNELS];
    struct stretch_run run = {&study->config, settings, 0, stretches, 0, take_stretch, trial};
    FOR_CHANNELS (study, channel)
        if (!study->config.signal.channel || channel == study->config.signal.channel)
            stretches[run.count++] = (struct stretch){LOAD_ISOLATED, channel, TRIAL_EVENTS, .seed = channel};
    return stretches_run(&run, NULL);
}

/* The share of the channel that both the mask and the line keep, as far as they are not open. */
static double kept_share(const struct trial *trial, struct signal signal)
{
    uint64_t wanted = (signal.mask == SIGNAL_OPEN ? 0 : selection_bit(SELECTION_MASK0 + signal.mask)) |
                      (signal.line == SIGNAL_OPEN ? 0 : selection_bit(SELECTION_ACCEPT0 + signal.line));
    size_t kept = 0;
    for (size_t i = 0; i < trial->count[signal.channel]; i++)
        kept += (trial->selections[signal.channel][i] & wanted) == wanted;
    return (double)kept / MAX(trial->count[signal.channel], 1);
}

/* pi nu nu counts twice, so that chance does not take it from a mask that keeps several channels alike. */
static enum decay_channel likeliest_channel(const struct study *study, const struct trial *trial)
{
    struct signal signal = study->config.signal;
    enum decay_channel best = DECAY_PI_NU_NU;
    double best_share = 0;
    FOR_CHANNELS (study, channel) {
        signal.channel = channel;
        double share = kept_share(trial, signal) * (channel == DECAY_PI_NU_NU ? 2 : 1);
        if (share > best_share) {
            best_share = share;
            best = channel;
        }
    }
    return best;
}

/* What the pair keeps after its downscales. What the mask keeps by itself breaks a tie. */
static double merit(const struct settings *settings, const struct trial *trial, struct signal signal)
{
    double share = kept_share(trial, signal);
    if (signal.line != SIGNAL_OPEN)
        share /= settings->menu.line[MENU_L2][signal.line].downscale;
    signal.line = SIGNAL_OPEN;
    return (share + 1e-12 * kept_share(trial, signal)) / settings->l0tp.mask[signal.mask].downscale;
}

static bool is_candidate(const struct study *study, enum selection first, int given, int index)
{
    return given == SIGNAL_OPEN ? selection_text(study, first + index) != NULL : index == given;
}

static struct signal best_pair(const struct study *study, const struct trial *trial)
{
    const struct signal given = study->config.signal;
    struct signal best = given;
    double best_merit = -1;
    for (int mask = 0; mask < L0TP_MASKS; mask++)
        for (int line = SIGNAL_OPEN; line < MENU_LINES; line++) {
            bool has_line = line == SIGNAL_OPEN ? !study_has_accept_lines(study)
                                                : is_candidate(study, SELECTION_ACCEPT0, given.line, line);
            if (!has_line || !is_candidate(study, SELECTION_MASK0, given.mask, mask))
                continue;
            struct signal pair = {given.channel, mask, line};
            double pair_merit = merit(study->config.settings, trial, pair);
            if (pair_merit > best_merit) {
                best_merit = pair_merit;
                best = pair;
            }
        }
    return best;
}

int signal_settle(struct study *study)
{
    struct signal *signal = &study->config.signal;
    struct trial *trial = allocate(1, sizeof(*trial));
    int status = run_trial(trial, study);
    if (!status && !signal->channel)
        signal->channel = likeliest_channel(study, trial);
    if (!status)
        *signal = best_pair(study, trial);
    free(trial);
    return status || signal->mask != SIGNAL_OPEN ? status : FAIL(EUSAGE, "the [l0tp] settings have no mask");
}
