#include "fpga-sim/boards/spill.h"

#include "common/base/error.h"
#include "fpga-sim/boards/flaws.h"
#include "fpga-sim/boards/sides.h"
#include "fpga-sim/boards/tdcs.h"

#include <stdlib.h>
#include <string.h>

/* A particle that is on the boards, but not yet known to open an event or to join one. */
struct arrival {
    struct cluster_span span;
    struct rich_truth truth; /* with a crowd of its own */
};

struct spill {
    const struct spill_sinks *sinks;
    struct spill_extras *extras;
    struct boards *boards; /* for the board stream; or else: */
    struct tdcs *tdcs;
    struct dark_counts {
        struct random random;
        double mean_gap_fine, next_fine;
    } dark;
    struct spill_tally *tally;
    int32_t window_fine;
    struct arrival *waiting; /* by their first cluster */
    size_t waiting_count, waiting_room;
    struct links *links;
    struct sides *sides; /* may be NULL */
    struct flaws flaws;
    struct geometry real_geometry;
};

static int next_particle(struct spill *spill, struct beam *beam, struct particle *particle)
{
    int more = beam_next(beam, particle);
    if (more > 0)
        flaws_apply(&spill->flaws, particle);
    if (more > 0 && spill->tdcs)
        particle->time_fine = MAX(particle->time_fine, TDCS_FIRST_FINE);
    return more;
}

static struct event_rings *copy_of(const struct event_rings *crowd)
{
    return crowd ? memcpy(reallocate(NULL, 1, sizeof(*crowd)), crowd, sizeof(*crowd)) : NULL;
}

static int add_hits(struct spill *spill, const struct particle *particle)
{
    struct cluster_span span;
    if (!particle->hit_count || (spill->tdcs && !tdcs_add(spill->tdcs, particle, &span))) {
        spill->tally->sent++;
        spill->tally->empty++;
        return 0;
    }
    int status = spill->tdcs ? 0 : boards_add(spill->boards, particle, &span);
    if (status)
        return status;

    if (spill->waiting_count == spill->waiting_room)
        spill->waiting = reallocate(spill->waiting, spill->waiting_room = 2 * spill->waiting_room + 64,
                                    sizeof(struct arrival));
    size_t place = spill->waiting_count++;
    for (; place && spill->waiting[place - 1].span.first_fine > span.first_fine; place--)
        spill->waiting[place] = spill->waiting[place - 1];
    spill->waiting[place] = (struct arrival){span, particle->truth};
    spill->waiting[place].truth.crowd = spill->sinks->rings ? copy_of(particle->truth.crowd) : NULL;
    return 0;
}

/* Each counts as a particle of one hit. */
static void add_dark_counts(struct spill *spill, int64_t until_fine)
{
    struct dark_counts *dark = &spill->dark;
    const struct geometry *geometry = &spill->real_geometry;
    while (dark->mean_gap_fine && dark->next_fine < until_fine) {
        struct particle count = {.hit_count = 1};
        count.time_fine = dark->next_fine;
        do
            count.small_hits->channel = random_below(&dark->random, geometry->channel_count);
        while (geometry->tube[count.small_hits->channel].state != TUBE_LIVE);
        add_hits(spill, &count);
        dark->next_fine -= dark->mean_gap_fine * log(1 - random_unit(&dark->random));
    }
}

static int add_particle(struct spill *spill, const struct particle *particle)
{
    add_dark_counts(spill, particle->time_fine);
    if (spill->extras->particle)
        spill->extras->particle(spill->sinks->context, particle);
    if (spill->sides)
        sides_add(spill->sides, particle);
    return add_hits(spill, particle);
}

/* Applies the rule of docs/formats.md to particles, where the builder applies it to clusters. */
static void tally_frame(struct spill *spill, int64_t edge_fine)
{
    struct spill_tally *tally = spill->tally;
    struct margin margin = spill->tdcs ? (struct margin){0} : boards_margin(spill->boards);
    int64_t seam_fine = spill->tdcs ? INT64_MIN : edge_fine + margin_seam_fine(&margin),
            limit_fine = INT64_MIN, stop_fine = 0;
    size_t done = 0;
    for (; done < spill->waiting_count; done++) {
        const struct arrival *arrival = &spill->waiting[done];
        bool opens = arrival->span.first_fine >= limit_fine;
        if (opens && arrival->span.first_fine >= edge_fine)
            break;
        if (opens) {
            limit_fine = arrival->span.first_fine + spill->window_fine;
            stop_fine = arrival->span.first_fine < seam_fine ? seam_fine : INT64_MAX;
        }
        limit_fine = MIN(MAX(limit_fine, arrival->span.last_fine + BUILDER_GLUE_FINE), stop_fine);
        tally->sent++;
        tally->merged += !opens;
        if (spill->sinks->rings)
            spill->sinks->rings(spill->sinks->context, tally->sent - tally->empty - tally->merged - 1,
                                &arrival->truth);
        free((void *)arrival->truth.crowd);
    }
    spill->waiting_count -= done;
    if (done)
        memmove(spill->waiting, spill->waiting + done, spill->waiting_count * sizeof(struct arrival));
    if (spill->sinks->frame)
        spill->sinks->frame(spill->sinks->context, tally);
}

