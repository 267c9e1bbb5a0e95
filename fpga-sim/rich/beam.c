#include "fpga-sim/rich/beam.h"

#include "formats/wire/board.h"

void beam_open(struct beam *beam, const struct beam_config *config)
{
    *beam = (struct beam){
        .config = *config,
        .rich = config->given ? NULL : rich_open(config->geometry, config->optics, config->seed),
        .random = {~config->seed},
        .frames = MAX(config->events * (NS_PER_S / FRAME_NS) / config->rate_hz, 1),
        .events_left = config->events,
    };
}

void beam_close(struct beam *beam)
{
    rich_close(beam->rich);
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

int beam_next(struct beam *beam, struct particle *particle)
{
    if (!beam->events_left)
        return 0;

    beam->time_fine = draw_time_fine(beam);
    beam->events_left--;
    particle->time_fine = beam->time_fine;
    particle->truth.count = 0;
    particle->truth.decay = (struct decay){0};
    if (beam->config.given) {
        int status = beam->config.given(beam->config.given_context, particle);
        return status ? status : 1;
    }
    const struct kaon_model *kaons = beam->config.kaons;
    if (kaons)
        kaon_draw(kaons, &beam->random, &particle->truth.decay);
    particle->hit_count = kaons ? rich_decay(beam->rich, &kaons->apparatus, beam->config.load.stray_hits,
                                             particle->hits, &particle->truth)
                                : rich_event(beam->rich, beam->config.load, particle->hits, &particle->truth);
    return 1;
}
