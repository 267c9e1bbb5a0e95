#include "trigger/l0/offline.h"

#include "trigger/l0/datapath_state.h"

enum { TICKS_A_DEADLINE = 16 };

static int answer_all(struct offline *offline)
{
    struct datapath *datapath = offline->datapath;
    struct answerer *answerer = &datapath->transmitter.answerer;
    for (unsigned queue = 0; queue < datapath->queues; queue++) {
        struct intake *intake = &datapath->receiver[queue].intake;
        intake_poll(intake, offline->now_ns);
        while (!backlog_judged_until(&answerer->backlog[queue], RING_LOAD(intake->ring->cells_written))) {
            int status = offline->judge(offline->context);
            if (status)
                return status;
        }
    }
    /* A poll may also begin a spill, and have its first answer only the next time. */
    uint8_t mtp[MTP_BYTES_MAX];
    for (int idle_polls = 0; idle_polls < 2;) {
        size_t length = answerer_poll(answerer, offline->now_ns, mtp);
        idle_polls = length ? 0 : idle_polls + 1;
        if (length)
            offline->answer(offline->context, answerer->log.spill, mtp, length);
    }
    return 0;
}

/* In ticks, so that timeouts fall in their order; but at one leap once all is quiet. */
static int pass_time(struct offline *offline, int64_t until_ns)
{
    const struct answerer *answerer = &offline->datapath->transmitter.answerer;
    int64_t tick_ns = answerer->config.deadline_ns / TICKS_A_DEADLINE;
    int status = 0;
    for (int ticks = 0; !status && offline->now_ns < until_ns; ticks++) {
        bool is_quiet = ticks > TICKS_A_DEADLINE && !answerer->in_spill;
        offline->now_ns = is_quiet ? until_ns : MIN(offline->now_ns + tick_ns, until_ns);
        status = answer_all(offline);
    }
    return status;
}

int offline_receive(struct offline *offline, int64_t time_ns, unsigned queue, const uint8_t *bytes,
                    size_t length)
{
    int status = pass_time(offline, MIN(time_ns, INT64_MAX / 2));
    if (status)
        return status;
    struct udp_datagram datagram;
    intake_packet(&offline->datapath->receiver[queue].intake, bytes, length, offline->now_ns, &datagram);
    return answer_all(offline);
}

int offline_finish(struct offline *offline)
{
    struct datapath *datapath = offline->datapath;
    struct answerer *answerer = &datapath->transmitter.answerer;
    for (unsigned queue = 0; queue < datapath->queues; queue++)
        intake_flush(&datapath->receiver[queue].intake, offline->now_ns);
    int status = answer_all(offline);
    while (!status && !answerer_is_drained(answerer))
        status = pass_time(offline, offline->now_ns + answerer->config.frame_ns);
    answerer_end_spill(answerer);
    return status;
}
