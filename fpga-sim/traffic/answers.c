#include "fpga-sim/traffic/answers.h"

#include "common/base/interrupt.h"
#include "formats/wire/mtp.h"
#include "fpga-sim/readout/packer.h"

#include <stdlib.h>

/* At 10 MHz, chance puts a particle this near to one trigger in seven. */
enum { NEAR_FINE = 80, JUDGED_TRIGGERS_MIN = 50 };

struct burst {
    struct answers *answers;
    struct triggers *triggers;
    struct readout *readout;
    struct packer packer;
    int status; /* of the particle sink, which has no way to fail */

    int64_t now_ns;
    struct spill_extras extras;
    uint64_t lap_start_frames;
    uint64_t timed, unfounded; /* triggers that a particle should have caused, and those with none near */
};

static int send_mep(void *context, const uint8_t *packet, size_t length)
{
    const struct burst *burst = context;
    return burst->answers->sink(burst->answers->context, packet, length, burst->now_ns);
}

static int answer(struct burst *burst, const struct l0tp_trigger *trigger)
{
    bool special = l0tp_is_special(trigger->word);
    burst->answers->special_triggers += special;
    burst->answers->triggers += !special;
    if (!special && !(trigger->id[L0TP_RICH] & PRIMITIVE_FRAME_UNJUDGED)) {
        burst->timed++;
        burst->unfounded += readout_nearest_fine(burst->readout, trigger->time_fine) > NEAR_FINE;
    }
    if (burst->timed >= JUDGED_TRIGGERS_MIN && 2 * burst->unfounded > burst->timed)
        return FAIL(
            EINVAL,
            "most triggers of burst %ju have no particle: give the --seed, --events, --rate and settings of "
            "the boards that they came from, and --as-live if those sent to a port",
            (uintmax_t)burst->triggers->burst);
    const struct mep_fragment *fragments;
    size_t count = readout_answer(burst->readout, trigger, &fragments);
    burst->now_ns = llround(trigger->time_fine * FINE_NS);
    return packer_add(&burst->packer, fragments, count);
}

static int answer_before(struct burst *burst, int64_t time_fine)
{
    struct l0tp_trigger trigger;
    int status;
    while ((status = triggers_next(burst->triggers, time_fine, &trigger)) > 0)
        if ((status = interrupt_came() ? -ECANCELED : answer(burst, &trigger)))
            break;
    return status;
}

static void take_particle(void *context, const struct particle *in_lap)
{
    struct burst *burst = context;
    struct particle particle = *in_lap;
    particle.time_fine += burst->lap_start_frames * FRAME_FINE;
    if (particle.crowd_hits && !burst->status)
        burst->status = FAIL(E2BIG, "the model of the readout takes particles of up to %d hits, not %u",
                             SMALL_HITS_MAX, particle.hit_count);
    if (burst->status || (burst->status = answer_before(burst, particle.time_fine - READOUT_HORIZON_FINE)))
        return;
    readout_forget(burst->readout, particle.time_fine - READOUT_HORIZON_FINE - TRIGGERS_DISORDER_FINE);
    readout_add(burst->readout, &particle);
    triggers_offer(burst->triggers, &particle);
}

static int drop_l0_packet(void *context, const uint8_t *payload, size_t length)
{
    (void)payload, (void)length;
    return interrupt_came() ? -ECANCELED : ((struct burst *)context)->status;
}

static int simulate_burst(struct burst *burst)
{
    const struct traffic_options *traffic = burst->answers->traffic;
    uint64_t laps = burst->answers->as_live ? boards_live_laps(traffic) : 1;
    struct spill_sinks sinks = {.packet = drop_l0_packet, .context = burst};
    int status = 0;
    for (uint64_t lap = 0; lap < laps && !status; lap++) {
        burst->lap_start_frames = burst->extras.frames;
        status = traffic_generate_with(traffic, howmany(traffic_file_events(traffic), laps),
                                       burst->answers->settings, burst->answers->geometry, &sinks,
                                       &burst->extras, &(struct spill_tally){0});
    }
    return status ? status : burst->status ? burst->status : answer_before(burst, INT64_MAX);
}

int answers_send_burst(struct answers *answers, struct triggers *triggers)
{
    if (geometry_check_boards(answers->geometry))
        return -ERANGE;
    uint16_t spill = triggers->burst;
    struct burst *burst = allocate(1, sizeof(*burst));
    burst->answers = answers;
    burst->triggers = triggers;
    burst->extras =
        (struct spill_extras){.number = spill, .particle = take_particle, .threads = answers->threads};
    burst->readout = readout_open(answers->settings, answers->geometry, answers->traffic->seed + spill);
    burst->packer.mep_events = answers->mep_events;
    burst->packer.bytes_max = answers->settings->network.mtu - IP_AND_UDP_BYTES;
    burst->packer.sink = send_mep;
    burst->packer.context = burst;

    int status = answer(burst, &(struct l0tp_trigger){.word = L0TP_START_OF_BURST});
    if (!status)
        status = simulate_burst(burst);
    int64_t end_fine = MAX((int64_t)burst->extras.frames * FRAME_FINE, triggers->latest_fine);
    if (!status || status == -ECANCELED)
        status = answer(burst, &(struct l0tp_trigger){.time_fine = end_fine, .word = L0TP_END_OF_BURST});
    answers->bursts++;
    answers->frames += burst->extras.frames;
    readout_close(burst->readout);
    free(burst);
    return status;
}

int answers_send_at_rate(struct answers *answers, double trigger_rate_hz)
{
    struct triggers triggers = {.share = trigger_rate_hz / answers->traffic->rate_hz, .spills = 1};
    triggers_begin_burst(&triggers);
    return answers_send_burst(answers, &triggers);
}
