#include "tests/trigger/l0/fault_mix.h"

#include "tests/support/clusters.h"

#include <stdlib.h>
#include <string.h>

#define KIND_NAMES                                                                                        \
    "lose|repeat|contradict|reorder|silence|lead|lag|stall|step|wild_frame|wild_spill|restart|false_end|" \
    "noise|shift|drift|slip|empty"
enum kind {
    LOSE,
    REPEAT,
    CONTRADICT,
    REORDER,
    SILENCE,
    LEAD,
    LAG,
    STALL,
    STEP,
    WILD_FRAME,
    WILD_SPILL,
    RESTART,
    FALSE_END,
    NOISE,
    SHIFT,
    DRIFT,
    SLIP,
    EMPTY,
    KINDS
};

enum { ALL_BOARDS = (1 << RIG_BOARDS) - 1, LEAD_FRAMES_MAX = MIX_START_TICK, UNSOUND_FRAMES = 400 };

struct fault {
    enum kind kind;
    uint32_t boards, first, end;
    int32_t size;
};

static int32_t draw(struct random *random, int32_t least, int32_t most)
{
    return least + (int32_t)random_below(random, most - least + 1);
}

static struct fault draw_fault(struct random *random, enum kind kind, unsigned queues)
{
    uint32_t one_board = 1U << draw(random, 0, RIG_BOARDS - 1);
    struct fault fault = {kind, draw(random, 1, ALL_BOARDS),
                          .first = random_below(random, 8) ? draw(random, 0, 200) : 0};
    fault.end = fault.first + (random_below(random, 2) ? draw(random, 1, 3) : draw(random, 1, 100));
    fault.size = draw(random, 1, 100);
    if (kind == LEAD || kind == RESTART || kind >= NOISE)
        fault.boards = one_board;
    if (kind == LEAD || kind == REORDER)
        fault.size = draw(random, 1, LEAD_FRAMES_MAX);
    if (kind == STALL || kind == STEP) {
        fault.boards = ALL_BOARDS;
        fault.size = draw(random, 1, MIX_DELAY_FRAMES_MAX);
    }
    if (kind == WILD_FRAME || kind == WILD_SPILL) {
        /* Nearer or for longer, wrong numbers from most boards cannot be told from right ones. */
        fault.end = MIN(fault.end, fault.first + 20);
        fault.first += !fault.first;
        fault.size = (80 + 17 * queues + (random_bits(random) >> draw(random, 34, 63))) *
                     (random_below(random, 2) ? 1 : -1);
    }
    if (kind == RESTART)
        fault.first += 80 + 17 * queues, fault.end += 80 + 17 * queues;
    if (kind >= SHIFT) {
        fault.end = fault.first + UNSOUND_FRAMES;
        fault.size = draw(random, 25, 600) * (random_below(random, 2) ? 1 : -1);
    }
    return fault;
}

static void deliver(struct mix *mix, const struct packet *packet, uint32_t tick)
{
    assert_true(mix->count < COUNT_OF(mix->delivery));
    struct packet *copy = &mix->changed[mix->count];
    memcpy(copy, packet, offsetof(struct packet, payload) + packet->length);
    mix->delivery[mix->count] = (struct delivery){tick, mix->count, copy};
    mix->count++;
}

/* What becomes of one packet. */
struct fate {
    struct packet packet;
    int32_t delay_frames, again_frames; /* the second is 0 without a second copy */
    bool is_lost, contradicts;
};

static void strike(const struct fault *fault, const struct packet *clean, uint32_t frame, struct fate *fate,
                   struct random *random)
{
    struct packet *packet = &fate->packet;
    struct board_header *header = &packet->header;
    int32_t into = frame - fault->first;
    if (fault->kind == STEP && into >= 0)
        fate->delay_frames += fault->size;
    if (fault->kind == STALL && into >= 0)
        fate->delay_frames += MAX(fault->size - into, 0);
    if (into < 0 || frame >= fault->end || !(fault->boards >> header->board & 1))
        return;

