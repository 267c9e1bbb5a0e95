#include "fpga-sim/rich/beam.h"

#include "common/base/error.h"
#include "common/base/prefetch.h"
#include "formats/wire/board.h"

#include <stdlib.h>
#include <string.h>

enum { BUNCH_PARTICLES = 256, BUNCH_CROWDS = 8, BEAM_THREADS_MAX = 32, PREFETCH_PARTICLES = 2 };

struct bunch {
    struct rich_model *rich;
    struct particle *particles;
    struct crowd {
        struct hit hits[EVENT_HITS_MAX];
        struct event_rings rings;
    } * crowds;
};

static void keep_hits(struct particle *particle, struct hit *hits)
{
    bool is_small = particle->hit_count <= SMALL_HITS_MAX;
    particle->crowd_hits = is_small ? NULL : hits;
    if (is_small)
        memcpy(particle->small_hits, hits, particle->hit_count * sizeof(*hits));
}

static void simulate(const struct beam_config *config, struct bunch *bunch, unsigned place)
{
    struct particle *particle = &bunch->particles[place];
    struct rich_truth *truth = &particle->truth;
    if (config->crowd.rings) {
        struct crowd *crowd = &bunch->crowds[place];
        particle->hit_count = rich_crowd(bunch->rich, config->crowd, crowd->hits, &crowd->rings);
        truth->crowd = &crowd->rings;
        keep_hits(particle, crowd->hits);
    } else if (config->kaons) {
        truth->decay = (struct decay){0};
        kaon_draw(config->kaons, rich_random(bunch->rich), &truth->decay);
        particle->hit_count = rich_decay(bunch->rich, &config->kaons->apparatus, config->load.stray_hits,
                                         particle->small_hits, truth);
    } else {
        particle->hit_count = rich_event(bunch->rich, config->load, particle->small_hits, truth);
    }
}

static int make_bunch(void *state, uint64_t job)
{
    const struct beam *beam = state;
    struct bunch *bunch = &beam->bunches[job % beam->bunch_count];
    uint64_t first = job * beam->bunch_particles;
    for (unsigned place = 0; place < MIN(beam->bunch_particles, beam->config.events - first); place++) {
        *rich_random(bunch->rich) = random_stream(beam->config.seed, first + place);
        simulate(&beam->config, bunch, place);
    }
    return 0;
}

static void open_bunches(struct beam *beam)
{
    const struct beam_config *config = &beam->config;
    unsigned helpers = MIN(MAX(config->threads, 1), BEAM_THREADS_MAX) - 1;
    beam->rich = rich_open(config->geometry, config->optics, 0);
    beam->makers = (struct batch_threads){
        .work = make_bunch, .state = beam, .threads_max = helpers, .owner_works = true};
    beam->bunch_particles = config->crowd.rings ? BUNCH_CROWDS : BUNCH_PARTICLES;
    beam->bunch_count = 3 * helpers + 1;
    beam->bunches = allocate(beam->bunch_count, sizeof(*beam->bunches));
    for (unsigned i = 0; i < beam->bunch_count; i++)
        beam->bunches[i] =
            (struct bunch){rich_fork(beam->rich), allocate(beam->bunch_particles, sizeof(struct particle)),
                           config->crowd.rings ? allocate(BUNCH_CROWDS, sizeof(struct crowd)) : NULL};
}

void beam_open(struct beam *beam, const struct beam_config *config)
{
    *beam = (struct beam){
        .config = *config,
        .random = {~config->seed},
        .frames = MAX(config->events * (NS_PER_S / FRAME_NS) / config->rate_hz, 1),
        .events_left = config->events,
    };
    if (config->given)
        beam->given_hits = allocate(EVENT_HITS_MAX, sizeof(*beam->given_hits));
    else
        open_bunches(beam);
}

void beam_close(struct beam *beam)
{
    batch_threads_close(&beam->makers);
    for (unsigned i = 0; i < beam->bunch_count; i++) {
        rich_close(beam->bunches[i].rich);
        free(beam->bunches[i].particles);
        free(beam->bunches[i].crowds);
    }
    free(beam->bunches);
    rich_close(beam->rich);
    free(beam->given_hits);
}

/* Nothing reaches over the spill's end, so that it can be sent in a loop. */
static double draw_time_fine(struct beam *beam)
{
    double end_fine = (double)beam->frames * FRAME_FINE - BOARD_EDGE_FINE, draw = random_unit(&beam->random);
    if (beam->config.isolated)
        return end_fine * (beam->config.events - beam->events_left + draw / 2) / beam->config.events;

    /* A Poisson process with a known count is that many uniform times; this is the earliest of those left. */
    return beam->time_fine - (end_fine - beam->time_fine) * expm1(log(draw) / beam->events_left);
}

static int take_given(struct beam *beam, struct particle *particle)
{
    particle->truth = (struct rich_truth){0};
    particle->crowd_hits = beam->given_hits;
    int status = beam->config.given(beam->config.given_context, particle);
    if (status)
        return status;
    keep_hits(particle, beam->given_hits);
    return 1;
}

/* The bunches before `job` are spent, so their places are free for later ones. */
static void await_bunch(struct beam *beam, uint64_t job)
{
    uint64_t jobs = howmany(beam->config.events, beam->bunch_particles);
    while (beam->makers.added < MIN(job + beam->bunch_count, jobs))
        batch_threads_add(&beam->makers, false);
    batch_threads_await(&beam->makers, job + 1);
}

static int take_simulated(struct beam *beam, uint64_t index, struct particle *particle)
{
    uint64_t job = index / beam->bunch_particles;
    unsigned place = index % beam->bunch_particles;
    if (!place)
        await_bunch(beam, job);
    const struct particle *made = &beam->bunches[job % beam->bunch_count].particles[place];
    if (place + PREFETCH_PARTICLES < beam->bunch_particles) { /* another core wrote it */
        const struct particle *later = made + PREFETCH_PARTICLES;
        prefetch_bytes(later, 2 * CACHE_LINE_BYTES, TO_READ);
        prefetch_bytes(&later->crowd_hits, sizeof(*later) - offsetof(struct particle, crowd_hits), TO_READ);
    }
    particle->hit_count = made->hit_count;
    particle->crowd_hits = made->crowd_hits;
    particle->truth = made->truth;
    if (!made->crowd_hits)
        memcpy(particle->small_hits, made->small_hits, made->hit_count * sizeof(struct hit));
    return 1;
}

int beam_next(struct beam *beam, struct particle *particle)
{
    if (!beam->events_left)
        return 0;
    particle->time_fine = beam->time_fine = draw_time_fine(beam);
    uint64_t index = beam->config.events - beam->events_left--;
    return beam->config.given ? take_given(beam, particle) : take_simulated(beam, index, particle);
}
