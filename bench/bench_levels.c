/* What each stage of the software levels costs, and whether they hold 1 MHz of MEP events through a port. */
#include "bench/bench.h"
#include "bench/chain/children.h"
#include "common/base/interrupt.h"
#include "common/base/text.h"
#include "formats/wire/route.h"
#include "fpga-sim/settings/models.h"
#include "fpga-sim/traffic/answers.h"
#include "rt-config/thread.h"
#include "trigger/l1/level1.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The pool of events is far larger than any cache. Its size is a multiple of POOL_STEP, the largest
 * `deal_events`, so that looping it leaves no gaps in the event numbers. */
enum { POOL_EVENTS = 1 << 16, POOL_STEP = 256, MEP_EVENTS = 8 };

static const double trigger_rate_hz = 1e6, beam_rate_hz = 10e6, live_seconds_max = 20;

static struct job {
    const struct bench *bench;
    struct settings settings;
    struct tape tape;
    uint32_t pool_events;
    uint64_t pool_bytes;
    char folder[PATH_MAX], events_path[PATH_MAX + 16];

    /* Offline */
    enum backend backend;
    double packets_per_event, bytes_per_event, share_stored;
    double build_ns, unpack_ns, judge_ns, store_ns; /* of one core, an event */

    /* Live */
    struct trigger_summary summary;
    struct replay_result replay;
    double rate_hz;
    bool held;
} job;

static int keep_mep(void *context, const uint8_t *packet, size_t length, int64_t time_ns)
{
    (void)context;
    if (mep_first_event(packet) >= job.pool_events)
        return 0;
    struct route route = route_of(&job.settings.network);
    route.boards.port = route.trigger.port = job.settings.farm.mep_port;
    job.pool_bytes += length;
    uint8_t *frame = tape_reserve(&job.tape);
    memcpy(frame + UDP_FRAME_HEADER_BYTES, packet, length);
    tape_add(&job.tape, MAX(time_ns, job.tape.last_ns),
             udp_wrap(frame, &route.boards, &route.trigger, length));
    return 0;
}

static int make_pool(void)
{
    job.pool_events = roundup(MIN(job.bench->events, POOL_EVENTS), POOL_STEP);
    job.tape.mep_port = job.settings.farm.mep_port;
    struct traffic_options traffic = {.rate_hz = beam_rate_hz,
                                      .stray_hits = 1,
                                      .events =
                                          (job.pool_events + POOL_STEP) * (beam_rate_hz / trigger_rate_hz),
                                      .seed = job.bench->seed};
    struct answers answers = {.settings = &job.settings,
                              .geometry = job.bench->geometry,
                              .traffic = &traffic,
                              .mep_events = MEP_EVENTS,
                              .sink = keep_mep};
    int status = answers_send_at_rate(&answers, trigger_rate_hz);
    if (!status)
        tape_end_lap(&job.tape);
    return status ? status : interrupt_came() ? FAIL(EINTR, "interrupted") : 0;
}

static struct trigger_config config_at(double speed)
{
    return (struct trigger_config){.settings = &job.settings,
                                   .geometry = job.bench->geometry,
                                   .speed = speed,
                                   .threads = 1,
                                   .events_path = job.events_path};
}

/* One thread does every stage. Building is not timed by itself: it is that thread's time less the others'. */
static int measure_stages(void)
{
    static struct trigger_summary summary;
    struct trigger *trigger;
    struct trigger_config config = config_at(1);
    int status = trigger_start(&trigger, &level1_steps, &config);
    int64_t start_ns = clock_thread_ns();
    if (!status && !(status = trigger_play(trigger, &job.tape, NULL)))
        status = level1_steps.drain(trigger);
    double all_ns = clock_thread_ns() - start_ns;
    status = trigger_stop(trigger, status, &summary);
    unlink(job.events_path);
    if (!status) {
        const struct farm_effort *effort = &summary.effort;
        double events = summary.books.events_in;
        job.backend = summary.backend;
        job.packets_per_event = summary.books.packets_in / events;
        job.bytes_per_event = job.pool_bytes / events;
        job.share_stored = summary.books.events_stored / events;
        job.unpack_ns = effort->unpack_ns / events;
        job.judge_ns = effort->judge_ns / events;
        job.store_ns = effort->store_ns / events;
        job.build_ns = all_ns / events - job.unpack_ns - job.judge_ns - job.store_ns;
    }
    summary_free(&summary);
    return status;
}

