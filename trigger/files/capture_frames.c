#include "trigger/files/capture_frames.h"

/* A frame that few boards sent may lie so far after the last one. */
enum { OUTVOTED_GAP_FRAMES = 64, GAPS_FOR_A_MEAN = 4, GAPS_AVERAGED = 256 };

void capture_frames_open(struct capture_frames *frames, struct paths paths, const struct settings *settings,
                         const struct geometry *geometry)
{
    struct assembler_config config = assembler_config_of(settings, geometry);
    board_map_make(&frames->map, settings, geometry);
    config.map = &frames->map;
    config.timeout_ns = settings->trigger.deadline_us * 1000 / 2;
    frames->reception = reception_of(paths, settings, false);
    frames->assembler = assembler_open(&config, frames->fates);
    frames->soundness = (struct soundness){&frames->map, .queues = 1};
}

void capture_frames_close(struct capture_frames *frames)
{
    assembler_close(frames->assembler);
}

/* A capture that was taken below the beam's speed is sped up to a packet a frame, so that only true pauses
 * time frames out. */
static void advance_clock(struct capture_frames *frames, int64_t elapsed_ns)
{
    int64_t gap_ns = frames->packets++ ? elapsed_ns - frames->last_packet_ns : 0;
    frames->last_packet_ns = elapsed_ns;
    double usual_ns = frames->packets > GAPS_FOR_A_MEAN ? frames->mean_gap_ns : gap_ns;
    frames->mean_gap_ns += (gap_ns - frames->mean_gap_ns) / MIN(frames->packets, GAPS_AVERAGED);
    frames->now_ns += gap_ns * (FRAME_NS / MAX(usual_ns, FRAME_NS));
}

void capture_frames_add(struct capture_frames *frames, const struct capture_packet *packet,
                        const struct udp_datagram *datagram)
{
    enum packet_fate fate = reception_fate(&frames->reception, packet, datagram);
    frames->took_packet = false;
    frames->waiting = fate == PACKET_USED ? *datagram : (struct udp_datagram){0};
    if (fate == PACKET_USED)
        advance_clock(frames, packet->elapsed_ns);
    else
        counter_add(&frames->fates[fate], 1);
}

/* The frames that timed out before a packet came go first. */
static const struct frame *take(struct capture_frames *frames)
{
    const struct frame *frame = assembler_take(frames->assembler, frames->now_ns);
    if (frame || !frames->waiting.payload)
        return frame;
    frames->took_packet = assembler_add(frames->assembler, &frames->waiting, frames->now_ns);
    frames->waiting.payload = NULL;
    return assembler_take(frames->assembler, frames->now_ns);
}

void capture_frames_flush(struct capture_frames *frames)
{
    assembler_flush(frames->assembler);
    frames->is_flushed = true;
}

static void end_spill_uncleanly(struct capture_frames *frames)
{
    frames->tally.spills_cut += frames->in_spill;
    frames->in_spill = false;
}

/* False for a wild frame. */
static bool place(struct capture_frames *frames, const struct frame *frame)
{
    struct frame_tally *tally = &frames->tally;
    int32_t gap = frame->number - frames->next_frame;
    bool goes_on = frames->in_spill && frame->spill == frames->spill && gap >= 0;
    if (!frame_has_quorum(frame) && tally->count &&
        (frames->in_spill ? !goes_on || gap > OUTVOTED_GAP_FRAMES : frame->number > OUTVOTED_GAP_FRAMES))
        return false;
    if (!goes_on) {
        end_spill_uncleanly(frames);
        tally->spills++;
        frames->spill = frame->spill;
        frames->suspect_until = frame->number;
    } else if (gap) {
        tally->gaps++;
        tally->absent += gap;
    }
    frames->next_frame = frame->number + 1;
    frames->in_spill = !frame_ends_burst(frame);
    return true;
}

static void count_suspects(struct capture_frames *frames, const struct frame *frame)
{
    uint32_t doubted = MAX(frame->doubts_frames, soundness_doubts_frames(&frames->soundness, frame));
    frames->tally.suspect += MIN(doubted, frame->number - frames->suspect_until);
    if (doubted)
        frames->suspect_until = frame->number + 1;
}

const struct frame *capture_frames_next(struct capture_frames *frames, enum event_flaw *flaw)
{
    struct frame_tally *tally = &frames->tally;
    const struct frame *frame;
    while ((frame = take(frames)) && !place(frames, frame))
        tally->wild++;
    if (!frame && frames->is_flushed)
        end_spill_uncleanly(frames);
    if (!frame)
        return NULL;

    uint32_t unsound_boards = soundness_unsound_boards(&frames->soundness);
    *flaw = frame_missing_boards(frame) ? EVENT_INCOMPLETE : unsound_boards ? EVENT_UNSOUND : EVENT_WHOLE;
    tally->count++;
    tally->incomplete += *flaw == EVENT_INCOMPLETE;
    tally->unsound += *flaw == EVENT_UNSOUND;
    tally->unsound_boards |= unsound_boards;
    count_suspects(frames, frame);
    soundness_watch(&frames->soundness, frame);
    return frame;
}

bool frame_tally_shows_loss(const struct frame_tally *tally, const counter fates[PACKET_FATE_COUNT])
{
    for (enum packet_fate fate = 0; fate < PACKET_FATE_COUNT; fate++)
        if (PACKET_FATE_IS_LOSS(fate) && fates[fate])
            return true;
    return tally->incomplete || tally->unsound || tally->suspect || tally->absent || tally->wild ||
           tally->spills_cut;
}
