#include "tests/support/l0_rig.h"

#include "common/base/error.h"
#include "fpga-sim/settings/models.h"

#include <stdlib.h>
#include <string.h>

static struct rig the_rig;

static void stop_trigger(struct rig *rig)
{
    static struct trigger_summary summary;
    if (rig->level0)
        trigger_stop(&rig->level0->trigger, -ECANCELED, &summary);
}

static void rig_close(struct rig *rig)
{
    stop_trigger(rig);
    free(rig->packets);
    free(rig->answers);
    geometry_release(&rig->geometry);
    memset(rig, 0, sizeof(*rig));
}

static int keep_packet(void *context, const uint8_t *payload, size_t length)
{
    struct rig *rig = context;
    if (powerof2(rig->packet_count + 1))
        rig->packets = reallocate(rig->packets, 2 * (rig->packet_count + 1), sizeof(*rig->packets));
    rig->packets[rig->packet_count].length = length;
    memcpy(rig->packets[rig->packet_count++].payload, payload, length);
    return 0;
}

static void keep_spill(void *context, const struct spill_log *log)
{
    struct rig *rig = context;
    assert_true(rig->spill_count < COUNT_OF(rig->spills));
    rig->spills[rig->spill_count++] = *log;
}

static void keep_answer(void *context, uint16_t spill, int64_t now_ns, const uint8_t *payload, size_t length)
{
    struct rig *rig = context;
    struct mtp_header header;
    struct primitive primitives[MTP_PRIMITIVES_MAX];
    assert_true(mtp_decode(payload, length, &header, primitives));
    struct answer answer = {.frame = header.frame, .time_ns = now_ns};
    for (const struct primitive *primitive = primitives; primitive < primitives + header.count; primitive++) {
        assert_int_equal(primitive->frame, header.frame);
        if (primitive->id & PRIMITIVE_FRAME_UNJUDGED)
            answer.frame_unjudged = true;
        else
            ++*(primitive->id & PRIMITIVE_UNJUDGED ? &answer.unjudged : &answer.judged);
        answer.digest = answer.digest * 1000003 + ((uint32_t)primitive->id << 16 | primitive->time_fine);
    }
    if (powerof2(rig->answer_count + 1))
        rig->answers = reallocate(rig->answers, 2 * (rig->answer_count + 1), sizeof(answer));
    rig->answers[rig->answer_count++] = answer;
}

static void open_trigger(struct rig *rig)
{
    rig->settings.trigger.spill_s = (rig->frames + 99.5) * FRAME_NS / NS_PER_S;
    struct trigger_config config = {&rig->settings, &rig->geometry, .speed = 1, .take_answer = keep_answer,
                                    .context = rig};
    struct trigger *trigger;
    assert_int_equal(trigger_start(&trigger, &level0_steps, &config), 0);
    rig->level0 = (struct level0 *)trigger;
    rig->level0->offline_now_ns = NS_PER_S;
    rig->answerer = &rig->level0->datapath->transmitter.answerer;
    rig->answerer->stream.config.spill_ended = keep_spill;
    rig->answerer->stream.config.context = rig;
}

struct rig *rig_open_boards(unsigned queues, uint32_t frames, double rate_hz, uint32_t board_mask)
{
    struct rig *rig = &the_rig;
    rig_close(rig);
    settings_default(&rig->settings);
    assert_int_equal(settings_set(&rig->settings, "backend", "cpu"), 0);
    assert_int_equal(settings_set(&rig->settings, "finder", "fit"),
                     0); /* quick, and these tests count events */
    assert_int_equal(settings_set(&rig->settings, "queues", text("%u", queues)), 0);
    geometry_default(&rig->geometry);
    for (unsigned channel = 0; channel < RIG_BOARDS * BOARD_CHANNELS; channel++)
        if (!(board_mask >> channel / BOARD_CHANNELS & 1))
            rig->geometry.tube[channel].state = TUBE_ABSENT;
    geometry_finish(&rig->geometry);
    rig->route = route_of(&rig->settings.network);
    rig->frames = frames;
    rig->finder_polls = UINT_MAX;

    struct beam_config beam = {
        .geometry = &rig->geometry,
        .optics = &rig->settings.finder,
        .load = RICH_TYPICAL,
        .seed = frames,
        .events = ceil(frames * FRAME_NS * rate_hz / NS_PER_S),
        .rate_hz = rate_hz,
    };
    struct spill_sinks sinks = {.packet = keep_packet, .context = rig};
    assert_int_equal(spill_generate(&beam, &rig->settings, &sinks, &(struct spill_extras){0}, &rig->truth),
                     0);
    open_trigger(rig);
    return rig;
}

void rig_restart(struct rig *rig)
{
    stop_trigger(rig);
    rig->answer_count = rig->spill_count = 0;
    open_trigger(rig);
}

