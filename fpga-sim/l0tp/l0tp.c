#include "fpga-sim/l0tp/l0tp.h"

#include "common/base/error.h"
#include "common/base/queue.h"
#include "fpga-sim/l0tp/output.h"

#include <stdlib.h>
#include <string.h>

enum { SLOTS = 16384, FIFO_BYTES = 1 << 21, CALIBRATION_BIT = 1 << 15 };

/* A frame is read this long after its last input's packet has come. */
static const double read_delay_ns = 1600;

struct input {
    bool used;
    struct queue fifo;
    uint64_t packets; /* of this burst */
    uint32_t next_frame;
    struct slot {
        int64_t time_fine;
        uint16_t id; /* 0 for an empty slot */
    } slot[SLOTS];
};

struct l0tp {
    const struct l0tp_settings *settings;
    struct l0tp_counts counts;
    struct l0tp_output output;
    bool in_burst;
    uint64_t frames;   /* read in this burst */
    int64_t seen_fine; /* the latest time that has been looked up */
    struct input input[L0TP_INPUTS];
};

static int check_schedule(const char *key, const struct value_numbers *times_us)
{
    for (unsigned i = 1; i < times_us->count; i++)
        if (times_us->item[i] <= times_us->item[i - 1])
            return FAIL(EINVAL, "%s: the times must rise, but %g follows %g", key, times_us->item[i],
                        times_us->item[i - 1]);
    return 0;
}

int l0tp_open(struct l0tp **opened, const struct l0tp_settings *settings, l0tp_sink *sink, void *context)
{
    if (check_schedule("choke_us", &settings->choke_us) || check_schedule("error_us", &settings->error_us))
        return -EINVAL;
    struct l0tp *l0tp = *opened = allocate(1, sizeof(*l0tp));
    l0tp->settings = settings;
    l0tp->output = (struct l0tp_output){settings, &l0tp->counts, sink, .context = context};
    l0tp->input[settings->control].used = settings->mask[L0TP_CONTROL_MASK].downscale;
    l0tp->input[settings->reference].used = true;
    for (enum l0tp_input i = 0; i < L0TP_INPUTS; i++) {
        for (unsigned mask = 0; mask <= L0TP_CONTROL_MASK; mask++)
            l0tp->input[i].used |= settings->mask[mask].cared[i] != 0;
        queue_open(&l0tp->input[i].fifo, FIFO_BYTES, sizeof(struct l0tp_packet));
    }
    return 0;
}

void l0tp_close(struct l0tp *l0tp)
{
    for (enum l0tp_input i = 0; l0tp && i < L0TP_INPUTS; i++)
        queue_close(&l0tp->input[i].fifo);
    free(l0tp);
}

bool l0tp_uses(const struct l0tp *l0tp, enum l0tp_input input)
{
    return l0tp->input[input].used;
}

const struct l0tp_counts *l0tp_counts(const struct l0tp *l0tp)
{
    return &l0tp->counts;
}

void l0tp_set_choke(struct l0tp *l0tp, bool on)
{
    l0tp->output.driven[L0TP_CHOKE] = on;
}

static int64_t slot_number(const struct l0tp *l0tp, int64_t time_fine)
{
    return time_fine >> (8 - l0tp->settings->fine_bits);
}

static void store(struct l0tp *l0tp, const struct l0tp_packet *packet)
{
    struct l0tp_input_counts *counts = &l0tp->counts.input[packet->input];
    for (unsigned i = 0; i < packet->header.count; i++) {
        int64_t time_fine = primitive_time_fine(packet->primitives[i]), number = slot_number(l0tp, time_fine);
        struct slot *slot = &l0tp->input[packet->input].slot[number & (SLOTS - 1)];
        counts->primitives_behind += time_fine <= l0tp->seen_fine;
        counts->primitives_overwritten += slot->id && slot_number(l0tp, slot->time_fine) == number;
        *slot = (struct slot){time_fine, packet->primitives[i].id};
    }
}

static uint16_t id_near(const struct l0tp *l0tp, enum l0tp_input input, int64_t time_fine)
{
    uint16_t id = 0;
    for (int64_t step = -1; step <= 1; step++) {
        const struct slot *slot =
            &l0tp->input[input].slot[(slot_number(l0tp, time_fine) + step) & (SLOTS - 1)];
        if (llabs(slot->time_fine - time_fine) < (int64_t)l0tp->settings->input[input].cut_fine)
            id |= slot->id;
    }
    return id;
}

static bool fires(struct l0tp *l0tp, unsigned number, const uint16_t id[L0TP_INPUTS])
{
    const struct l0tp_mask *mask = &l0tp->settings->mask[number];
    if (!mask->downscale)
        return false;
    for (enum l0tp_input i = 0; i < L0TP_INPUTS; i++)
        if ((id[i] & mask->cared[i]) != mask->wanted[i])
            return false;
    struct l0tp_mask_counts *counts = &l0tp->counts.mask[number];
    bool kept = counts->matched++ % mask->downscale == 0;
    counts->kept += kept;
    return kept;
}

