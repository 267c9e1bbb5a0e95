/* A recorded spill through the boards' readout, L1 and L2, on the CPU. */
#include "analysis/efficiency/record.h"

#include "common/base/error.h"
#include "formats/mep/unpack.h"
#include "fpga-sim/readout/readout.h"
#include "gpu-pipe/levels/levels.h"

#include <stdlib.h>

enum { BATCH_EVENTS = 256 };

struct l2_stage {
    enum l2_task task; /* its items are the record's decisions, or to probe, its particles */
    struct record *record;
    struct readout *readout;
    size_t particles_added;
    uint32_t first_number; /* of its events. From 0, every downscaled line would keep each stretch's first */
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

/* False for an item that is not read out. */
static bool trigger_of(const struct l2_stage *stage, size_t item, struct l0tp_trigger *trigger)
{
    const struct record *record = stage->record;
    if (stage->task == L2_JUDGE) {
        *trigger = record->decision[item].trigger;
        return record->decision[item].selections >> SELECTION_L0 & 1;
    }
    *trigger = (struct l0tp_trigger){.time_fine = record->particle[item].time_fine, .word = L0TP_PHYSICS};
    return record->particle[item].truth.decay.in_acceptance;
}

static void keep(struct l2_stage *stage, size_t item, const struct level_verdict *verdict)
{
    uint64_t selections = (uint64_t)verdict->lines << SELECTION_ACCEPT0 | (uint64_t)level_accepts(verdict)
                                                                              << SELECTION_L2;
    if (stage->task == L2_JUDGE)
        stage->record->decision[item].selections |= selections;
    else if (verdict->candidate_count == 1)
        stage->record->outcome[item].track = verdict->candidate[0];
}

static int read_all(struct l2_stage *stage, size_t items)
{
    struct level_batch *batch = &stage->work.batch;
    int status = 0;
    for (size_t item = 0; item < items && !status; level_batch_clear(batch)) {
        struct l0tp_trigger trigger;
        for (; item < items && level_batch_has_room(batch) && !status; item++)
            if (trigger_of(stage, item, &trigger)) {
                stage->item[level_batch_count(batch)] = item;
                status = read_out(stage, &trigger);
            }
        for (size_t i = 0; i < level_batch_count(batch); i++)
            batch->event[i].number += stage->first_number;
        if (!status)
            status = levels_run(stage->levels, &stage->work);
        for (size_t i = 0; i < level_batch_count(batch) && !status; i++)
            keep(stage, stage->item[i], &stage->work.verdicts[i]);
    }
    return status;
}

int l2_stage_run(enum l2_task task, const struct settings *settings, const struct beam_config *beam,
                 struct record *record)
{
    if (geometry_check_boards(beam->geometry))
        return -ERANGE;
    struct l2_stage *stage = allocate(1, sizeof(*stage));
    stage->task = task;
    stage->record = record;
    stage->first_number = random_below(&(struct random){beam->seed ^ 0x12}, INT32_MAX);
    unpacker_set_up(&stage->unpacker, beam->geometry, &settings->straws);
    stage->readout = readout_open(settings, beam->geometry, beam->seed);
    int status = levels_open(&stage->levels, settings, beam->geometry, 1);
    if (!status) {
        if (!(status = levels_work_open(stage->levels, &stage->work, BATCH_EVENTS)))
            status = read_all(stage, task == L2_JUDGE ? record->decision_count : record->particle_count);
        levels_work_close(stage->levels, &stage->work);
        levels_close(stage->levels);
    }
    readout_close(stage->readout);
    free(stage);
    return status;
}