/* A GPU is always asked for the full rate. The CPU gets what would load its workers by half. */
static double pick_speed(void)
{
    int spare_cores = (int)usable_cores() - 1 - (2 << job.settings.network.queues_log2);
    double event_ns = job.build_ns + job.unpack_ns + job.judge_ns,
           cores = spare_cores > 0 ? spare_cores : 0.25; /* a part of a core that all threads share */
    return job.backend == BACKEND_CUDA ? 1 : MIN(cores / 2 * NS_PER_S / event_ns / trigger_rate_hz, 1);
}

static int measure_live(void)
{
    double speed = pick_speed();
    uint64_t events = MIN(job.bench->events, live_seconds_max * speed * trigger_rate_hz);
    struct replay_config replay = {.tape = &job.tape,
                                   .speed = speed,
                                   .late_ns = LATE_NS / speed,
                                   .laps = MAX(howmany(events, job.pool_events), 1),
                                   .spills = job.bench->spills,
                                   .pause_s = 1,
                                   .one_way = true};
    char port[64];
    snprintf(port, sizeof(port), "memif:warptrig-levels-%d", getpid());
    int status = sender_fork(&job.settings, port, "", replay);
    if (status)
        return status;
    struct trigger_config config = config_at(speed);
    config.ports = (struct value_list){1, {port}};
    config.cores_for_others = 1U << job.settings.network.queues_log2;
    struct trigger *trigger;
    if (!(status = trigger_start(&trigger, &level1_steps, &config)))
        status = sender_await(trigger);
    sender_end(&job.replay);
    status = trigger_stop(trigger, status, &job.summary);

    const struct sending *sent = &job.replay.sent;
    const struct books *books = &job.summary.books;
    job.rate_hz = books->events_in * 1e9 / MAX(sent->elapsed_ns, 1);
    job.held = !books_show_loss(books) && books->packets_in == sent->packets &&
               replay_pace(&job.replay) >= 0.999 && !sent->blocked;
    return status;
}

static json_t *levels_json(void)
{
    return json_pack("{ss sf sf sf s{sf sf sf sf} so sf sf sf sb sb}", "backend",
                     value_choice_name(BACKEND_NAMES, job.backend), "packets_per_event",
                     job.packets_per_event, "bytes_per_event", job.bytes_per_event, "share_stored",
                     job.share_stored, "cpu_ns_per_event", "build", job.build_ns, "unpack", job.unpack_ns,
                     "judge", job.judge_ns, "store", job.store_ns, "live", summary_json(&job.summary),
                     "rate_hz", job.rate_hz, "packets_per_s", replay_packets_per_s(&job.replay), "pace",
                     replay_pace(&job.replay), "port_was_full", job.replay.sent.blocked, "held", job.held);
}

static void print_levels(void)
{
    printf("\nInput     simulated kaons, %.2f packets and %.0f bytes an event; %.1f%% are stored\n",
           job.packets_per_event, job.bytes_per_event, 100 * job.share_stored);
    printf("Cost      of one core, in ns an event: %.0f to build, %.0f to unpack, %.0f in L1 and L2, %.0f to "
           "store\n",
           job.build_ns, job.unpack_ns, job.judge_ns, job.store_ns);
    summary_print(stdout, &job.summary);
    printf("Rate      %.1f kHz at speed %.3g, %s packets a second into %u queues of a virtual port: %s\n",
           job.rate_hz / 1e3, job.summary.speed, count_text(replay_packets_per_s(&job.replay)),
           job.summary.queues, job.held ? "held" : "NOT HELD");
    if (job.replay.sent.blocked)
        puts("          the port was full at times, and a wire would have dropped packets");
    if (replay_pace(&job.replay) < 0.999)
        printf("          the sender kept to %.1f%% of its pace\n", 100 * replay_pace(&job.replay));
}

int bench_levels(const struct bench *bench, json_t *results)
{
    job.bench = bench;
    job.settings = *bench->settings;
    models_of(&job.settings)->kaons.beam = BEAM_KAONS;
    if (!job.settings.network.queues_log2) /* a queue for every four cores, and four at most */
        job.settings.network.queues_log2 = (usable_cores() >= 8) + (usable_cores() >= 16);

    interrupt_defer(); /* so that the file is removed */
    snprintf(job.folder, sizeof(job.folder), "%s/warptrig-XXXXXX",
             getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir);
    if (!mkdtemp(job.folder))
        return error_from_errno(job.folder);
    snprintf(job.events_path, sizeof(job.events_path), "%s/accepted.mep", job.folder);
    int status = make_pool();
    if (!status && !(status = measure_stages()) && !(status = measure_live()))
        json_object_set_new(results, "levels", levels_json());
    unlink(job.events_path);
    rmdir(job.folder);
    if (!status && bench->prints)
        print_levels();
    summary_free(&job.summary);
    tape_free(&job.tape);
    return status;
}
