/* Simulated spills through L0: the boards, the trigger's own data path on the CPU, and two models of the
 * L0TP, one with the masks of the settings and one with the multiplicity trigger. */
#include "analysis/efficiency/record.h"

#include "common/base/error.h"
#include "formats/wire/route.h"
#include "fpga-sim/boards/spill.h"
#include "fpga-sim/l0tp/l0tp.h"
#include "fpga-sim/settings/models.h"
#include "trigger/l0/offline.h"

#include <stdlib.h>
#include <string.h>

struct l0_stage {
    const struct settings *settings;
    struct l0tp_settings classic_settings;
    struct l0tp *l0tp, *classic;
    int64_t board_offset_fine;

    /* Of the present spill. */
    struct record *record;
    struct trigger *trigger;
    struct spill_extras extras;
};

/* How late the settings make that input's primitives. */
static int64_t offset_fine(const struct l0_stage *stage, enum l0tp_input input)
{
    const struct side_settings *side = models_of(stage->settings)->boards.side;
    if (input == L0TP_MUV3 || input == L0TP_LKR)
        return mtp_shift_fine(0, side[input == L0TP_MUV3 ? SIDE_MUV3 : SIDE_LKR].offset_ns);
    double offset_ns =
        input == L0TP_RICH ? stage->settings->network.mtp_offset_ns : side[SIDE_CLASSIC].offset_ns;
    return stage->board_offset_fine + mtp_shift_fine(0, offset_ns);
}

static void decide(struct l0_stage *stage, const struct l0tp_trigger *trigger, enum l0tp_input timed_by,
                   uint64_t selections)
{
    struct record *record = stage->record;
    if (l0tp_is_special(trigger->word))
        return;
    if (record->decision_count == record->decision_room)
        record->decision =
            reallocate(record->decision, record->decision_room = 2 * record->decision_room + 1024,
                       sizeof(struct decision));
    record->decision[record->decision_count++] =
        (struct decision){*trigger, trigger->time_fine - offset_fine(stage, timed_by), selections};
}

static void take_trigger(void *context, const struct l0tp_trigger *trigger)
{
    const struct l0tp_settings *settings = &((struct l0_stage *)context)->settings->l0tp;
    uint64_t masks = trigger->masks | !!(trigger->word & L0TP_CONTROL) << L0TP_CONTROL_MASK;
    decide(context, trigger, trigger->word & L0TP_PHYSICS ? settings->reference : settings->control,
           masks << SELECTION_MASK0 | selection_bit(SELECTION_L0));
}

static void take_classic_trigger(void *context, const struct l0tp_trigger *trigger)
{
    decide(context, trigger, L0TP_TALK, selection_bit(SELECTION_CLASSIC));
}

/* `answered_ns` is NULL for an MTP that is not ours. */
static void offer(struct l0_stage *stage, const uint8_t *mtp, size_t length, const int64_t *answered_ns)
{
    struct l0tp_packet packet;
    mtp_decode(mtp, length, &packet.header, packet.primitives);
    packet.input = answered_ns ? L0TP_RICH : l0tp_input_of(packet.header.source);
    packet.arrival_ns = answered_ns ? *answered_ns : (packet.header.frame + 1) * FRAME_NS;
    for (unsigned i = 0; answered_ns && i < packet.header.count; i++) {
        uint8_t lines = packet.primitives[i].id >> PRIMITIVE_MENU_SHIFT;
        if (lines)
            decide(stage, &(struct l0tp_trigger){.time_fine = primitive_time_fine(packet.primitives[i])},
                   L0TP_RICH, lines << SELECTION_BIT0);
    }
    l0tp_take(stage->l0tp, &packet);
    l0tp_take(stage->classic, &packet);
}

static int take_side_mtp(void *stage, const uint8_t *mtp, size_t length)
{
    offer(stage, mtp, length, NULL);
    return 0;
}

static void take_answer(void *stage, uint16_t spill, int64_t now_ns, const uint8_t *mtp, size_t length)
{
    (void)spill;
    offer(stage, mtp, length, &now_ns);
}

