#include "fpga-sim/rich/beam.h"

#include "common/base/error.h"
#include "formats/wire/board.h"

#include <stdlib.h>
#include <string.h>

void beam_open(struct beam *beam, const struct beam_config *config)
{
    *beam = (struct beam){
        .config = *config,
        .rich = config->given ? NULL : rich_open(config->geometry, config->optics, config->seed),
        .random = {~config->seed},
        .frames = MAX(config->events * (NS_PER_S / FRAME_NS) / config->rate_hz, 1),
        .events_left = config->events,
        .crowd_hits = allocate(EVENT_HITS_MAX, sizeof(*beam->crowd_hits)),
        .crowd_rings = allocate(1, sizeof(*beam->crowd_rings)),
    };
}

void beam_close(struct beam *beam)
{
    rich_close(beam->rich);
    free(beam->crowd_hits);
    free(beam->crowd_rings);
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

static int next_of_any_size(struct beam *beam, struct particle *particle)
{
    particle->crowd_hits = beam->crowd_hits;
    if (beam->config.given) {
        int status = beam->config.given(beam->config.given_context, particle);
        if (status)
            return status;
    } else {
        particle->hit_count = rich_crowd(beam->rich, beam->config.crowd, beam->crowd_hits, beam->crowd_rings);
        particle->truth.crowd = beam->crowd_rings;
    }
    if (particle->hit_count <= SMALL_HITS_MAX) {
        memcpy(particle->small_hits, beam->crowd_hits, particle->hit_count * sizeof(struct hit));
        particle->crowd_hits = NULL;
    }
    return 1;
}

int beam_next(struct beam *beam, struct particle *particle)
{
    if (!beam->events_left)
        return 0;

    beam->time_fine = draw_time_fine(beam);
    beam->events_left--;
    particle->time_fine = beam->time_fine;
    particle->truth.count = 0;
    particle->truth.decay = (struct decay){0};
    particle->truth.crowd = NULL;
    particle->crowd_hits = NULL;
    if (beam->config.given || beam->config.crowd.rings)
        return next_of_any_size(beam, particle);
    const struct kaon_model *kaons = beam->config.kaons;
    if (kaons)
        kaon_draw(kaons, &beam->random, &particle->truth.decay);
    particle->hit_count =
        kaons ? rich_decay(beam->rich, &kaons->apparatus, beam->config.load.stray_hits, particle->small_hits,
                           &particle->truth)
              : rich_event(beam->rich, beam->config.load, particle->small_hits, &particle->truth);
    return 1;
}
