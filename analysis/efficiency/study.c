#include "analysis/efficiency/study.h"

#include "analysis/efficiency/signal.h"
#include "analysis/efficiency/stretches.h"
#include "common/base/counter.h"
#include "common/base/error.h"

#include <stdlib.h>

/* A stretch is long enough to make its setting up cheap, and short enough to keep many cores busy. */
enum { STRETCH_EVENTS_MAX = 25000, ISOLATED_FRACTION = 20 };

struct job {
    struct study *study;
    struct menu identification; /* with no clause if the signal's line does not look at the ring */
    struct stretch *stretch;
    size_t count;
};

/* The signal's accept line, less all ranges but those on what the RICH says of a track. */
static int make_identification(struct menu *menu, const struct study_config *config)
{
    static const union quantities of_ring = {.radius_mm = 1, .ring_hits = 1, .beta = 1, .mass_gev = 1};
    int status = settings_menu(menu, config->settings, MENU_L2);
    bool looks_at_ring = false;
    for (struct clause *clause = menu->clause; clause < menu->clause + menu->clause_count; clause++) {
        clause->line_bit &= config->signal.line == SIGNAL_OPEN ? 0 : 1U << config->signal.line;
        for (int i = 0; i < QUANTITY_COUNT; i++) {
            if (!of_ring.value[i])
                clause->range[i] = (struct range){UNMEASURED, INFINITY};
            looks_at_ring |= clause->line_bit && clause->range[i].low != UNMEASURED;
        }
    }
    menu->clause_count *= looks_at_ring;
    return status;
}

static void count_selections(uint64_t counts[SELECTIONS], uint64_t selections)
{
    for (; selections; selections &= selections - 1)
        counts[__builtin_ctzll(selections)]++;
}

static enum decay_channel cause_of(const struct record *record, int64_t time_fine)
{
    enum decay_channel cause = DECAY_NONE;
    int64_t nearest_fine = INT64_MAX;
    struct particle_span near = record_near(record, time_fine, record->window_fine);
    for (const struct particle *particle = record->particle + near.first;
         particle < record->particle + near.end; particle++)
        if (particle->hit_count && llabs(particle->time_fine - time_fine) < nearest_fine) {
            nearest_fine = llabs(particle->time_fine - time_fine);
            cause = particle->truth.decay.channel;
        }
    return cause;
}

static void count_rates(struct counts *counts, const struct record *record)
{
    counts->frames += record->frames;
    counts->events += record->events;
    counts->events_unjudged += record->events_unjudged;
    counters_add(&counts->links, &record->links, sizeof(counts->links), 1);
    for (size_t i = 0; i < record->decision_count; i++)
        count_selections(counts->fired[cause_of(record, record->decision[i].time_fine)],
                         record->decision[i].selections);
}

static void sample_add(struct sample *sample, uint64_t selections)
{
    sample->count++;
    count_selections(sample->kept, selections);
}

static void count_kept(struct counts *counts, enum load load, const struct decay *decay, uint64_t selections)
{
    if (decay->in_acceptance)
        sample_add(&counts->accepted[load][decay->channel], selections);
    if (decay->in_acceptance && decay_tracks_survive(decay))
        sample_add(&counts->surviving[load][decay->channel], selections);
}

static void count_by_momentum(struct sample bins[MOMENTUM_BINS], const struct decay *decay,
                              uint64_t selections)
{
    unsigned reach = REACHES_ALL, bin = 0;
    for (const struct decay_track *track = decay->track; track < decay->track + decay->track_count; track++) {
        reach &= track->reach;
        bin = MAX(bin, (unsigned)(track->momentum_gev / MOMENTUM_BIN_GEV));
    }
    if (reach == REACHES_ALL && bin < MOMENTUM_BINS)
        sample_add(&bins[bin], selections);
}

static void spectrum_add(struct mass2_spectrum *spectrum, double mass2_gev2)
{
    spectrum->count++;
    spectrum->bin[(int)fmin(fmax((mass2_gev2 - MASS2_LOW_GEV2) / MASS2_BIN_GEV2, 0), MASS2_BINS - 1)]++;
}

