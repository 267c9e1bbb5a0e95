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

/* In memory that the sender's process and the trigger's both see. */
struct sent {
    struct spill_tally truth;
    struct spill_extras extras;
    struct frame_stages stages[]; /* STAGES_ENTRIES, if they are wanted */
};

struct traffic {
    const struct chain_config *config;
    struct sent *sent;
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

static int make_pool(void *context)
{
    struct traffic *traffic = context;
    const struct chain_config *config = traffic->config;
    uint64_t events = MIN(config->traffic->events, boards_lap_events_max(config->traffic));
    if (events < config->traffic->events && settings_input(config->settings) != INPUT_BOARDS) {
        double round_events = config->traffic->rate_hz * RESTAMP_ROUND_FRAMES * FRAME_NS / NS_PER_S;
        events = ceil(MAX(floor(events / round_events), 1) * round_events);
    }
    struct spill_extras *extras = &traffic->sent->extras;
    traffic->frames = extras->frames = 0;
    int status = traffic_generate_with(config->traffic, events, config->settings, config->geometry,
                                       &(struct spill_sinks){keep_packet, NULL, keep_tally, traffic}, extras,
                                       &(struct spill_tally){0});
    extras->number++;
    return status;
}

static bool renews_pool(const struct chain_config *config)
{
    return config->spills > 1 && !config->repeats_spill && traffic_can_go_on(config->traffic);
}

/* Adds the truth about the frames that the last spill took of the looped pool. */
static void add_truth(void *context, const struct replay_result *so_far)
{
    const struct traffic *traffic = context;
    struct spill_tally *truth = &traffic->sent->truth;
    uint64_t frames = so_far->spill[so_far->spills - 1].frames_sent;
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
        .spill_ended = add_truth,
        .make_spill = renews_pool(config) ? make_pool : NULL,
        .context = traffic,
    };
    int status = sender_fork(config->settings, config->sender_port ? config->sender_port : memif,
                             config->sender_cores, replay);
    if (status)
        return status;
    const char *port = config->port ? config->port : memif;
    status = config->idle ? be_idle_responder(config, port) : be_trigger(config, port, stages, result);
    sender_end(&result->replay);
    result->truth = traffic->sent->truth;
    if (stages && !status)
        result->stages = stages_measure(stages);
    return status;
}

int chain_run(const struct chain_config *config, struct chain_result *result)
{
    memset(result, 0, sizeof(*result));
    result->speed = config->speed;
    result->beam_rate_hz = config->traffic->rate_hz;
    size_t shared_bytes =
        sizeof(struct sent) + config->with_stages * STAGES_ENTRIES * sizeof(struct frame_stages);
    struct sent *sent = mmap(NULL, shared_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (sent == MAP_FAILED)
        return error_from_errno("memory to share with the sender");

    struct traffic traffic = {config, sent, .route = route_of(&config->settings->network)};
    tape_take_input(&traffic.tape, config->settings);
    int status = make_pool(&traffic);
    if (!status) {
        struct model_run run = {&sent->extras.links, sent->extras.frames, config->traffic->from[0],
                                renews_pool(config)};
        unmet_tell(models_of(config->settings), &run);
        tape_end_lap(&traffic.tape);
        status = run_both_ends(config, &traffic, config->with_stages ? sent->stages : NULL, result);
        if (!status && run.goes_on)
            unmet_tell_draws(models_of(config->settings), &run);
    }
    tape_free(&traffic.tape);
    free(traffic.through);
    munmap(sent, shared_bytes);
    return status;
}
