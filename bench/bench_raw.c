/* Raw words in pinned memory become verdicts: a spill is framed once, and then built and judged again and
 * again. */
#include "bench/bench.h"
#include "common/base/clock.h"
#include "common/frame_ring/host.h"
#include "fpga-sim/boards/spill.h"
#include "gpu-pipe/live/pipe.h"
#include "trigger/l0/backlog.h"
#include "trigger/l0/raw/raw_path.h"

#include <stdlib.h>
#include <string.h>

enum {
    SPILL_EVENTS_MAX = 60000,
    FRAMES_MAX = 1024,
    RINGS = 4,
    SLICES_A_FRAME = 256,
    UNJUDGED_JOBS_MAX = 192 /* whose events fit the rings */
};

struct trial_run {
    struct settings settings;
    struct raw_builder *builder;
    struct raw_path *path;
    struct pipe *pipe;
    struct frame_ring *frame_rings[RINGS];
    struct backlog backlog[RINGS];
    uint64_t spill_events, spill_bytes, host_ns;
    unsigned frame_count;
    struct kept_job {
        struct raw_order order;
        struct raw_slice slice[SLICES_A_FRAME];
    } job[FRAMES_MAX];
};

static int frame_slices(struct trial_run *run)
{
    struct queue *messages = &run->path->slicer->sliced;
    for (const struct sliced *sliced; (sliced = queue_peek(messages, NULL)); queue_pop(messages))
        framer_add(&run->path->framer, sliced, 0);
    struct raw_job *job = raw_builder_job(run->builder, 0);
    for (struct framed framed; framer_next(&run->path->framer, 0, job, &framed);) {
        if (run->frame_count == FRAMES_MAX || framed.order.slice_count > SLICES_A_FRAME || framed.is_overfull)
            return FAIL(EINVAL, "this benchmark takes %d slices a frame", SLICES_A_FRAME);
        run->job[run->frame_count].order = framed.order;
        memcpy(run->job[run->frame_count++].slice, job->slice,
               framed.order.slice_count * sizeof(*job->slice));
    }
    return 0;
}

static int take_packet(void *context, const uint8_t *payload, size_t length)
{
    struct trial_run *run = context;
    struct udp_datagram datagram = {
        .to.port = run->settings.network.udp_port, .payload = payload, .length = length};
    int64_t start_ns = clock_ns();
    slicer_datagram(run->path->slicer, &datagram, 0);
    int status = frame_slices(run);
    run->host_ns += clock_ns() - start_ns;
    run->spill_bytes += length;
    return status;
}

static int prepare(struct trial_run *run, const struct bench *bench)
{
    for (unsigned ring = 0; ring < RINGS; ring++) {
        if (frame_ring_open(&run->frame_rings[ring]))
            return -ENOMEM;
        run->backlog[ring].frame_ring = run->frame_rings[ring];
    }
    run->builder = raw_builder_open(&run->settings, bench->geometry, run->frame_rings, RINGS, NULL);
    run->path = raw_path_open(run->builder, &run->settings, bench->geometry, 1, false);
    memset(raw_builder_payloads(run->builder, 0), 0, RAW_PAYLOAD_BYTES); /* so that no page fault is timed */
    struct beam_config beam = {bench->geometry,
                               &run->settings.finder,
                               RICH_TYPICAL,
                               bench->seed,
                               MIN(bench->events, SPILL_EVENTS_MAX),
                               .rate_hz = run->settings.input.input == INPUT_TEL62 ? 4e7 : 2e7};
    struct spill_tally tally = {0};
    int status = spill_generate(&beam, &run->settings, &(struct spill_sinks){take_packet, .context = run},
                                &(struct spill_extras){0}, &tally);
    run->spill_events = tally.sent - tally.empty - tally.merged;
    raw_path_flush(run->path);
    struct pipe_config config = {.queues = RINGS, &run->settings, bench->geometry, run->builder};
    memcpy(config.frame_rings, run->frame_rings, sizeof(run->frame_rings));
    if (status || (status = frame_slices(run)) || (status = pipe_open(&run->pipe, &config)))
        return status;
    return pipe_start(run->pipe, pipe_tasks_wanted(run->pipe) > 0);
}