static void take_event(void *context, const struct logged_event *event)
{
    const struct l0_stage *stage = context;
    struct record *record = stage->record;
    record->events++;
    record->events_unjudged += event->flaw != EVENT_WHOLE;
    struct particle_span near =
        record_near(record, event->time_fine - stage->board_offset_fine, record->window_fine);
    for (size_t i = near.first; i < near.end; i++) {
        struct ring_slot *slot = &record->outcome[i].l0;
        rings_set_found(slot, event->rings.count);
        memcpy(slot->ring, event->rings.ring, slot->count * sizeof(struct ring));
    }
}

static void take_particle(void *context, const struct particle *particle)
{
    struct record *record = ((struct l0_stage *)context)->record;
    record->outcome[record->particle_count] = (struct outcome){0};
    record->particle[record->particle_count++] = *particle;
}

static int take_board_packet(void *context, const uint8_t *payload, size_t length)
{
    struct l0_stage *stage = context;
    struct route route = route_of(&stage->settings->network);
    uint8_t bytes[UDP_FRAME_HEADER_BYTES + UDP_FRAME_BYTES_MAX];
    memcpy(bytes + UDP_FRAME_HEADER_BYTES, payload, length);
    return offline_receive((struct level0 *)stage->trigger, llround(stage->extras.frames * FRAME_NS), 0,
                           bytes, route_wrap(&route, 0, bytes, length));
}

int l0_stage_open(struct l0_stage **opened, const struct settings *settings, unsigned signal_mask)
{
    struct l0_stage *stage = *opened = allocate(1, sizeof(*stage));
    stage->settings = settings;
    stage->board_offset_fine = fine_of_ns(models_of(settings)->boards.board_offsets_ns.item[0]);

    struct l0tp_settings *classic = &stage->classic_settings;
    *classic = settings->l0tp;
    memset(classic->mask, 0, sizeof(classic->mask));
    classic->mask[0] = settings->l0tp.mask[signal_mask];
    classic->mask[0].cared[L0TP_RICH] = classic->mask[0].wanted[L0TP_RICH] = 0;
    classic->reference = L0TP_TALK;

    int status = l0tp_open(&stage->l0tp, &settings->l0tp, take_trigger, stage);
    static const enum l0tp_input unmodelled[] = {L0TP_CHOD, L0TP_LAV, L0TP_NEWCHOD};
    for (size_t i = 0; i < COUNT_OF(unmodelled) && !status; i++)
        if (l0tp_uses(stage->l0tp, unmodelled[i]))
            status = FAIL(EINVAL,
                          "the [l0tp] settings use %s, which is not simulated: the masks, 'reference' and "
                          "'control' may name rich, muv3, lkr and talk",
                          value_choice_name(L0TP_INPUT_NAMES, unmodelled[i]));
    return status ? status : l0tp_open(&stage->classic, classic, take_classic_trigger, stage);
}

void l0_stage_close(struct l0_stage *stage)
{
    l0tp_close(stage->l0tp);
    l0tp_close(stage->classic);
    free(stage);
}

int l0_stage_run(struct l0_stage *stage, const struct beam_config *beam, uint16_t spill,
                 struct record *record)
{
    record->particle_count = record->decision_count = record->events = record->events_unjudged = 0;
    l0tp_shuffle_downscales(stage->l0tp, beam->seed ^ 0x10);
    l0tp_shuffle_downscales(stage->classic, beam->seed ^ 0xc1a);
    struct trigger_summary summary;
    struct trigger_config config = {
        stage->settings,          beam->geometry,  .speed = 1, .take_answer = take_answer,
        .take_event = take_event, .context = stage};
    struct spill_sinks sinks = {take_board_packet, NULL, NULL, stage};
    stage->extras = (struct spill_extras){.number = spill, .mtp = take_side_mtp, .particle = take_particle};
    stage->record = record;
    int status = trigger_start(&stage->trigger, &level0_steps, &config);
    if (!status)
        status = spill_generate(beam, stage->settings, &sinks, &stage->extras, &(struct spill_tally){0});
    status = trigger_stop(stage->trigger, status, &summary);
    summary_free(&summary);
    record->frames = stage->extras.frames;
    record->links = stage->extras.links;
    l0tp_end_burst(stage->l0tp);
    l0tp_end_burst(stage->classic);
    return status;
}
