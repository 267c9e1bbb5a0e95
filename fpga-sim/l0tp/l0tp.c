#include "fpga-sim/l0tp/l0tp.h"

#include "common/base/error.h"
#include "common/base/queue.h"
#include "common/base/random.h"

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
    l0tp_sink *sink;
    void *context;
    bool in_burst;
    uint64_t frames;   /* read in this burst */
    int64_t seen_fine; /* the latest time that has been looked up */
    struct input input[L0TP_INPUTS];
    uint64_t cycle[L0TP_MASKS + 1]; /* a mask keeps the match at which this is a multiple of its downscale */

    bool driven[L0TP_LINES]; /* from outside the settings' schedule */
    bool on[L0TP_LINES];
    unsigned changes[L0TP_LINES]; /* of the schedule, so far */
    int64_t last_period;
    struct l0tp_trigger held; /* until its period is over, as the other kind may join it; word 0 for none */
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
    l0tp->sink = sink;
    l0tp->context = context;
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

void l0tp_shuffle_downscales(struct l0tp *l0tp, uint64_t seed)
{
    struct random random = {seed};
    for (unsigned mask = 0; mask <= L0TP_CONTROL_MASK; mask++)
        l0tp->cycle[mask] = random_below(&random, l0tp->settings->mask[mask].downscale);
}

void l0tp_set_choke(struct l0tp *l0tp, bool on)
{
    l0tp->driven[L0TP_CHOKE] = on;
}

static void flush(struct l0tp *l0tp)
{
    if (l0tp->held.word && l0tp->sink)
        l0tp->sink(l0tp->context, &l0tp->held);
    l0tp->held.word = 0;
}

static void signal_word(struct l0tp *l0tp, int64_t time_fine, uint8_t word)
{
    flush(l0tp);
    l0tp->held = (struct l0tp_trigger){.time_fine = time_fine, .word = word};
    flush(l0tp);
}

static void show_line(struct l0tp *l0tp, enum l0tp_line line, int64_t time_fine)
{
    bool on = l0tp->driven[line] || l0tp->changes[line] % 2;
    if (on != l0tp->on[line])
        signal_word(l0tp, time_fine, L0TP_CHOKE_ON + 2 * line + !on);
    l0tp->on[line] = on;
}

static int64_t next_change_fine(const struct l0tp *l0tp, enum l0tp_line line)
{
    const struct value_numbers *times_us =
        line == L0TP_CHOKE ? &l0tp->settings->choke_us : &l0tp->settings->error_us;
    unsigned next = l0tp->changes[line];
    return next < times_us->count ? llround(times_us->item[next] * 1000 / FINE_NS) : INT64_MAX;
}

/* Brings the choke and error lines up to that time. */
static void advance(struct l0tp *l0tp, int64_t time_fine)
{
    for (;;) {
        enum l0tp_line line =
            next_change_fine(l0tp, L0TP_ERROR) < next_change_fine(l0tp, L0TP_CHOKE) ? L0TP_ERROR : L0TP_CHOKE;
        int64_t change_fine = next_change_fine(l0tp, line);
        if (change_fine > time_fine)
            break;
        l0tp->changes[line]++;
        show_line(l0tp, line, change_fine);
    }
    for (enum l0tp_line line = 0; line < L0TP_LINES; line++)
        show_line(l0tp, line, time_fine);
}

static bool is_late(const struct l0tp_settings *settings, int64_t time_fine, double ready_ns)
{
    return ready_ns > time_fine * FINE_NS + settings->latency_us * 1000;
}

/* Makes a trigger of the candidate, or counts why not. `ready_ns` is when it was known. */
static void offer(struct l0tp *l0tp, const struct l0tp_trigger *candidate, double ready_ns)
{
    struct l0tp_counts *counts = &l0tp->counts;
    advance(l0tp, candidate->time_fine);
    int64_t period = candidate->time_fine >> 8;
    bool joins = l0tp->held.word && period == l0tp->last_period && !(l0tp->held.word & candidate->word);
    bool crowded = !joins && llabs(period - l0tp->last_period) < (int64_t)l0tp->settings->spacing_periods;
    uint64_t *drop = l0tp->on[L0TP_CHOKE]                                      ? &counts->dropped_choke
                     : l0tp->on[L0TP_ERROR]                                    ? &counts->dropped_error
                     : is_late(l0tp->settings, candidate->time_fine, ready_ns) ? &counts->dropped_late
                     : crowded                                                 ? &counts->dropped_spacing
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
        l0tp->held.word |= candidate->word;
        l0tp->held.masks |= candidate->masks;
        return;
    }
    flush(l0tp);
    counts->triggers++;
    l0tp->held = *candidate;
    l0tp->last_period = period;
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
    bool kept = l0tp->cycle[number]++ % mask->downscale == 0;
    counts->matched++;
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
        offer(l0tp, &candidate, ready_ns);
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
    for (enum l0tp_line line = 0; line < L0TP_LINES; line++)
        l0tp->changes[line] = l0tp->on[line] = false;
    l0tp->driven[L0TP_ERROR] = false;
    l0tp->last_period = INT32_MIN;
    signal_word(l0tp, 0, L0TP_START_OF_BURST);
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
        counts->primitives_late += is_late(l0tp->settings, primitive_time_fine(packet->primitives[i]),
                                           packet->arrival_ns + read_delay_ns);
    if (input->packets++ < l0tp->settings->input[packet->input].skip)
        return;

    void *room = queue_reserve(&input->fifo);
    if (!room) {
        counts->packets_overflowed++;
        l0tp->driven[L0TP_ERROR] = true; /* the count is off for the rest of the burst */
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
    int64_t end_fine = MAX((int64_t)l0tp->frames * FRAME_FINE, l0tp->seen_fine);
    advance(l0tp, end_fine);
    signal_word(l0tp, end_fine, L0TP_END_OF_BURST);
}
