#include "bench/track_sample.h"

#include "common/base/error.h"
#include "fpga-sim/kaons/detectors.h"
#include "fpga-sim/kaons/kaons.h"

#include <stdlib.h>
#include <string.h>

enum { DRAWS_MAX = 10000, PARTICLES_MAX = 256 };

#define TRIGGER_JITTER_NS 3.0 /* either way */

#define MATCH_MM 2.0F
#define MATCH_SLOPE 1e-4F
#define MATCH_SCATTER_GEV 0.003F /* divided by the momentum, it is added to MATCH_SLOPE */
#define MATCH_MOMENTUM 0.03F
#define MATCH_NS 5.0F

struct scene {
    size_t count;
    struct charged_particle particle[PARTICLES_MAX];
};

static void add_decay(struct scene *scene, const struct decay *decay, double time_ns)
{
    for (unsigned i = 0; i < decay->track_count && scene->count < PARTICLES_MAX; i++) {
        scene->particle[scene->count] = decay_particle(decay, i);
        scene->particle[scene->count++].time_ns = time_ns;
    }
}

static bool suits(const struct decay *decay, enum track_load load)
{
    unsigned accepted = 0;
    for (unsigned i = 0; i < decay->track_count; i++)
        accepted += decay->track[i].reach & REACHES_STRAWS;
    return load == LOAD_BEAM || (accepted == decay->track_count && accepted == (load == LOAD_THREE ? 3 : 1));
}

static int add_trigger(struct scene *scene, struct kaon_model kaons, struct random *random,
                       enum track_load load)
{
    if (load == LOAD_THREE) {
        kaons.settings.decay = DECAY_PI_PI_PI;
        kaons.settings.forced_share = 1;
    }
    for (int draw = 0; draw < DRAWS_MAX; draw++) {
        struct decay decay;
        kaon_draw(&kaons, random, &decay);
        if (suits(&decay, load)) {
            add_decay(scene, &decay, random_between(random, -TRIGGER_JITTER_NS, TRIGGER_JITTER_NS));
            return 0;
        }
    }
    return FAIL(EINVAL, "these settings hardly give a '%s' event within the straws' acceptance",
                value_choice_name(TRACK_LOAD_NAMES, load));
}

static void add_pile_up(struct scene *scene, const struct kaon_model *kaons, struct random *random,
                        double rate_hz)
{
    double mean = rate_hz * (STRAW_MEMORY_NS + STRAW_HORIZON_NS) / NS_PER_S;
    for (unsigned left = random_poisson(random, mean); left; left--) {
        struct decay decay;
        kaon_draw(kaons, random, &decay);
        add_decay(scene, &decay, random_between(random, -STRAW_MEMORY_NS, STRAW_HORIZON_NS));
    }
}

static void note_truth(struct track_truth *truth, const struct straw_model *model, const struct scene *scene,
                       size_t triggering)
{
    for (size_t i = 0; i < scene->count && truth->count < TRUE_TRACKS_MAX; i++) {
        struct track flight = flight_of(&model->apparatus, &scene->particle[i]);
        if (i >= triggering && fabsf(flight.time_ns) > model->settings.track_window_ns + MATCH_NS)
            continue;
        unsigned place = truth->count++;
        if (i < triggering && flight_in_acceptance(&flight)) {
            truth->track[place] = truth->track[truth->sought];
            place = truth->sought++;
        }
        truth->track[place] = flight;
    }
}

