/* What each stage of the software levels costs, and whether they hold 1 MHz of MEP events through a port. */
#include "bench/bench.h"
#include "common/base/interrupt.h"
#include "common/base/json.h"
#include "common/base/text.h"
#include "formats/wire/route.h"
#include "fpga-sim/settings/models.h"
#include "fpga-sim/traffic/answers.h"
#include "pcap-replay/replay.h"
#include "rt-config/thread.h"
#include "trigger/l1/level1.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The pool is far larger than any cache, and whole deals of events so that it can be looped. */
enum { POOL_EVENTS = 1 << 16, POOL_STEP = 256, MEP_EVENTS = 8 };

static const double trigger_rate_hz = 1e6, beam_rate_hz = 10e6, live_seconds_max = 20;

struct job {
    const struct bench *bench;
    struct settings settings;
    struct tape tape;
    uint32_t pool_events;
    uint64_t pool_bytes;
    char folder[PATH_MAX], events_path[PATH_MAX + 16], port[64];
    struct trigger_summary summary; /* of the live run */
    struct replay_config replay;

    /* Both processes see these. */
    struct shared {
        atomic_bool farm_ready, stop, gave_notice;
        char failure[1024];
        struct replay_result result;
    } * shared;
};

static struct job job;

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

/* One thread does all in turn, so building is what the other stages leave of its time. */
static int measure_stages(json_t *results)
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
        double events = summary.books.events_in,
               build_ns = all_ns - effort->unpack_ns - effort->judge_ns - effort->store_ns;
        json_object_update_new(
            results, json_pack("{ss sf sf sf s{sf sf sf sf}}", "backend",
                               value_choice_name(BACKEND_NAMES, summary.backend), "packets_per_event",
                               summary.books.packets_in / events, "bytes_per_event", job.pool_bytes / events,
                               "share_stored", summary.books.events_stored / events, "cpu_ns_per_event",
                               "build", build_ns / events, "unpack", effort->unpack_ns / events, "judge",
                               effort->judge_ns / events, "store", effort->store_ns / events));
    }
    summary_free(&summary);
    return status;
}

/* A GPU is always asked for the full rate. The CPU gets what would load its workers by half. */
static double pick_speed(const json_t *results)
{
    const json_t *cost = json_object_get(results, "cpu_ns_per_event");
    int spare_cores = (int)usable_cores() - 1 - (2 << job.settings.network.queues_log2);
    double event_ns = number_at(cost, "build") + number_at(cost, "unpack") + number_at(cost, "judge"),
           cores = spare_cores > 0 ? spare_cores : 0.25; /* one that is shared with all else */
    return strcmp(text_at(results, "backend"), "cuda")
               ? MIN(cores / 2 * NS_PER_S / event_ns / trigger_rate_hz, 1)
               : 1;
}

static bool told_to_stop(void)
{
    return job.shared->stop;
}

static _Noreturn void be_sender(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGINT, SIG_IGN);
    while (!job.shared->farm_ready)
        clock_sleep_ns(NS_PER_S / 1000);
    job.settings.host.cores[0] = '\0';
    struct replay *replay;
    int status = replay_open(&replay, job.port, &job.settings, &job.replay);
    if (!status) {
        status = replay_run(replay, &job.shared->result);
        replay_close(replay, NULL);
    }
    snprintf(job.shared->failure, sizeof(job.shared->failure), "%s", error_message());
    _exit(status ? EXIT_FAILURE : EXIT_SUCCESS);
}

static int be_farm(pid_t sender)
{
    struct trigger_config config = config_at(job.replay.speed);
    config.ports = (struct value_list){1, {job.port}};
    config.cores_for_others = 1U << job.settings.network.queues_log2;
    struct trigger *trigger;
    int how, status = trigger_start(&trigger, &level1_steps, &config);
    if (status)
        kill(sender, SIGKILL);
    job.shared->farm_ready = true;
    while (!waitpid(sender, &how, status ? 0 : WNOHANG))
        if (!trigger_supervise(trigger) || interrupt_came())
            job.shared->stop = true;
    if (!status && how)
        status =
            FAIL(ECHILD, "the sender: %s", WIFEXITED(how) ? job.shared->failure : strsignal(WTERMSIG(how)));
    return trigger_stop(trigger, status, &job.summary);
}

