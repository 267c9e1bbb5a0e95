#include "tests/trigger/l1/rig.h"

#include "common/base/error.h"
#include "formats/mep/unpack.h"
#include "fpga-sim/kaons/kaons.h"
#include "fpga-sim/readout/readout.h"
#include "tests/support/support.h"

#include <stdlib.h>

static struct geometry geometry;

static size_t simulate(const struct settings *settings, uint64_t seed, size_t particles,
                       enum decay_channel channel, struct readout *readout, struct outcome *outcomes,
                       int64_t *times_fine)
{
    struct kaon_model kaons = kaon_model_of(settings);
    struct beam beam;
    beam_open(&beam, &(struct beam_config){&geometry, &settings->finder, RICH_TYPICAL, seed, particles, 10e6,
                                           .kaons = &kaons});
    size_t count = 0;
    for (struct particle particle; beam_next(&beam, &particle) > 0;) {
        readout_add(readout, &particle);
        outcomes[count].decay = particle.truth.decay;
        times_fine[count] = particle.time_fine;
        count += particle.truth.decay.channel == channel && particle.truth.decay.in_acceptance;
    }
    beam_close(&beam);
    return count;
}

static void judge_all(const struct settings *settings, struct readout *readout, const int64_t *times_fine,
                      size_t count, struct outcome *outcomes)
{
    static struct unpacker unpacker;
    struct levels *levels;
    struct level_work work;
    unpacker_set_up(&unpacker, NULL, &settings->straws);
    assert_int_equal(levels_open(&levels, settings, &geometry, 1), 0);
    assert_int_equal(levels_work_open(levels, &work, 500), 0);
    for (size_t next = 0; next < count; level_batch_clear(&work.batch)) {
        while (next < count && level_batch_has_room(&work.batch)) {
            const struct mep_fragment *fragments;
            size_t fragment_count = readout_answer(
                readout, &(struct l0tp_trigger){times_fine[next++], .word = L0TP_PHYSICS}, &fragments);
            assert_int_equal(unpack_event(&unpacker, fragments, fragment_count, true, &work.batch), 0);
        }
        assert_int_equal(levels_run(levels, &work), 0);
        for (size_t i = 0; i < level_batch_count(&work.batch); i++)
            outcomes[work.batch.event[i].number].verdict = work.verdicts[i];
    }
    levels_work_close(levels, &work);
    levels_close(levels);
}

size_t rig_study(const struct settings *settings, uint64_t seed, size_t particles, enum decay_channel channel,
                 struct outcome **outcomes)
{
    geometry_default(&geometry);
    struct readout *readout = readout_open(settings, &geometry, seed);
    int64_t *times_fine = allocate(particles, sizeof(*times_fine));
    *outcomes = allocate(particles, sizeof(**outcomes));
    size_t count = simulate(settings, seed, particles, channel, readout, *outcomes, times_fine);
    judge_all(settings, readout, times_fine, count, *outcomes);
    free(times_fine);
    readout_close(readout);
    return count;
}

const union quantities *rig_own_candidate(const struct outcome *outcome)
{
    for (unsigned i = 0; i < outcome->verdict.candidate_count; i++)
        if (fabsf(outcome->verdict.candidate[i].momentum_gev / outcome->decay.track[0].momentum_gev - 1) <
            0.05F)
            return &outcome->verdict.candidate[i];
    return NULL;
}