    enum kind kind = fault->kind;
    bool by_chance = !random_below(random, 3);
    fate->is_lost |= kind == SILENCE || (kind == LOSE && by_chance);
    fate->contradicts |= kind == CONTRADICT && by_chance;
    if ((kind == REPEAT || kind == CONTRADICT) && by_chance)
        fate->again_frames = draw(random, 1, fault->size);
    fate->delay_frames += kind == LAG                    ? fault->size
                          : kind == LEAD                 ? -fault->size
                          : kind == REORDER && by_chance ? draw(random, 1, fault->size)
                                                         : 0;
    header->frame += kind == WILD_FRAME ? fault->size : kind == RESTART ? -(int32_t)fault->first : 0;
    header->spill += kind == WILD_SPILL ? 1000 + abs(fault->size) % 1000 : 0;
    header->flags |= kind == FALSE_END && powerof2(fault->boards) ? BOARD_END_OF_BURST : 0;
    if (kind == NOISE)
        packet_add_noise(packet, 7, 9000, 10000, 8);
    if (kind == SHIFT || kind == DRIFT)
        packet_shift(packet, kind == SHIFT ? fault->size : 12 + abs(fault->size) * into / UNSOUND_FRAMES);
    if (kind == EMPTY)
        packet_thin(packet, 0);
    if (kind == SLIP) {
        struct board_header own = *header;
        *packet = clean[(frame + 1) * RIG_BOARDS + own.board];
        header->frame = own.frame;
        header->spill = own.spill;
    }
}

static int by_arrival(const void *a, const void *b)
{
    const struct delivery *first = a, *second = b;
    return first->tick != second->tick ? (int)(first->tick - second->tick)
                                       : (int)(first->order - second->order);
}

void mix_draw(struct mix *mix, const struct packet *clean, uint16_t spill, uint64_t seed,
              unsigned fault_count, unsigned queues)
{
    struct random random = {seed};
    struct fault faults[MIX_FAULTS_MAX];
    uint32_t kinds = 0;
    mix->count = mix->calm_from_frame = 0;
    mix->story[0] = '\0';
    for (struct fault *fault = faults; fault < faults + fault_count; fault++) {
        enum kind kind;
        do /* at most one fault of the beam's time, and one unsound board */
            kind = random_below(&random, KINDS);
        while (kinds >> kind & 1 || (kind >= SHIFT && kinds >> SHIFT));
        kinds |= kind == STEP || kind == STALL ? 1U << STEP | 1U << STALL : 1U << kind;
        *fault = draw_fault(&random, kind, queues);
        /* Nothing shows that a spill is late from the first frame that most boards send. */
        uint32_t on_time_frames = kind != STEP && kind != STALL && kind != LAG ? 0
                                  : fault_count > 1                            ? 110
                                                                               : queues;
        fault->first += on_time_frames;
        fault->end += on_time_frames;
        /* A wild packet may wait for the true one of its number, and spoil that frame. */
        bool lingers =
            kind <= STEP || (kind == WILD_FRAME && fault->size > 0 && fault->size < 160 * (int32_t)queues);
        mix->calm_from_frame = MAX(mix->calm_from_frame, fault->end + (lingers ? fault->size : 0));
        size_t used = strlen(mix->story);
        snprintf(mix->story + used, sizeof(mix->story) - used, " %s(boards 0x%x, frames %u to %u, size %d)",
                 value_choice_name(KIND_NAMES, kind), fault->boards, fault->first, fault->end, fault->size);
    }

    for (uint32_t i = 0; i < MIX_FRAMES * RIG_BOARDS; i++) {
        static struct fate fate;
        memcpy(&fate.packet, &clean[i], offsetof(struct packet, payload) + clean[i].length);
        fate.delay_frames = fate.again_frames = fate.is_lost = fate.contradicts = 0;
        fate.packet.header.spill = spill;
        for (const struct fault *fault = faults; fault < faults + fault_count; fault++)
            strike(fault, clean, i / RIG_BOARDS, &fate, &random);
        uint32_t tick = MIX_START_TICK + i / RIG_BOARDS + fate.delay_frames;
        if (fate.is_lost)
            continue;
        deliver(mix, &fate.packet, tick);
        if (fate.contradicts)
            packet_thin(&fate.packet, 2);
        if (fate.again_frames)
            deliver(mix, &fate.packet, tick + fate.again_frames - 1);
    }
    qsort(mix->delivery, mix->count, sizeof(*mix->delivery), by_arrival);
}