int track_sample_simulate(struct track_sample *sample, const struct settings *settings,
                          struct track_recipe recipe)
{
    struct event_batch *batch = &sample->batch;
    size_t hits = recipe.events * STRAW_HITS_MAX;
    *batch = batch_in(reallocate(NULL, 1, batch_bytes(recipe.events, hits)), recipe.events, hits);
    sample->truth = allocate(recipe.events, sizeof(*sample->truth));
    struct straw_model straws = straw_model_of(settings);
    struct kaon_model kaons = kaon_model_of(settings);
    kaons.settings.decay_in_flight = false; /* a particle with a kink has no one true track to score */
    struct random random = {recipe.seed};
    struct scene scene;
    while (straw_batch_has_room(batch)) {
        scene.count = 0;
        int status = add_trigger(&scene, kaons, &random, recipe.load);
        if (status)
            return status;
        size_t triggering = scene.count;
        add_pile_up(&scene, &kaons, &random, recipe.pile_up_hz);
        note_truth(&sample->truth[batch->count], &straws, &scene, triggering);
        int64_t time_fine = random_below(&random, FRAME_FINE);
        unsigned count = straw_response(&straws, &random, scene.particle, scene.count, time_fine,
                                        straw_batch_hits(batch, batch->count));
        straw_batch_add(batch, time_fine, count, EVENT_WHOLE);
    }
    return 0;
}

void track_sample_free(struct track_sample *sample)
{
    free(sample->batch.hits); /* the start of its block */
    free(sample->truth);
}

static float slope_error(const struct track *track, const struct track *truth)
{
    return hypotf(track->slopes.x - truth->slopes.x, track->slopes.y - truth->slopes.y);
}

static bool track_matches(const struct track *track, const struct track *truth)
{
    return track->charge == truth->charge &&
           fabsf(track->momentum_gev / truth->momentum_gev - 1) <= MATCH_MOMENTUM &&
           hypotf(track->x_mm - truth->x_mm, track->y_mm - truth->y_mm) <= MATCH_MM &&
           slope_error(track, truth) <= MATCH_SLOPE + MATCH_SCATTER_GEV / truth->momentum_gev &&
           fabsf(track->time_ns - truth->time_ns) <= MATCH_NS;
}

void track_score_event(struct track_score *score, const struct track_truth *truth,
                       const struct event_tracks *tracks)
{
    unsigned taken = 0, found = 0;
    for (const struct track *track = tracks->track; track < tracks->track + tracks->count; track++) {
        unsigned i = 0;
        while (i < truth->count && (taken >> i & 1 || !track_matches(track, &truth->track[i])))
            i++;
        score->ghosts += i == truth->count;
        taken |= i < truth->count ? 1U << i : 0;
        if (i >= truth->sought)
            continue;
        const struct track *real = &truth->track[i];
        found++;
        score->momentum_error2 += pow(track->momentum_gev / real->momentum_gev - 1, 2);
        score->slope_error2 += pow(slope_error(track, real), 2) / 2;
        score->time_error2_ns2 += pow(track->time_ns - real->time_ns, 2);
    }
    score->events++;
    score->flagged += tracks->flaw != EVENT_WHOLE;
    score->sought_events += truth->sought > 0;
    score->whole_events += truth->sought > 0 && found == truth->sought;
    score->sought += truth->sought;
    score->found += found;
    score->tracks += tracks->count;
}

bool tracks_are_equal(const struct event_tracks *a, const struct event_tracks *b)
{
    return a->flaw == b->flaw && a->count == b->count &&
           !memcmp((const char *)a->track, (const char *)b->track, a->count * sizeof(struct track));
}

int tracks_check(const struct tracker *tracker, const struct event_batch *distinct,
                 const struct event_tracks *tracks, size_t events)
{
    for (size_t event = 0; event < MIN(distinct->count, events); event++) {
        struct event_tracks want = {.flaw = distinct->flaw[event]};
        if (!want.flaw)
            tracker_run_event(tracker, straw_batch_hits(distinct, event), batch_hit_count(distinct, event),
                              &want);
        for (size_t copy = event; copy < events; copy += distinct->count)
            if (!tracks_are_equal(&want, &tracks[copy]))
                return FAIL(EIO, "event %zu has other tracks than it has by itself on the CPU", copy);
    }
    return 0;
}
