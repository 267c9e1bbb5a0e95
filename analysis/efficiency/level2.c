#include "analysis/efficiency/level2.h"

#include "common/base/error.h"
#include "formats/mep/unpack.h"
#include "fpga-sim/readout/readout.h"
#include "gpu-pipe/levels/levels.h"

#include <stdlib.h>

enum { BATCH_EVENTS = 256 };

/* Which items of the record are read out, and what is kept of their verdicts. */
struct reading {
    size_t count;
    bool (*trigger_of)(const struct record *record, size_t item, struct l0tp_trigger *trigger);
    void (*keep)(struct record *record, size_t item, const struct level_verdict *verdict);
};

struct level2 {
    struct record *record;
    struct readout *readout;
    size_t particles_added;
    struct unpacker unpacker;
    struct levels *levels;
    struct level_work work;
    size_t item[BATCH_EVENTS];
};

static int read_out(struct level2 *level2, const struct l0tp_trigger *trigger)
{
    const struct record *record = level2->record;
    for (size_t end = record_near(record, trigger->time_fine, READOUT_HORIZON_FINE).end;
         level2->particles_added < end;)
        readout_add(level2->readout, &record->particle[level2->particles_added++]);
    const struct mep_fragment *fragments;
    size_t count = readout_answer(level2->readout, trigger, &fragments);
    readout_forget(level2->readout, trigger->time_fine - FRAME_FINE);
    return unpack_event(&level2->unpacker, fragments, count, true, &level2->work.batch);
}

static int read_all(struct level2 *level2, struct reading reading)
{
    struct level_batch *batch = &level2->work.batch;
    int status = 0;
    for (size_t item = 0; item < reading.count && !status; level_batch_clear(batch)) {
        struct l0tp_trigger trigger;
        for (; item < reading.count && level_batch_has_room(batch) && !status; item++)
            if (reading.trigger_of(level2->record, item, &trigger)) {
                level2->item[level_batch_count(batch)] = item;
                status = read_out(level2, &trigger);
            }
        if (!status)
            status = levels_run(level2->levels, &level2->work);
        for (size_t i = 0; i < level_batch_count(batch) && !status; i++)
            reading.keep(level2->record, level2->item[i], &level2->work.verdicts[i]);
    }
    return status;
}

static int run(const struct settings *settings, const struct beam_config *beam, struct record *record,
               struct reading reading)
{
    struct level2 *level2 = allocate(1, sizeof(*level2));
    level2->record = record;
    level2->readout = readout_open(settings, beam->geometry, beam->seed);
    int status = levels_open(&level2->levels, settings, beam->geometry, 1);
    if (!status) {
        if (!(status = levels_work_open(level2->levels, &level2->work, BATCH_EVENTS)))
            status = read_all(level2, reading);
        levels_work_close(level2->levels, &level2->work);
        levels_close(level2->levels);
    }
    readout_close(level2->readout);
    free(level2);
    return status;
}

static bool decided_trigger(const struct record *record, size_t item, struct l0tp_trigger *trigger)
{
    *trigger = record->decision[item].trigger;
    return record->decision[item].selections >> SELECTION_L0 & 1;
}

static void keep_selections(struct record *record, size_t item, const struct level_verdict *verdict)
{
    record->decision[item].selections |= verdict->lines << SELECTION_ACCEPT0 | level_accepts(verdict)
                                                                                   << SELECTION_L2;
}

int level2_judge(const struct settings *settings, const struct beam_config *beam, struct record *record)
{
    return run(settings, beam, record,
               (struct reading){record->decision_count, decided_trigger, keep_selections});
}

static bool forced_trigger(const struct record *record, size_t item, struct l0tp_trigger *trigger)
{
    *trigger = (struct l0tp_trigger){.time_fine = record->particle[item].time_fine, .word = L0TP_PHYSICS};
    return record->particle[item].truth.decay.in_acceptance;
}

static void keep_track(struct record *record, size_t item, const struct level_verdict *verdict)
{
    if (verdict->candidate_count == 1)
        record->outcome[item].track = verdict->candidate[0];
}

int level2_probe(const struct settings *settings, const struct beam_config *beam, struct record *record)
{
    return run(settings, beam, record, (struct reading){record->particle_count, forced_trigger, keep_track});
}
