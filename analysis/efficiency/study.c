#include "analysis/efficiency/study.h"

#include "common/base/error.h"
#include "trigger/l0/events/builder.h"

#include <stdlib.h>
#include <string.h>

enum { SPILL_EVENTS_MAX = 50000, ISOLATED_FRACTION = 20 };

/* Isolated particles are then 500 ns apart or more, which is longer than the straws remember. */
static const double isolated_rate_hz = 1e6;

/* The signal is laid over the full rate, so its own pile-up can only lower the efficiency that we quote. */
static const double overlaid_share = 0.05;

struct job {
    struct study *study;
    struct settings settings;
    struct menu identification;
    struct l0_stage *stage;
    struct random seeds;
    struct record record;
};

/* The signal's accept line, less all ranges but those on what the RICH says of a track. */
static int make_identification(struct menu *menu, const struct study_config *config)
{
    static const union quantities of_ring = {.radius_mm = 1, .ring_hits = 1, .beta = 1, .mass_gev = 1};
    int status = settings_menu(menu, config->settings, MENU_L2);
    for (struct clause *clause = menu->clause; clause < menu->clause + menu->clause_count; clause++) {
        clause->line_bit &= 1U << config->signal_line;
        for (int i = 0; i < QUANTITY_COUNT; i++)
            if (!of_ring.value[i])
                clause->range[i] = (struct range){UNMEASURED, INFINITY};
    }
    return status;
}

static void share_decisions(struct record *record)
{
    for (const struct decision *decision = record->decision;
         decision < record->decision + record->decision_count; decision++) {
        struct particle_span near = record_near(record, decision->time_fine, record->window_fine);
        for (size_t i = near.first; i < near.end; i++)
            record->outcome[i].selections |= decision->selections;
    }
}