static void note_radius(struct radii *radii, const struct decay *decay, const struct outcome *outcome)
{
    if (outcome->l0.count == 1 && decay->track[0].reach == REACHES_ALL && radii->count < RADIUS_POINTS) {
        radii->point[radii->count].momentum_gev = decay->track[0].momentum_gev;
        radii->point[radii->count++].radius_mm = outcome->l0.ring[0].radius_mm;
    }
}

static void measure(const struct menu *identification, struct measurements *measured,
                    const struct decay *decay, const struct outcome *outcome)
{
    if (outcome->l0.count == 1 && decay->in_acceptance) {
        union quantities alone;
        quantities_set_ring(&alone, &identification->apparatus, outcome->l0.ring);
        spectrum_add(&measured->mass2[MASS_FROM_RINGS], alone.missing_mass2_gev2);
    }
    if (outcome->track.tracks != 1)
        return;
    spectrum_add(&measured->mass2[MASS_FROM_TRACKS], outcome->track.missing_mass2_gev2);
    if (identification->clause_count && decay_tracks_survive(decay)) {
        measured->judged++;
        measured->taken_for_pions += menu_lines(identification, &outcome->track) != 0;
    }
}

/* Only the first stretch of its kind writes to the study itself, and to a part that is that kind's. */
static void count_stretch(void *context, const struct stretch *stretch, const struct record *record,
                          struct counts *counts)
{
    const struct job *job = context;
    struct study *study = job->study;
    if (!stretch->channel)
        count_rates(counts, record);
    if (!stretch->channel && !stretch->number)
        study->stretch_frames = record->frames;
    for (size_t i = 0; i < record->particle_count; i++) {
        const struct decay *decay = &record->particle[i].truth.decay;
        const struct outcome *outcome = &record->outcome[i];
        if (stretch->channel && decay->channel != stretch->channel)
            continue;
        count_kept(counts, stretch->load, decay, outcome->selections);
        if (decay->channel == study->config.signal.channel)
            count_by_momentum(counts->signal[stretch->load], decay, outcome->selections);
        counts->measured[decay->channel].drawn += stretch->load == LOAD_ISOLATED;
        if (stretch->probes)
            measure(&job->identification, &counts->measured[decay->channel], decay, outcome);
        if (stretch->probes && !stretch->number)
            note_radius(&study->radii[decay->channel], decay, outcome);
    }
}

/* A stretch's seed depends on nothing but the study's, its load, its channel and its number. */
static void plan_sample(struct job *job, enum load load, enum decay_channel channel)
{
    const struct study_config *config = &job->study->config;
    bool isolated = load == LOAD_ISOLATED;
    uint64_t left = isolated ? config->events / ISOLATED_FRACTION : config->events;
    uint64_t count = howmany(left, STRETCH_EVENTS_MAX);
    struct random seeds = {random_bits(&(struct random){config->seed}) ^ (LOADS * channel + load)};
    job->stretch = reallocate(job->stretch, job->count + count, sizeof(*job->stretch));
    for (uint64_t number = 0; number < count; number++) {
        uint64_t events = left / (count - number);
        job->stretch[job->count++] = (struct stretch){
            load, channel, events, random_bits(&seeds), number, isolated && channel_is_measured(channel)};
        left -= events;
    }
}

int study_run(struct study *study)
{
    struct study_config *config = &study->config;
    struct job job = {.study = study};
    int status = signal_settle(study);
    if (status || (status = make_identification(&job.identification, config)))
        return status;

    /* The isolated stretches take longest, so they go first. */
    FOR_CHANNELS (study, channel)
        plan_sample(&job, LOAD_ISOLATED, channel);
    plan_sample(&job, LOAD_FULL, DECAY_NONE);
    FOR_CHANNELS (study, channel)
        if (!channel_is_in_mix(channel))
            plan_sample(&job, LOAD_FULL, channel);
    status = stretches_run(&(struct stretch_run){config, config->settings, config->signal.mask, job.stretch,
                                                 job.count, count_stretch, &job},
                           &study->counts);
    free(job.stretch);
    return status;
}
