#include "trigger/l0/offline.h"

#include "trigger/l0/datapath_state.h"
#include "trigger/l0/logs.h"

enum { TICKS_A_DEADLINE = 16 };

void offline_answer(struct level0 *level0)
{
    const struct trigger_config *config = &level0->trigger.config;
    struct answerer *answerer = &level0->datapath->transmitter.answerer;
    uint8_t mtp[MTP_BYTES_MAX];
    /* A poll may also begin a spill, and have its first answer only the next time. */
    for (int idle_polls = 0; idle_polls < 2;) {
        size_t length = answerer_poll(answerer, level0->offline_now_ns, mtp);
        idle_polls = length ? 0 : idle_polls + 1;
        if (length)
            config->take_answer(config->context, answerer->stream.log.spill, level0->offline_now_ns, mtp,
                                length);
        while (length && logs_write(level0))
            continue;
    }
}

static int judge_and_answer(struct level0 *level0)
{
    struct datapath *datapath = level0->datapath;
    for (unsigned queue = 0; queue < datapath->queues; queue++) {
        if (!datapath->raw)
            intake_poll(&datapath->receiver[queue].intake, level0->offline_now_ns);
        while (!backlog_judged_until(&datapath->transmitter.answerer.stream.backlog[queue],
                                     FRAME_RING_LOAD(level0->frame_rings[queue]->cells_written))) {
            if (watch_fault(level0->watch))
                return FAIL(EIO, "%s", watch_fault(level0->watch));
            if (level0->pipe_tasks) {
                struct pipe_task task = pipe_task(level0->pipe, queue, 0);
                task.poll(task.state);
            }
        }
    }
    offline_answer(level0);
    return 0;
}

static int answer_all(struct level0 *level0)
{
    struct raw_path *raw = level0->datapath->raw;
    for (;;) {
        bool worked = raw && (raw_path_poll(raw, level0->offline_now_ns) || raw_path_is_building(raw));
        while (raw && raw_path_is_building(raw) && !watch_fault(level0->watch))
            raw_path_publish(raw, level0->offline_now_ns);
        int status = watch_fault(level0->watch) ? FAIL(EIO, "%s", watch_fault(level0->watch))
                                                : judge_and_answer(level0);
        if (status || !worked)
            return status;
    }
}

/* In ticks, so that timeouts fall in their order; but at one leap once all is quiet. */
static int pass_time(struct level0 *level0, int64_t until_ns)
{
    const struct answerer *answerer = &level0->datapath->transmitter.answerer;
    int64_t tick_ns = answerer->stream.config.deadline_ns / TICKS_A_DEADLINE;
    int status = 0;
    for (int ticks = 0; !status && level0->offline_now_ns < until_ns; ticks++) {
        bool is_quiet = ticks > TICKS_A_DEADLINE && !stream_in_spill(&answerer->stream);
        level0->offline_now_ns = is_quiet ? until_ns : MIN(level0->offline_now_ns + tick_ns, until_ns);
        status = answer_all(level0);
    }
    return status;
}

int offline_pass_time(struct level0 *level0, int64_t until_ns)
{
    return pass_time(level0, MIN(until_ns, INT64_MAX / 2));
}

int offline_receive(struct level0 *level0, int64_t time_ns, unsigned queue, const uint8_t *bytes,
                    size_t length)
{
    int status = offline_pass_time(level0, time_ns);
    if (status)
        return status;
    struct udp_datagram datagram;
    struct receiver *receiver = &level0->datapath->receiver[queue];
    if (receiver->slicer)
        slicer_packet(receiver->slicer, bytes, length, level0->offline_now_ns, &datagram);
    else
        intake_packet(&receiver->intake, bytes, length, level0->offline_now_ns, &datagram);
    return answer_all(level0);
}

int offline_finish(struct level0 *level0)
{
    struct datapath *datapath = level0->datapath;
    struct answerer *answerer = &datapath->transmitter.answerer;
    for (unsigned queue = 0; queue < datapath->queues; queue++)
        if (datapath->raw)
            slicer_flush(datapath->receiver[queue].slicer, level0->offline_now_ns);
        else
            intake_flush(&datapath->receiver[queue].intake, level0->offline_now_ns);
    if (datapath->raw)
        raw_path_flush(datapath->raw);
    int status = answer_all(level0);
    while (!status && !answerer_is_drained(answerer))
        status = pass_time(level0, level0->offline_now_ns + answerer->stream.config.frame_ns);
    stream_end_spill(&answerer->stream);
    return status;
}
