#include "bench/chain/chain.h"

#include "bench/chain/children.h"
#include "dpdk-rx/idle_responder.h"
#include "formats/wire/route.h"
#include "fpga-sim/boards/unmet.h"
#include "fpga-sim/card/serve.h"
#include "fpga-sim/settings/models.h"
#include "pcap-replay/restamp.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The sender loops a pool of at most this many events and frames. At low rates the frames are the limit. */
enum { POOL_EVENTS = 1000000, POOL_FRAMES = 1 << 20 };

struct traffic {
    struct tape tape;
    struct route route;
    struct spill_tally *through; /* through[f] is the tally of frames 0 to f */
    size_t frames;
};

static int keep_packet(void *context, const uint8_t *payload, size_t length)
{
    struct traffic *traffic = context;
    uint8_t *bytes = tape_reserve(&traffic->tape);
    memcpy(bytes + UDP_FRAME_HEADER_BYTES, payload, length);
    tape_add(&traffic->tape, llround(traffic->frames * FRAME_NS),
             route_wrap(&traffic->route, traffic->frames - 1, bytes, length));
    return 0;
}

static void keep_tally(void *context, const struct spill_tally *so_far)
{
    struct traffic *traffic = context;
    if (powerof2(traffic->frames + 1))
        traffic->through = reallocate(traffic->through, 2 * (traffic->frames + 1), sizeof(*so_far));
    traffic->through[traffic->frames++] = *so_far;
}

/* Adds the truth about the first `frames` of the looped pool. */
static void add_truth(struct spill_tally *truth, const struct traffic *traffic, uint64_t frames)
{
    uint64_t laps = frames / traffic->frames, rest = frames % traffic->frames;
    struct spill_tally lap = traffic->through[traffic->frames - 1],
                       part = rest ? traffic->through[rest - 1] : (struct spill_tally){0};
    truth->sent += laps * lap.sent + part.sent;
    truth->empty += laps * lap.empty + part.empty;
    truth->merged += laps * lap.merged + part.merged;
}

/* How many frames of the looped pool it takes to send `events`. */
static uint64_t frames_for(const struct traffic *traffic, uint64_t events)
{
    uint64_t lap_events = traffic->through[traffic->frames - 1].sent,
             frames = events / lap_events * traffic->frames;
    for (uint64_t sent = 0, frame = 0; sent < events % lap_events; frames++)
        sent = traffic->through[frame++].sent;
    return frames;
}

static int be_trigger(const struct chain_config *config, const char *port, struct frame_stages *stages,
                      struct chain_result *result)
{
    bool with_card = config->path == PATH_SMART_NIC;
    int status = with_card ? card_child_fork(config->settings, port, config->card_cores, config->speed) : 0;
    if (status)
        return status;
    struct trigger_config wanted = {
        .settings = config->settings,
        .geometry = config->geometry,
        .card = with_card ? models_of(config->settings)->card.card : NULL,
        .start_card = card_child_release,
        .counts_cycles = config->counts_cycles,
        .ports = {!with_card, {port}},
        .speed = config->speed,
        .cores_for_others = replay_tasks(&config->settings->network) + (with_card ? NIC_TASKS : 0),
        .rings_path = config->rings_path,
        .stages = stages,
    };
    struct trigger *trigger;
    if (!(status = trigger_start(&trigger, &level0_steps, &wanted)))
        status = sender_await(trigger);
    status = trigger_stop(trigger, status, &result->trigger);
    return card_child_end(status, &result->card);
}

static int be_idle_responder(const struct chain_config *config, const char *name)
{
    const struct settings *settings = config->settings;
    struct rt_plan plan;
    struct port *port;
    int status = rt_plan(&plan, &settings->host, 1, NULL);
    if (status ||
        (status = ports_open(&port, &(struct value_list){1, {name}}, &settings->network, PORT_TRIGGER)))
        return status;
    struct idle_responder responder;
    struct rt_task task = idle_responder_task(&responder, port, &settings->network, config->geometry);
    struct rt_crew *crew;
    if (!(status = rt_start(&crew, &plan, &task, 1))) {
        status = sender_await(NULL);
        rt_stop(crew, NULL);
    }
    ports_close(&port, 1);
    return status;
}

static int run_both_ends(const struct chain_config *config, struct traffic *traffic,
                         struct frame_stages *stages, struct chain_result *result)
{
    char memif[64];
    snprintf(memif, sizeof(memif), "memif:warptrig-demo-%d", getpid());
    struct replay_config replay = {
        .tape = &traffic->tape,
        .late_ns = LATE_NS / config->speed,
        .frames = frames_for(traffic, config->traffic->events),
        .spills = config->spills,
        .pause_s = config->pause_s,
        .speed = config->speed,
        .stages = stages,
    };
    int status = sender_fork(config->settings, config->sender_port ? config->sender_port : memif,
                             config->sender_cores, replay);
    if (status)
        return status;
    const char *port = config->port ? config->port : memif;
    status = config->idle ? be_idle_responder(config, port) : be_trigger(config, port, stages, result);
    sender_end(&result->replay);
    for (unsigned spill = 0; spill < result->replay.spills; spill++)
        add_truth(&result->truth, traffic, result->replay.spill[spill].frames_sent);
    if (stages && !status)
        result->stages = stages_measure(stages);
    return status;
}

int chain_run(const struct chain_config *config, struct chain_result *result)
{
    memset(result, 0, sizeof(*result));
    result->speed = config->speed;
    result->beam_rate_hz = config->traffic->rate_hz;
    size_t stages_bytes = STAGES_ENTRIES * sizeof(struct frame_stages);
    struct frame_stages *stages = config->with_stages ? mmap(NULL, stages_bytes, PROT_READ | PROT_WRITE,
                                                             MAP_SHARED | MAP_ANONYMOUS, -1, 0)
                                                      : NULL;
    if (stages == MAP_FAILED)
        return error_from_errno("memory to share with the sender");

    struct traffic traffic = {.route = route_of(&config->settings->network)};
    tape_take_input(&traffic.tape, config->settings);
    struct spill_tally tally;
    struct spill_sinks sinks = {keep_packet, NULL, keep_tally, &traffic};
    uint64_t events = MIN(config->traffic->events,
                          MIN(POOL_EVENTS, config->traffic->rate_hz * POOL_FRAMES * FRAME_NS / NS_PER_S));
    if (events < config->traffic->events && settings_input(config->settings) != INPUT_BOARDS) {
        double round_events = config->traffic->rate_hz * RESTAMP_ROUND_FRAMES * FRAME_NS / NS_PER_S;
        events = ceil(MAX(floor(events / round_events), 1) * round_events);
    }
    struct spill_extras extras = {0};
    int status = traffic_generate_with(config->traffic, events, config->settings, config->geometry, &sinks,
                                       &extras, &tally);
    if (!status) {
        unmet_tell(models_of(config->settings),
                   &(struct model_run){&extras.links, extras.frames, config->traffic->from[0]});
        tape_end_lap(&traffic.tape);
        status = run_both_ends(config, &traffic, stages, result);
    }
    tape_free(&traffic.tape);
    free(traffic.through);
    if (stages)
        munmap(stages, stages_bytes);
    return status;
}
