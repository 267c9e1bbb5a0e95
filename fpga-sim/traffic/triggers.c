#include "fpga-sim/traffic/triggers.h"

#include "common/input/input.h"
#include "formats/wire/mtp.h"

#include <stdlib.h>
#include <string.h>

int triggers_open(struct triggers *triggers, const char *path)
{
    FILE *file;
    int status = input_open_text(&file, path);
    if (status)
        return status;
    triggers->csv = allocate(1, sizeof(*triggers->csv));
    return csv_start(triggers->csv, file, input_name(path), l0tp_csv_columns);
}

void triggers_close(struct triggers *triggers)
{
    if (triggers->csv)
        fclose(triggers->csv->file);
    free(triggers->csv);
}

/* 1: a trigger is ahead. */
static int look_ahead(struct triggers *triggers)
{
    if (triggers->csv && triggers->taken == triggers->added && !triggers->file_ended) {
        int status = l0tp_csv_next(triggers->csv, &triggers->ahead_burst,
                                   &triggers->ahead[triggers->added % TRIGGERS_AHEAD_MAX]);
        if (status < 0)
            return status;
        triggers->added += status;
        triggers->file_ended = !status;
    }
    return triggers->taken != triggers->added;
}

int triggers_begin_burst(struct triggers *triggers)
{
    triggers->ahead_burst += !triggers->csv && triggers->begun;
    const struct csv *csv = triggers->csv;
    int status = csv ? look_ahead(triggers) : triggers->ahead_burst < triggers->spills;
    if (csv && status > 0 && triggers->begun && triggers->ahead_burst == triggers->burst)
        status = CSV_FAIL(csv, "burst %ju has ended", (uintmax_t)triggers->burst);
    if (csv && !status && !triggers->begun)
        status = FAIL(ENODATA, "%s holds no trigger", csv->path);
    triggers->burst = triggers->ahead_burst;
    triggers->begun = true;
    triggers->burst_ended = false;
    triggers->latest_fine = -FRAME_FINE;
    return status;
}

/* Triggers on `share` of the particles by counting them. Choosing by time would favour those that follow a
 * pause. */
void triggers_offer(struct triggers *triggers, const struct particle *particle)
{
    if (triggers->csv)
        return;
    triggers->credit += triggers->share;
    if (triggers->credit < 1 || !particle->hit_count ||
        particle->time_fine >> 8 <= triggers->latest_fine >> 8)
        return;
    triggers->credit--;
    triggers->latest_fine = particle->time_fine;
    triggers->ahead[triggers->added++ % TRIGGERS_AHEAD_MAX] = (struct l0tp_trigger){
        .time_fine = particle->time_fine, .word = L0TP_PHYSICS, .id[L0TP_RICH] = PRIMITIVE_ALWAYS};
}

int triggers_next(struct triggers *triggers, int64_t before_fine, struct l0tp_trigger *trigger)
{
    int status = 0;
    while (!triggers->burst_ended && (status = look_ahead(triggers)) > 0) {
        *trigger = triggers->ahead[triggers->taken % TRIGGERS_AHEAD_MAX];
        if (triggers->ahead_burst != triggers->burst || trigger->time_fine >= before_fine)
            return 0;
        triggers->taken++;
        triggers->burst_ended = trigger->word == L0TP_END_OF_BURST;
        if (triggers->burst_ended || trigger->word == L0TP_START_OF_BURST)
            continue;
        if (trigger->time_fine < triggers->latest_fine - TRIGGERS_DISORDER_FINE)
            return CSV_FAIL(triggers->csv, "timestamp %s is out of order", triggers->csv->cell[0]);
        triggers->latest_fine = MAX(triggers->latest_fine, trigger->time_fine);
        return 1;
    }
    return MIN(status, 0);
}
