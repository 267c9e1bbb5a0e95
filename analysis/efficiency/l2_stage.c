#include "analysis/efficiency/l2_stage.h"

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

struct l2_stage {
    struct record *record;
    struct readout *readout;
    size_t particles_added;
    struct unpacker unpacker;
    struct levels *levels;
    struct level_work work;
    size_t item[BATCH_EVENTS];
};

static int read_out(struct l2_stage *stage, const struct l0tp_trigger *trigger)
{
    const struct record *record = stage->record;
    for (size_t end = record_near(record, trigger->time_fine, READOUT_HORIZON_FINE).end;
         stage->particles_added < end;)
        readout_add(stage->readout, &record->particle[stage->particles_added++]);
    const struct mep_fragment *fragments;
    size_t count = readout_answer(stage->readout, trigger, &fragments);
    readout_forget(stage->readout, trigger->time_fine - FRAME_FINE);
    return unpack_event(&stage->unpacker, fragments, count, true, &stage->work.batch);
}

static int read_all(struct l2_stage *stage, struct reading reading)
{
    struct level_batch *batch = &stage->work.batch;
    int status = 0;
    for (size_t item = 0; item < reading.count && !status; level_batch_clear(batch)) {
        struct l0tp_trigger trigger;
        for (; item < reading.count && level_batch_has_room(batch) && !status; item++)
            if (reading.trigger_of(stage->record, item, &trigger)) {
                stage->item[level_batch_count(batch)] = item;
                status = read_out(stage, &trigger);
            }
        if (!status)
            status = levels_run(stage->levels, &stage->work);
        for (size_t i = 0; i < level_batch_count(batch) && !status; i++)
            reading.keep(stage->record, stage->item[i], &stage->work.verdicts[i]);
    }
    return status;
}

static int run(const struct settings *settings, const struct beam_config *beam, struct record *record,
               struct reading reading)
{
    struct l2_stage *stage = allocate(1, sizeof(*stage));
    stage->record = record;
    stage->readout = readout_open(settings, beam->geometry, beam->seed);
    int status = levels_open(&stage->levels, settings, beam->geometry, 1);
    if (!status) {
        if (!(status = levels_work_open(stage->levels, &stage->work, BATCH_EVENTS)))
            status = read_all(stage, reading);
        levels_work_close(stage->levels, &stage->work);
        levels_close(stage->levels);
    }
    readout_close(stage->readout);
    free(stage);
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

int l2_stage_judge(const struct settings *settings, const struct beam_config *beam, struct record *record)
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

int l2_stage_probe(const struct settings *settings, const struct beam_config *beam, struct record *record)
{
    return run(settings, beam, record, (struct reading){record->particle_count, forced_trigger, keep_track});
}