static int measure_live(json_t *results)
{
    double speed = pick_speed(results);
    uint64_t events = MIN(job.bench->events, live_seconds_max * speed * trigger_rate_hz);
    job.replay = (struct replay_config){.tape = &job.tape,
                                        .speed = speed,
                                        .late_ns = LATE_NS / speed,
                                        .laps = MAX(howmany(events, job.pool_events), 1),
                                        .spills = job.bench->spills,
                                        .pause_s = 1,
                                        .one_way = true,
                                        .interrupted = told_to_stop};
    snprintf(job.port, sizeof(job.port), "memif:warptrig-levels-%d", getpid());
    fflush(NULL);
    pid_t sender = fork();
    if (sender < 0)
        return error_from_errno("starting the sender");
    if (!sender)
        be_sender();
    int status = be_farm(sender);
    if (job.summary.ran)
        json_object_set_new(results, "live", summary_json(&job.summary));
    if (status)
        return status;

    const struct replay_result *result = &job.shared->result;
    const struct books *books = &job.summary.books;
    bool held = !books_show_loss(books) && books->packets_in == result->sent.packets &&
                replay_pace(result) >= 0.999 && !result->sent.blocked;
    json_object_update_new(results, json_pack("{sf sf sf sb sb}", "rate_hz",
                                              books->events_in * 1e9 / MAX(result->sent.elapsed_ns, 1),
                                              "packets_per_s", replay_packets_per_s(result), "pace",
                                              replay_pace(result), "port_was_full", result->sent.blocked,
                                              "held", held));
    return 0;
}

static int measure(json_t *results)
{
    job.shared = mmap(NULL, sizeof(*job.shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (job.shared == MAP_FAILED)
        return error_from_errno("memory to share with the sender");
    rt_share_notice(&job.shared->gave_notice);
    int status = make_pool();
    if (!status && !(status = measure_stages(results)))
        status = measure_live(results);
    rt_share_notice(NULL);
    munmap(job.shared, sizeof(*job.shared));
    tape_free(&job.tape);
    return status;
}

static int run(const struct bench *bench, json_t *results)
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
    json_t *levels = json_object();
    json_object_set_new(results, "levels", levels);
    int status = measure(levels);
    unlink(job.events_path);
    rmdir(job.folder);
    return status;
}

static void print(const json_t *results)
{
    const json_t *levels = json_object_get(results, "levels"), *live = json_object_get(levels, "live"),
                 *cost = json_object_get(levels, "cpu_ns_per_event");
    printf("\nInput     simulated kaons, %.2f packets and %.0f bytes an event; %.1f%% are stored\n",
           number_at(levels, "packets_per_event"), number_at(levels, "bytes_per_event"),
           100 * number_at(levels, "share_stored"));
    printf("Cost      of one core, in ns an event: %.0f to build, %.0f to unpack, %.0f in L1 and L2, %.0f to "
           "store\n",
           number_at(cost, "build"), number_at(cost, "unpack"), number_at(cost, "judge"),
           number_at(cost, "store"));
    summary_print(stdout, &job.summary);
    printf("Rate      %.1f kHz at speed %.3g, %s packets a second into %lld queues of a virtual port: %s\n",
           number_at(levels, "rate_hz") / 1e3, number_at(live, "speed"),
           count_text(number_at(levels, "packets_per_s")), count_at(live, "queues"),
           json_is_true(json_object_get(levels, "held")) ? "held" : "NOT HELD");
    if (json_is_true(json_object_get(levels, "port_was_full")))
        puts("          the port was full at times, and a wire would have dropped packets");
    if (number_at(levels, "pace") < 0.999)
        printf("          the sender kept to %.1f%% of its pace\n", 100 * number_at(levels, "pace"));
}

const struct bench_group levels_bench = {"levels", run, print};