static void look_up(struct l0tp *l0tp, struct primitive primitive, enum l0tp_word kind, double ready_ns)
{
    struct l0tp_trigger candidate = {.time_fine = primitive_time_fine(primitive), .word = kind};
    l0tp->seen_fine = MAX(l0tp->seen_fine, candidate.time_fine);
    bool calibrates = false;
    for (enum l0tp_input i = 0; i < L0TP_INPUTS; i++) {
        candidate.id[i] = l0tp->input[i].used ? id_near(l0tp, i, candidate.time_fine) : 0;
        calibrates |= (candidate.id[i] & CALIBRATION_BIT) != 0;
    }
    for (unsigned mask = 0; kind == L0TP_PHYSICS && mask < L0TP_MASKS; mask++)
        candidate.masks |= fires(l0tp, mask, candidate.id) << mask;
    if (kind == L0TP_PHYSICS ? candidate.masks || calibrates : fires(l0tp, L0TP_CONTROL_MASK, candidate.id))
        l0tp_output_offer(&l0tp->output, &candidate, ready_ns);
}

/* The two inputs take turns by time. `control` may be NULL. */
static void look_up_all(struct l0tp *l0tp, const struct l0tp_packet *reference,
                        const struct l0tp_packet *control, double ready_ns)
{
    unsigned controls = control ? control->header.count : 0;
    for (unsigned r = 0, c = 0; r < reference->header.count || c < controls;)
        if (c == controls || (r < reference->header.count && primitive_time_fine(reference->primitives[r]) <=
                                                                 primitive_time_fine(control->primitives[c])))
            look_up(l0tp, reference->primitives[r++], L0TP_PHYSICS, ready_ns);
        else
            look_up(l0tp, control->primitives[c++], L0TP_CONTROL, ready_ns);
}

/* Reads the next packet of every input, whatever frame numbers they carry. Does nothing while an input has
 * none. */
static void read_frame(struct l0tp *l0tp)
{
    const struct l0tp_settings *settings = l0tp->settings;
    const struct l0tp_packet *packet[L0TP_INPUTS] = {0};
    for (enum l0tp_input i = 0; i < L0TP_INPUTS; i++)
        if (l0tp->input[i].used && !(packet[i] = queue_peek(&l0tp->input[i].fifo, NULL)))
            return;

    double ready_ns = 0;
    for (enum l0tp_input i = 0; i < L0TP_INPUTS; i++)
        if (packet[i]) {
            store(l0tp, packet[i]);
            ready_ns = fmax(ready_ns, packet[i]->arrival_ns + read_delay_ns);
        }
    assert(packet[settings->reference]);
    look_up_all(l0tp, packet[settings->reference],
                settings->mask[L0TP_CONTROL_MASK].downscale ? packet[settings->control] : NULL, ready_ns);
    for (enum l0tp_input i = 0; i < L0TP_INPUTS; i++)
        if (packet[i])
            queue_pop(&l0tp->input[i].fifo);
    l0tp->frames++;
    l0tp->counts.frames++;
}

static void begin_burst(struct l0tp *l0tp)
{
    l0tp->in_burst = true;
    l0tp->frames = 0;
    l0tp->seen_fine = INT64_MIN;
    l0tp->counts.bursts++;
    for (struct input *input = l0tp->input; input < l0tp->input + L0TP_INPUTS; input++) {
        input->packets = input->next_frame = 0;
        if (input->used)
            memset(input->slot, 0, sizeof(input->slot));
    }
    l0tp_output_begin(&l0tp->output);
}

void l0tp_take(struct l0tp *l0tp, const struct l0tp_packet *packet)
{
    struct input *input = &l0tp->input[packet->input];
    struct l0tp_input_counts *counts = &l0tp->counts.input[packet->input];
    counts->packets++;
    counts->primitives += packet->header.count;
    if (!input->used)
        return;
    if (!l0tp->in_burst)
        begin_burst(l0tp);
    counts->packets_missing += MAX(packet->header.frame, input->next_frame) - input->next_frame;
    input->next_frame = MAX(packet->header.frame + 1, input->next_frame);
    for (unsigned i = 0; i < packet->header.count; i++)
        counts->primitives_late += l0tp_is_late(l0tp->settings, primitive_time_fine(packet->primitives[i]),
                                                packet->arrival_ns + read_delay_ns);
    if (input->packets++ < l0tp->settings->input[packet->input].skip)
        return;

    void *room = queue_reserve(&input->fifo);
    if (!room) {
        counts->packets_overflowed++;
        l0tp->output.driven[L0TP_ERROR] = true; /* the count is off for the rest of the burst */
        return;
    }
    size_t bytes = offsetof(struct l0tp_packet, primitives) + packet->header.count * sizeof(struct primitive);
    memcpy(room, packet, bytes);
    queue_push(&input->fifo, bytes);
    read_frame(l0tp);
}

void l0tp_end_burst(struct l0tp *l0tp)
{
    if (!l0tp->in_burst)
        return;
    l0tp->in_burst = false;
    for (enum l0tp_input i = 0; i < L0TP_INPUTS; i++)
        for (; queue_peek(&l0tp->input[i].fifo, NULL); queue_pop(&l0tp->input[i].fifo))
            l0tp->counts.input[i].packets_unread++;
    l0tp_output_end(&l0tp->output, MAX((int64_t)l0tp->frames * FRAME_FINE, l0tp->seen_fine));
}
