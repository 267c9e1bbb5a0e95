#include "trigger/l0/offline.h"

#include "trigger/l0/datapath_state.h"
#include "trigger/l0/logs.h"

enum { TICKS_A_DEADLINE = 16, FRAMES_AHEAD_MAX = 64, MOMENTS_BYTES = 1 << 20 };
static_assert((int)FRAMES_AHEAD_MAX < STALE_RUN_MAX / 2, "see needs_answerer()");

struct moment {
    int64_t now_ns;
    struct {
        uint64_t frames, cells;
    } written[]; /* by queue */
};

static size_t moment_bytes(const struct level0 *level0)
{
    return offsetof(struct moment, written[level0->trigger.queues]);
}

static struct answerer *answerer_of(const struct level0 *level0)
{
    return &level0->datapath->transmitter.answerer;
}

int offline_start(struct level0 *level0)
{
    const struct trigger *trigger = &level0->trigger;
    unsigned threads = MIN(trigger->config.threads, trigger->queues * level0->pipe_tasks);
    unsigned helpers = trigger->shape.on_gpu || !threads ? 0 : threads - 1;
    level0->may_run_ahead = trigger->config.threads && (helpers || trigger->shape.on_gpu);
    queue_open(&level0->moments, MOMENTS_BYTES, moment_bytes(level0));
    return helpers_start(&level0->helpers, level0->pipe, trigger->queues, level0->pipe_tasks, helpers);
}

void offline_stop(struct level0 *level0)
{
    if (level0->helpers)
        queue_close(&level0->moments);
    helpers_stop(level0->helpers);
    level0->helpers = NULL;
}

static void give_answers(struct level0 *level0, int64_t now_ns)
{
    const struct trigger_config *config = &level0->trigger.config;
    struct answerer *answerer = answerer_of(level0);
    uint8_t mtp[MTP_BYTES_MAX];
    /* A poll may also begin a spill, and have its first answer only the next time. */
    for (int idle_polls = 0; idle_polls < 2;) {
        size_t length = answerer_poll(answerer, now_ns, mtp);
        idle_polls = length ? 0 : idle_polls + 1;
        if (length)
            config->take_answer(config->context, answerer->stream.log.spill, now_ns, mtp, length);
        while (length && logs_write(level0))
            continue;
    }
}

void offline_answer(struct level0 *level0)
{
    give_answers(level0, level0->offline_now_ns);
}

static int check_watch(const struct level0 *level0)
{
    return watch_fault(level0->watch) ? FAIL(EIO, "%s", watch_fault(level0->watch)) : 0;
}

static int answer_at(struct level0 *level0, const struct moment *moment)
{
    struct backlog *backlogs = answerer_of(level0)->stream.backlog;
    for (unsigned queue = 0; queue < level0->trigger.queues; queue++)
        while (!backlog_judged_until(&backlogs[queue], moment->written[queue].cells)) {
            int status = check_watch(level0);
            if (status)
                return status;
            helpers_join_in(level0->helpers);
        }
    for (unsigned queue = 0; queue < level0->trigger.queues; queue++)
        backlogs[queue].frames_hidden =
            level0->frame_rings[queue]->frames_written - moment->written[queue].frames;
    give_answers(level0, moment->now_ns);
    for (unsigned queue = 0; queue < level0->trigger.queues; queue++)
        backlogs[queue].frames_hidden = 0;
    return 0;
}

/* The intakes learn two things from the answerer: that there is room in the rings, and to shed after a long
 * run of stale frames. They may go on without it while neither can be in question. */
static bool needs_answerer(struct level0 *level0)
{
    const struct stream *stream = &answerer_of(level0)->stream;
    uint64_t frames = 0, cells = 0;
    for (unsigned queue = 0; queue < level0->trigger.queues; queue++) {
        const struct frame_ring *ring = level0->frame_rings[queue];
        frames += ring->frames_written - ring->frames_released;
        cells = MAX(cells, ring->cells_written - ring->cells_released);
    }
    return stream->state != STREAM_RUNNING || stream->stale_run || frames > FRAMES_AHEAD_MAX ||
           cells > FRAME_RING_CELLS / 4 || !queue_reserve(&level0->moments);
}

static int pass_moment(struct level0 *level0, bool may_run_ahead)
{
    struct moment *moment = queue_reserve(&level0->moments);
    moment->now_ns = level0->offline_now_ns;
    for (unsigned queue = 0; queue < level0->trigger.queues; queue++) {
        if (!level0->datapath->raw)
            intake_poll(&level0->datapath->receiver[queue].intake, level0->offline_now_ns);
        moment->written[queue].frames = level0->frame_rings[queue]->frames_written;
        moment->written[queue].cells = level0->frame_rings[queue]->cells_written;
    }
    queue_push(&level0->moments, moment_bytes(level0));

    int status = check_watch(level0);
    for (; !status && (!may_run_ahead || needs_answerer(level0)) &&
           (moment = queue_peek(&level0->moments, NULL));
         queue_pop(&level0->moments))
        status = answer_at(level0, moment);
    return status;
}

static int build_and_answer(struct level0 *level0, bool may_run_ahead)
{
    struct raw_path *raw = level0->datapath->raw;
    for (;;) {
        bool worked = raw && (raw_path_poll(raw, level0->offline_now_ns) || raw_path_is_building(raw));
        while (raw && raw_path_is_building(raw) && !watch_fault(level0->watch))
            raw_path_publish(raw, level0->offline_now_ns);
        int status = pass_moment(level0, may_run_ahead);
        if (status || !worked)
            return status;
    }
}

/* In ticks, so that timeouts fall in their order; but at one leap once all is quiet. Only an answerer that
 * has caught up can tell that. */
static int pass_time(struct level0 *level0, int64_t until_ns, bool may_run_ahead)
{
    const struct answerer *answerer = answerer_of(level0);
    int64_t tick_ns = answerer->stream.config.deadline_ns / TICKS_A_DEADLINE;
    int status = 0;
    for (int ticks = 0; !status && level0->offline_now_ns < until_ns; ticks++) {
        bool is_quiet = ticks > TICKS_A_DEADLINE && !stream_in_spill(&answerer->stream);
        level0->offline_now_ns = is_quiet ? until_ns : MIN(level0->offline_now_ns + tick_ns, until_ns);
        status = build_and_answer(level0, may_run_ahead && ticks < TICKS_A_DEADLINE);
    }
    return status;
}

int offline_pass_time(struct level0 *level0, int64_t until_ns)
{
    return pass_time(level0, MIN(until_ns, INT64_MAX / 2), level0->may_run_ahead);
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
    return build_and_answer(level0, level0->may_run_ahead);
}

int offline_finish(struct level0 *level0)
{
    struct datapath *datapath = level0->datapath;
    struct answerer *answerer = answerer_of(level0);
    for (unsigned queue = 0; queue < datapath->queues; queue++)
        if (datapath->raw)
            slicer_flush(datapath->receiver[queue].slicer, level0->offline_now_ns);
        else
            intake_flush(&datapath->receiver[queue].intake, level0->offline_now_ns);
    if (datapath->raw)
        raw_path_flush(datapath->raw);
    int status = build_and_answer(level0, false);
    while (!status && !answerer_is_drained(answerer))
        status = pass_time(level0, level0->offline_now_ns + answerer->stream.config.frame_ns, false);
    stream_end_spill(&answerer->stream);
    return status;
}