static void post(struct trial_run *run, uint64_t number)
{
    const struct kept_job *kept = &run->job[number % run->frame_count];
    struct raw_job *job = raw_builder_job(run->builder, number);
    memcpy(job->slice, kept->slice, kept->order.slice_count * sizeof(*job->slice));
    struct raw_order order = kept->order;
    order.ring = number % RINGS;
    order.spill = number / run->frame_count;
    order.cells_released = run->backlog[order.ring].cells_judged;
    raw_builder_post(run->builder, number, order);
}

static int judge_spills(struct trial_run *run, uint64_t spills)
{
    uint64_t jobs = spills * run->frame_count, posted = 0, built = 0, events = 0, end_cell[UNJUDGED_JOBS_MAX];
    for (uint64_t judged = 0, polls = 1; judged < jobs; polls++) {
        while (posted < MIN(jobs, MIN(built + RAW_JOBS, judged + UNJUDGED_JOBS_MAX)))
            post(run, posted++);
        for (; built < posted && raw_builder_has_finished(run->builder, built); built++) {
            const struct raw_result *result = &raw_builder_job(run->builder, built)->result;
            end_cell[built % UNJUDGED_JOBS_MAX] = result->first_cell + result->cell_count;
            FRAME_RING_STORE(run->frame_rings[built % RINGS]->cells_written,
                             end_cell[built % UNJUDGED_JOBS_MAX]);
            events += result->is_shed ? 0 : result->event_count;
        }
        if (pipe_tasks_wanted(run->pipe)) {
            struct pipe_task task = pipe_task(run->pipe, judged % RINGS, 0);
            task.poll(task.state);
        }
        for (; judged < built; judged++) {
            struct backlog *backlog = &run->backlog[judged % RINGS];
            uint64_t end = end_cell[judged % UNJUDGED_JOBS_MAX];
            prefetch_cells(backlog->frame_ring->verdicts, sizeof(uint32_t), backlog->cells_judged, end);
            if (!backlog_judged_until(backlog, end))
                break;
        }
        if (polls % 65536 == 0 && pipe_check(run->pipe))
            return -EIO;
    }
    return events == spills * run->spill_events
               ? 0
               : FAIL(EIO, "%ju events were judged, of %ju", (uintmax_t)events,
                      (uintmax_t)(spills * run->spill_events));
}

static int measure(struct trial_run *run, const struct bench *bench, json_t *rows)
{
    int status = prepare(run, bench);
    if (status)
        return status;
    uint64_t spills =
        pipe_backend(run->pipe) == BACKEND_CUDA ? howmany(20 * bench->events, SPILL_EVENTS_MAX) : 1;
    int64_t start_ns = clock_ns();
    if ((status = judge_spills(run, spills)))
        return status;
    double spill_ns = (double)(clock_ns() - start_ns) / spills, gbps = 8 * run->spill_bytes / spill_ns;
    double event_ns = spill_ns / run->spill_events, host_ns = (double)run->host_ns / run->spill_events;
    const char *input = value_choice_name(INPUT_NAMES, run->settings.input.input),
               *device = pipe_device_name(run->pipe);
    json_array_append_new(rows, json_pack("{ss ss sf sf sf}", "input", input, "device", device, "gbps", gbps,
                                          "ns_per_event", event_ns, "host_ns_per_event", host_ns));
    if (bench->prints)
        printf("%-6s %8.1f %12.1f %18.1f  %s\n", input, gbps, event_ns, host_ns, device);
    return 0;
}

int bench_raw(const struct bench *bench, json_t *results)
{
    json_t *rows = bench_add_rows(results, "raw");
    if (bench->prints)
        puts("input      Gb/s  ns an event  host, ns an event  device");
    int status = 0;
    for (enum input input = INPUT_TEL62; input <= INPUT_TRB3 && !status; input++) {
        struct trial_run *run = allocate(1, sizeof(*run));
        run->settings = *bench->settings;
        run->settings.input.input = input;
        if (run->settings.trigger.event_warps == EVENT_WARPS_AUTO) /* latency does not count here */
            run->settings.trigger.event_warps = EVENT_WARPS_1;
        run->settings.network.mtu = MTU_MAX;
        status = measure(run, bench, rows);
        pipe_close(run->pipe);
        raw_path_close(run->path);
        raw_builder_close(run->builder);
        for (unsigned ring = 0; ring < RINGS; ring++)
            frame_ring_close(run->frame_rings[ring]);
        free(run);
    }
    return status;
}