struct rig *rig_open(unsigned queues, uint32_t frames, double rate_hz)
{
    return rig_open_boards(queues, frames, rate_hz, (1 << RIG_BOARDS) - 1);
}

struct packet *rig_packet(struct rig *rig, uint32_t frame, unsigned board)
{
    struct packet *packet = rig->packets;
    while (packet->header.frame - rig->packets->header.frame != frame || packet->header.board != board)
        assert_true(++packet < rig->packets + rig->packet_count);
    return packet;
}

size_t rig_wrap(const struct rig *rig, const struct packet *packet, uint8_t bytes[UDP_FRAME_BYTES_MAX])
{
    memcpy(bytes + UDP_FRAME_HEADER_BYTES, packet->payload, packet->length);
    return route_wrap(&rig->route, packet->header.frame, bytes, packet->length);
}

void rig_send_bytes(struct rig *rig, unsigned queue, const uint8_t *bytes, size_t length)
{
    struct udp_datagram datagram;
    intake_packet(&rig->level0->datapath->receiver[queue].intake, bytes, length, rig->level0->offline_now_ns,
                  &datagram);
    intake_poll(&rig->level0->datapath->receiver[queue].intake, rig->level0->offline_now_ns);
}

void rig_send(struct rig *rig, const struct packet *packet)
{
    uint8_t bytes[UDP_FRAME_BYTES_MAX];
    size_t length = rig_wrap(rig, packet, bytes);
    rig_send_bytes(rig, packet->header.frame % rig->route.queues, bytes, length);
}

void rig_wait(struct rig *rig, unsigned frames)
{
    for (; frames; frames--) {
        for (unsigned queue = 0; queue < rig->route.queues; queue++) {
            intake_poll(&rig->level0->datapath->receiver[queue].intake, rig->level0->offline_now_ns);
            struct pipe_task task = pipe_task(rig->level0->pipe, queue, 0);
            for (unsigned polls = 0; polls < rig->finder_polls && task.poll(task.state);)
                polls++;
        }
        offline_answer(rig->level0);
        rig->level0->offline_now_ns += (int64_t)FRAME_NS;
        for (unsigned queue = 0; queue < rig->route.queues; queue++) /* as an idle receiver does */
            intake_poll(&rig->level0->datapath->receiver[queue].intake, rig->level0->offline_now_ns);
    }
}

void rig_play(struct rig *rig, uint32_t first, uint32_t end, rig_fault *fault)
{
    const struct packet *next = rig_packet(rig, first, rig->packets->header.board);
    for (uint32_t frame = first; frame < end; frame++) {
        for (; next < rig->packets + rig->packet_count &&
               next->header.frame - rig->packets->header.frame == frame;
             next++) {
            struct packet packet = *next;
            if (fault)
                fault(rig, &packet, frame);
            else
                rig_send(rig, &packet);
        }
        rig_wait(rig, 1);
    }
}

struct books rig_settle(struct rig *rig)
{
    rig_wait(rig, 2 * DEADLINE_FRAMES);
    for (unsigned queue = 0; queue < rig->route.queues; queue++)
        intake_flush(&rig->level0->datapath->receiver[queue].intake, rig->level0->offline_now_ns);
    rig_wait(rig, 2 * DEADLINE_FRAMES);
    stream_end_spill(&rig->answerer->stream);
    struct books books = datapath_books(rig->level0->datapath);
    assert_true(books_balance(&books));

    uint64_t judged = 0, unjudged = 0, dead = 0;
    for (const struct answer *answer = rig->answers; answer < rig->answers + rig->answer_count; answer++) {
        judged += answer->judged;
        unjudged += answer->unjudged;
        dead += answer->frame_unjudged;
    }
    assert_int_equal(books.frames_answered, rig->answer_count);
    assert_int_equal(books.events_judged - books.events_rejected, judged);
    assert_int_equal(books_events_unjudged(&books), unjudged);
    uint64_t logged = 0;
    for (const struct spill_log *log = rig->spills; log < rig->spills + rig->spill_count; log++)
        for (unsigned i = 0; i < log->dead.count; i++)
            logged += log->dead.range[i].last - log->dead.range[i].first + 1;
    assert_int_equal(logged - books.frames_skipped, dead);
    return books;
}

void assert_answers(const struct rig *rig, size_t index, uint32_t first_frame, size_t count)
{
    assert_true(index + count <= rig->answer_count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(rig->answers[index + i].frame, (first_frame + i) & MTP_FRAME_MASK);
}

void assert_judged(const struct rig *rig, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        if (rig->answers[i].unjudged || rig->answers[i].frame_unjudged)
            fail_msg("answer %zu is not judged", i);
}

struct books rig_run(struct rig *rig, rig_fault *fault)
{
    rig_play(rig, 0, rig->frames, fault);
    struct books books = rig_settle(rig);
    assert_int_equal(rig->answer_count, rig->frames);
    assert_answers(rig, 0, rig->packets->header.frame, rig->frames);
    return books;
}