static void count_selections(uint64_t counts[SELECTIONS], uint32_t selections)
{
    for (; selections; selections &= selections - 1)
        counts[__builtin_ctz(selections)]++;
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

static void count_rates(struct study *study, const struct record *record)
{
    study->frames += record->frames;
    study->events += record->events;
    for (size_t i = 0; i < record->decision_count; i++)
        count_selections(study->fired[cause_of(record, record->decision[i].time_fine)],
                         record->decision[i].selections);
}

static void sample_add(struct sample *sample, uint32_t selections)
{
    sample->count++;
    count_selections(sample->kept, selections);
}

static void count_kept(struct study *study, enum load load, const struct decay *decay, uint32_t selections)
{
    if (decay->in_acceptance)
        sample_add(&study->accepted[load][decay->channel], selections);
    unsigned bin = decay->track[0].momentum_gev / MOMENTUM_BIN_GEV;
    if (decay->channel == DECAY_PI_NU_NU && decay->track[0].reach == REACHES_ALL && bin < MOMENTUM_BINS)
        sample_add(&study->signal[load][bin], selections);
}

static void spectrum_add(struct mass2_spectrum *spectrum, double mass2_gev2)
{
    spectrum->count++;
    spectrum->bin[(int)fmin(fmax((mass2_gev2 - MASS2_LOW_GEV2) / MASS2_BIN_GEV2, 0), MASS2_BINS - 1)]++;
}

static void measure(const struct job *job, const struct decay *decay, const struct outcome *outcome)
{
    struct measurements *measured = &job->study->measured[decay->channel];
    const struct ring *ring = outcome->l0.count == 1 ? outcome->l0.ring : NULL;
    if (ring && decay->track[0].reach == REACHES_ALL && measured->point_count < RADIUS_POINTS) {
        measured->point[measured->point_count].momentum_gev = decay->track[0].momentum_gev;
        measured->point[measured->point_count++].radius_mm = ring->radius_mm;
    }
    if (ring && decay->in_acceptance) {
        union quantities alone;
        quantities_set_ring(&alone, &job->identification.apparatus, ring);
        spectrum_add(&measured->mass2[MASS_FROM_RINGS], alone.missing_mass2_gev2);
    }
    if (outcome->track.tracks == 1) {
        spectrum_add(&measured->mass2[MASS_FROM_TRACKS], outcome->track.missing_mass2_gev2);
        measured->judged += job->identification.clause_count > 0;
        measured->taken_for_pions += menu_lines(&job->identification, &outcome->track) != 0;
    }
}

static int run_spill(struct job *job, enum load load, enum decay_channel channel,
                     const struct beam_config *beam)
{
    struct study *study = job->study;
    struct record *record = &job->record;
    bool measures = load == LOAD_ISOLATED && channel_is_measured(channel);
    record->particle_count = record->decision_count = record->events = 0;
    int status = l0_stage_run(job->stage, beam, record);
    if (status || (status = l2_stage_run(L2_JUDGE, &job->settings, beam, record)) ||
        (measures && (status = l2_stage_run(L2_PROBE, &job->settings, beam, record))))
        return status;

    share_decisions(record);
    if (!channel)
        count_rates(study, record);
    for (size_t i = 0; i < record->particle_count; i++) {
        const struct decay *decay = &record->particle[i].truth.decay;
        if (!channel || decay->channel == channel)
            count_kept(study, load, decay, record->outcome[i].selections);
        study->measured[decay->channel].drawn += load == LOAD_ISOLATED;
        if (measures)
            measure(job, decay, &record->outcome[i]);
    }
    return 0;
}

/* The natural mix for DECAY_NONE; otherwise that channel, alone or overlaid on the mix. */
static int run_pass(struct job *job, enum load load, enum decay_channel channel)
{
    const struct study_config *config = &job->study->config;
    bool isolated = load == LOAD_ISOLATED, overlaid = !isolated && channel;
    struct kaon_model kaons = kaon_model_of(config->settings);
    kaons.settings.decay = channel;
    kaons.settings.forced_share = overlaid ? overlaid_share : 1;
    struct beam_config beam = {
        .geometry = config->geometry,
        .optics = &config->settings->finder,
        .load.stray_hits = config->stray_hits,
        .rate_hz = isolated ? isolated_rate_hz : config->rate_hz / (1 - overlaid * overlaid_share),
        .kaons = &kaons,
        .isolated = isolated,
    };
    uint64_t left = isolated ? config->events / ISOLATED_FRACTION : config->events;
    int status = 0;
    for (uint64_t spills = howmany(left, SPILL_EVENTS_MAX); spills && !status;
         spills--, left -= beam.events) {
        beam.events = left / spills;
        beam.seed = random_bits(&job->seeds);
        status = run_spill(job, load, channel, &beam);
    }
    return status;
}

int study_run(struct study *study)
{
    const struct study_config *config = &study->config;
    struct job *job = allocate(1, sizeof(*job));
    job->study = study;
    job->seeds.state = config->seed;

    /* Neither the back end nor the queues change a decision. The study feeds one packet at a time, which is
     * slow on a GPU, so it takes the CPU and one queue. */
    job->settings = *config->settings;
    job->settings.finder.backend = BACKEND_CPU;
    job->settings.network.queues_log2 = 0;
    strcpy(job->settings.trigger.gpus, "0");

    size_t room = MIN(config->events, SPILL_EVENTS_MAX);
    job->record = (struct record){
        allocate(room, sizeof(struct particle)), allocate(room, sizeof(struct outcome)),
        .window_fine = fine_of_ns(config->settings->detector.merge_window_ns) + BUILDER_GLUE_FINE};
    int status = l0_stage_open(&job->stage, &job->settings, config->signal_mask);
    if (!status && !(status = make_identification(&job->identification, config)))
        status = run_pass(job, LOAD_FULL, DECAY_NONE);
    if (!status)
        status = run_pass(job, LOAD_FULL, DECAY_PI_NU_NU);
    for (enum decay_channel channel = DECAY_PI_NU_NU; channel < DECAY_CHANNELS && !status; channel++)
        status = run_pass(job, LOAD_ISOLATED, channel);
    l0_stage_close(job->stage);
    free(job->record.particle);
    free(job->record.outcome);
    free(job->record.decision);
    free(job);
    return status;
}
