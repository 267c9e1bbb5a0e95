#include "fpga-sim/l0tp/output.h"

#include <stdlib.h>

static void flush(struct l0tp_output *output)
{
    if (output->held.word && output->sink)
        output->sink(output->context, &output->held);
    output->held.word = 0;
}

static void signal_word(struct l0tp_output *output, int64_t time_fine, uint8_t word)
{
    flush(output);
    output->held = (struct l0tp_trigger){.time_fine = time_fine, .word = word};
    flush(output);
}

void l0tp_output_begin(struct l0tp_output *output)
{
    for (enum l0tp_line line = 0; line < L0TP_LINES; line++)
        output->changes[line] = output->on[line] = false;
    output->driven[L0TP_ERROR] = false;
    output->last_period = INT32_MIN;
    signal_word(output, 0, L0TP_START_OF_BURST);
}

static void show_line(struct l0tp_output *output, enum l0tp_line line, int64_t time_fine)
{
    bool on = output->driven[line] || output->changes[line] % 2;
    if (on != output->on[line])
        signal_word(output, time_fine, L0TP_CHOKE_ON + 2 * line + !on);
    output->on[line] = on;
}

static int64_t next_change_fine(const struct l0tp_output *output, enum l0tp_line line)
{
    const struct value_numbers *times_us =
        line == L0TP_CHOKE ? &output->settings->choke_us : &output->settings->error_us;
    unsigned next = output->changes[line];
    return next < times_us->count ? llround(times_us->item[next] * 1000 / FINE_NS) : INT64_MAX;
}

/* Brings the choke and error lines up to that time. */
static void advance(struct l0tp_output *output, int64_t time_fine)
{
    for (;;) {
        enum l0tp_line line = next_change_fine(output, L0TP_ERROR) < next_change_fine(output, L0TP_CHOKE)
                                  ? L0TP_ERROR
                                  : L0TP_CHOKE;
        int64_t change_fine = next_change_fine(output, line);
        if (change_fine > time_fine)
            break;
        output->changes[line]++;
        show_line(output, line, change_fine);
    }
    for (enum l0tp_line line = 0; line < L0TP_LINES; line++)
        show_line(output, line, time_fine);
}

void l0tp_output_offer(struct l0tp_output *output, const struct l0tp_trigger *candidate, double ready_ns)
{
    struct l0tp_counts *counts = output->counts;
    advance(output, candidate->time_fine);
    int64_t period = candidate->time_fine >> 8;
    bool joins = output->held.word && period == output->last_period && !(output->held.word & candidate->word);
    bool crowded = !joins && llabs(period - output->last_period) < (int64_t)output->settings->spacing_periods;
    uint64_t *drop = output->on[L0TP_CHOKE]                                           ? &counts->dropped_choke
                     : output->on[L0TP_ERROR]                                         ? &counts->dropped_error
                     : l0tp_is_late(output->settings, candidate->time_fine, ready_ns) ? &counts->dropped_late
                     : crowded ? &counts->dropped_spacing
                               : NULL;
    counts->candidates += !joins || drop;
    if (drop) {
        ++*drop;
        return;
    }
    for (unsigned mask = 0; mask < L0TP_MASKS; mask++)
        counts->mask[mask].sent += candidate->masks >> mask & 1;
    counts->mask[L0TP_CONTROL_MASK].sent += !!(candidate->word & L0TP_CONTROL);
    if (joins) {
        output->held.word |= candidate->word;
        output->held.masks |= candidate->masks;
        return;
    }
    flush(output);
    counts->triggers++;
    output->held = *candidate;
    output->last_period = period;
}

void l0tp_output_end(struct l0tp_output *output, int64_t time_fine)
{
    advance(output, time_fine);
    signal_word(output, time_fine, L0TP_END_OF_BURST);
}
