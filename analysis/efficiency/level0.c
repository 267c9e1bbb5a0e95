#include "analysis/efficiency/level0.h"

#include "common/base/error.h"
#include "common/geometry/board_t0.h"
#include "formats/wire/route.h"
#include "fpga-sim/boards/spill.h"
#include "fpga-sim/l0tp/l0tp.h"
#include "gpu-pipe/live/pipe.h"
#include "trigger/l0/answerer.h"
#include "trigger/l0/offline.h"

#include <stdlib.h>
#include <string.h>

enum { RING_LOG_BYTES = 1 << 23 };

struct level0 {
    const struct settings *settings;
    struct l0tp_settings classic_settings;
    struct l0tp *l0tp, *classic;
    struct queue ring_log;

    /* Of the present spill. */
    struct record *record;
    struct frame_ring *ring;
    struct pipe *pipe;
    struct offline offline;
};

static int64_t board_offset_fine(const struct settings *settings)
{
    return boards_offset_fine(settings->boards.board_offsets_ns.item, 0);
}

/* How late the settings make that input's primitives. */
static int64_t offset_fine(const struct settings *settings, enum l0tp_input input)
{
    const struct side_settings *side = settings->boards.side;
    if (input == L0TP_MUV3 || input == L0TP_LKR)
        return mtp_shift_fine(0, side[input == L0TP_MUV3 ? SIDE_MUV3 : SIDE_LKR].offset_ns);
    return board_offset_fine(settings) + mtp_shift_fine(0, input == L0TP_RICH
                                                               ? settings->network.mtp_offset_ns
                                                               : side[SIDE_CLASSIC].offset_ns);
}

static void decide(struct level0 *level0, const struct l0tp_trigger *trigger, enum l0tp_input timed_by,
                   uint32_t selections)
{
    struct record *record = level0->record;
    if (l0tp_is_special(trigger->word))
        return;
    if (record->decision_count == record->decision_room)
        record->decision =
            reallocate(record->decision, record->decision_room = 2 * record->decision_room + 1024,
                       sizeof(struct decision));
    record->decision[record->decision_count++] =
        (struct decision){*trigger, trigger->time_fine - offset_fine(level0->settings, timed_by), selections};
}

static void take_trigger(void *context, const struct l0tp_trigger *trigger)
{
    const struct l0tp_settings *settings = &((struct level0 *)context)->settings->l0tp;
    uint32_t masks = trigger->masks | !!(trigger->word & L0TP_CONTROL) << L0TP_CONTROL_MASK;
    decide(context, trigger, trigger->word & L0TP_PHYSICS ? settings->reference : settings->control,
           masks << SELECTION_MASK0 | 1U << SELECTION_L0);
}

static void take_classic_trigger(void *context, const struct l0tp_trigger *trigger)
{
    decide(context, trigger, L0TP_TALK, 1U << SELECTION_CLASSIC);
}

static void offer(struct level0 *level0, const uint8_t *mtp, size_t length, bool is_ours)
{
    struct l0tp_packet packet;
    mtp_decode(mtp, length, &packet.header, packet.primitives);
    packet.input = is_ours ? L0TP_RICH : l0tp_input_of(packet.header.source);
    packet.arrival_ns = is_ours ? level0->offline.now_ns : (packet.header.frame + 1) * FRAME_NS;
    l0tp_take(level0->l0tp, &packet);
    l0tp_take(level0->classic, &packet);
}

static int take_side_mtp(void *level0, const uint8_t *mtp, size_t length)
{
    offer(level0, mtp, length, false);
    return 0;
}

static void take_answer(void *context, uint16_t spill, const uint8_t *mtp, size_t length)
{
    (void)spill;
    struct level0 *level0 = context;
    struct record *record = level0->record;
    offer(level0, mtp, length, true);
    for (const struct logged_event *event; (event = queue_peek(&level0->ring_log, NULL));
         queue_pop(&level0->ring_log)) {
        record->events++;
        struct particle_span near =
            record_near(record, event->time_fine - board_offset_fine(level0->settings), record->window_fine);
        for (size_t i = near.first; i < near.end; i++)
            memcpy(&record->outcome[i].l0, &event->rings,
                   offsetof(struct event_rings, ring) + event->rings.count * sizeof(struct ring));
    }
}

static int judge(void *context)
{
    struct pipe_task task = pipe_task(((struct level0 *)context)->pipe, 0, 0);
    task.poll(task.state);
    return 0;
}