static int send_frames(struct spill *spill, struct beam *beam, uint64_t frames)
{
    struct particle particle;
    int more = next_particle(spill, beam, &particle), status = 0;
    for (uint64_t frame = 0; frame < frames && !status; frame++) {
        int64_t edge_fine = (int64_t)(frame + 1) * FRAME_FINE;
        int64_t until_fine = edge_fine + (spill->tdcs ? SLICE_PHASE_FINE + BOARD_EDGE_FINE : BOARD_EDGE_FINE);
        for (; more > 0 && !status && particle.time_fine < until_fine;
             more = next_particle(spill, beam, &particle))
            status = add_particle(spill, &particle);
        if (more < 0 || status)
            return status ? status : more;
        add_dark_counts(spill, MIN(until_fine, (int64_t)beam->frames * FRAME_FINE - BOARD_EDGE_FINE));
        tally_frame(spill, edge_fine);
        spill->extras->frames++;
        bool ends_burst = frame + 1 == frames;
        if (!(status = spill->tdcs ? tdcs_send_frame(spill->tdcs, ends_burst)
                                   : boards_send_frame(spill->boards, ends_burst)) &&
            !(status = links_end_frame(spill->links)) && spill->sides)
            status = sides_send_frame(spill->sides, ends_burst);
    }
    return status;
}

static int run_hardware(struct spill *spill, struct beam *beam, const struct settings *settings)
{
    struct spill_extras *extras = spill->extras;
    void *context = spill->sinks->context;
    bool is_raw = settings->input.input != INPUT_BOARDS;
    uint64_t frames = beam->frames + (is_raw ? tdcs_tail_frames(&models_of(settings)->boards) : 0);
    spill->links =
        links_open(&(struct links_config){models_of(settings), frames, extras->number, spill->sinks->packet,
                                          extras->garbled, context, &extras->links});
    spill->boards = boards_open(settings, &spill->real_geometry, extras->number, links_send, spill->links);
    if (extras->mtp)
        spill->sides = sides_open(&models_of(settings)->boards, &spill->real_geometry, beam->config.seed,
                                  extras->mtp, context);
    int status = is_raw ? tdcs_open(&spill->tdcs, settings, &spill->real_geometry, spill->links) : 0;
    double dark_hz = is_raw ? models_of(settings)->boards.dark_hz * spill->real_geometry.tube_count : 0;
    spill->dark = (struct dark_counts){
        {beam->config.seed ^ 0xda7c}, dark_hz ? NS_PER_S / FINE_NS / dark_hz : 0, TDCS_FIRST_FINE};
    if (!status)
        status = send_frames(spill, beam, frames);
    tdcs_close(spill->tdcs);
    sides_close(spill->sides);
    free(spill->boards);
    links_close(spill->links);
    return status;
}

int spill_generate(const struct beam_config *beam_config, const struct settings *settings,
                   const struct spill_sinks *sinks, struct spill_extras *extras, struct spill_tally *tally)
{
    *tally = (struct spill_tally){0};
    struct spill *spill = allocate(1, sizeof(*spill));
    spill->sinks = sinks;
    spill->extras = extras;
    spill->tally = tally;
    spill->window_fine = fine_of_ns(settings->detector.merge_window_ns);
    geometry_copy(&spill->real_geometry, beam_config->geometry);
    flaws_displace(&spill->real_geometry, &models_of(settings)->boards);

    struct beam_config real_beam = *beam_config;
    real_beam.geometry = &spill->real_geometry;
    struct beam beam;
    beam_open(&beam, &real_beam);
    int status = beam.frames > UINT32_MAX
                     ? FAIL(ERANGE, "so many events at that rate outlast the frame counter")
                     : flaws_open(&spill->flaws, models_of(settings), beam_config->geometry,
                                  !beam_config->given, settings->input.input != INPUT_BOARDS);
    if (!status)
        status = run_hardware(spill, &beam, settings);
    beam_close(&beam);
    geometry_release(&spill->real_geometry);
    free(spill->flaws.channel);
    for (size_t i = 0; i < spill->waiting_count; i++)
        free((void *)spill->waiting[i].truth.crowd);
    free(spill->waiting);
    free(spill);
    return status;
}
