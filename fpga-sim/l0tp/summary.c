#include "fpga-sim/l0tp/summary.h"

#include "common/base/text.h"

static double rate_hz(const struct l0tp_counts *counts, uint64_t count)
{
    return counts->frames ? count / (counts->frames * FRAME_NS / NS_PER_S) : 0;
}

const char *l0tp_mask_name(unsigned mask)
{
    static char name[16];
    snprintf(name, sizeof(name), "mask%u", mask);
    return mask == L0TP_CONTROL_MASK ? "control_mask" : name;
}

#define COUNT_JSON(name) json_object_set_new(object, #name, json_integer(counts->name));

static json_t *input_json(const struct l0tp_input_counts *counts, bool used)
{
    json_t *object = json_pack("{sb}", "used", used);
    L0TP_INPUT_COUNTERS(COUNT_JSON)
    return object;
}

json_t *l0tp_summary_json(const struct l0tp *l0tp, const struct l0tp_settings *settings, uint64_t refused)
{
    const struct l0tp_counts *counts = l0tp_counts(l0tp);
    json_t *inputs = json_object(), *masks = json_object();
    for (enum l0tp_input i = 0; i < L0TP_INPUTS; i++)
        if (counts->input[i].packets)
            json_object_set_new(inputs, value_choice_name(L0TP_INPUT_NAMES, i),
                                input_json(&counts->input[i], l0tp_uses(l0tp, i)));
    for (unsigned i = 0; i <= L0TP_CONTROL_MASK; i++) {
        const struct l0tp_mask_counts *mask = &counts->mask[i];
        if (settings->mask[i].downscale)
            json_object_set_new(masks, l0tp_mask_name(i),
                                json_pack("{ss sI sI sI sf}", "mask", settings->mask[i].text, "matched",
                                          (json_int_t)mask->matched, "kept", (json_int_t)mask->kept, "sent",
                                          (json_int_t)mask->sent, "rate_hz", rate_hz(counts, mask->sent)));
    }
    json_t *object = json_pack("{sf sI}", "rate_hz", rate_hz(counts, counts->triggers), "datagrams_refused",
                               (json_int_t)refused);
    L0TP_COUNTERS(COUNT_JSON)
    json_object_update_new(object, json_pack("{so so}", "inputs", inputs, "masks", masks));
    return object;
}

static void print_inputs(FILE *file, const struct l0tp *l0tp)
{
    const char *const row = "%-13s %10s %8s %8s %12s %8s %8s %12s%s\n";
    fprintf(file, row, "Input", "packets", "missing", "unread", "primitives", "late", "behind", "overwritten",
            "");
    for (enum l0tp_input i = 0; i < L0TP_INPUTS; i++) {
        const struct l0tp_input_counts *input = &l0tp_counts(l0tp)->input[i];
        if (input->packets)
            fprintf(file, row, value_choice_name(L0TP_INPUT_NAMES, i), count_text(input->packets),
                    count_text(input->packets_missing),
                    count_text(input->packets_unread + input->packets_overflowed),
                    count_text(input->primitives), count_text(input->primitives_late),
                    count_text(input->primitives_behind), count_text(input->primitives_overwritten),
                    l0tp_uses(l0tp, i) ? "" : "  (in no mask)");
    }
}

void l0tp_summary_print(FILE *file, const struct l0tp *l0tp, const struct l0tp_settings *settings,
                        uint64_t refused)
{
    const struct l0tp_counts *counts = l0tp_counts(l0tp);
    print_inputs(file, l0tp);
    fprintf(file, "\n%-13s %10s %10s %10s %10s\n", "Mask", "matched", "kept", "sent", "kHz");
    for (unsigned i = 0; i <= L0TP_CONTROL_MASK; i++)
        if (settings->mask[i].downscale)
            fprintf(file, "%-13s %10s %10s %10s %10.1f  %s\n", l0tp_mask_name(i),
                    count_text(counts->mask[i].matched), count_text(counts->mask[i].kept),
                    count_text(counts->mask[i].sent), rate_hz(counts, counts->mask[i].sent) / 1e3,
                    settings->mask[i].text);
    fprintf(file, "\nTriggers      %s, or %.1f kHz, in %s frames of %s burst%s\n",
            count_text(counts->triggers), rate_hz(counts, counts->triggers) / 1e3, count_text(counts->frames),
            count_text(counts->bursts), counts->bursts == 1 ? "" : "s");
    fprintf(file, "Dropped       %s in choke, %s in error, %s late, %s too near another\n",
            count_text(counts->dropped_choke), count_text(counts->dropped_error),
            count_text(counts->dropped_late), count_text(counts->dropped_spacing));
    if (refused)
        fprintf(file, "Refused       %s datagrams that are no MTP of the seven sources\n",
                count_text(refused));
}