static void take_particle(void *context, const struct particle *particle)
{
    struct record *record = ((struct level0 *)context)->record;
    record->outcome[record->particle_count] = (struct outcome){0};
    record->particle[record->particle_count++] = *particle;
}

static void count_frame(void *context, const struct spill_tally *so_far)
{
    (void)so_far;
    ((struct level0 *)context)->record->frames++;
}

static int take_board_packet(void *context, const uint8_t *payload, size_t length)
{
    struct level0 *level0 = context;
    struct route route = route_of(&level0->settings->network);
    uint8_t bytes[UDP_FRAME_HEADER_BYTES + UDP_FRAME_BYTES_MAX];
    memcpy(bytes + UDP_FRAME_HEADER_BYTES, payload, length);
    return offline_receive(&level0->offline, llround(level0->record->frames * FRAME_NS), 0, bytes,
                           route_wrap(&route, 0, bytes, length));
}

static struct l0tp_settings classic_settings_of(struct l0tp_settings settings, unsigned signal_mask)
{
    struct l0tp_mask mask = settings.mask[signal_mask];
    mask.cared[L0TP_RICH] = mask.wanted[L0TP_RICH] = 0;
    memset(settings.mask, 0, sizeof(settings.mask));
    settings.mask[0] = mask;
    settings.reference = L0TP_TALK;
    return settings;
}

int level0_open(struct level0 **opened, const struct settings *settings, unsigned signal_mask)
{
    struct level0 *level0 = *opened = allocate(1, sizeof(*level0));
    level0->settings = settings;
    level0->classic_settings = classic_settings_of(settings->l0tp, signal_mask);
    queue_open(&level0->ring_log, RING_LOG_BYTES, sizeof(struct logged_event));
    int status = l0tp_open(&level0->l0tp, &settings->l0tp, take_trigger, level0);
    static const enum l0tp_input unmodelled[] = {L0TP_CHOD, L0TP_LAV, L0TP_NEWCHOD};
    for (size_t i = 0; i < COUNT_OF(unmodelled) && !status; i++)
        if (l0tp_uses(level0->l0tp, unmodelled[i]))
            status = FAIL(EINVAL, "the [l0tp] settings use %s, which is not simulated",
                          value_choice_name(L0TP_INPUT_NAMES, unmodelled[i]));
    return status ? status
                  : l0tp_open(&level0->classic, &level0->classic_settings, take_classic_trigger, level0);
}

void level0_close(struct level0 *level0)
{
    l0tp_close(level0->l0tp);
    l0tp_close(level0->classic);
    queue_close(&level0->ring_log);
    free(level0);
}

static int open_datapath(struct level0 *level0, const struct geometry *geometry)
{
    const struct settings *settings = level0->settings;
    int status = board_t0_check(geometry, settings->detector.merge_window_ns);
    if (status || (status = ring_open(&level0->ring)))
        return status;
    struct pipe_config pipe = {{level0->ring}, 1, settings, geometry, RING_WITH_RINGS};
    if ((status = pipe_open(&level0->pipe, &pipe)))
        return status;
    struct datapath_config datapath = {.rings = {level0->ring},
                                       .settings = settings,
                                       .geometry = geometry,
                                       .speed = 1,
                                       .ring_log = &level0->ring_log};
    level0->offline = (struct offline){datapath_open(&datapath), judge, take_answer, level0, 0};
    return pipe_start(level0->pipe, 1);
}

static int run_spill(struct level0 *level0, const struct beam_config *beam)
{
    struct spill_sinks sinks = {take_board_packet, NULL, count_frame, level0};
    struct spill_extras extras = {.mtp = take_side_mtp, .particle = take_particle};
    int status = spill_generate(beam, level0->settings, &sinks, &extras, &(struct spill_tally){0});
    if (!status)
        status = offline_finish(&level0->offline);
    l0tp_end_burst(level0->l0tp);
    l0tp_end_burst(level0->classic);
    return status;
}

int level0_run(struct level0 *level0, const struct beam_config *beam, struct record *record)
{
    level0->record = record;
    level0->ring = NULL;
    level0->pipe = NULL;
    level0->offline.datapath = NULL;
    int status = open_datapath(level0, beam->geometry);
    if (!status)
        status = run_spill(level0, beam);
    datapath_close(level0->offline.datapath);
    pipe_close(level0->pipe);
    ring_close(level0->ring);
    return status;
}
