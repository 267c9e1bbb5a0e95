#include "common/base/error.h"
#include "common/base/text.h"
#include "pcap-replay/replay_state.h"
#include "rt-config/pci.h"

#include <math.h>
#include <stdlib.h>

enum {
    NAP_NS = 10000000,
    LEAD_NS = 20000000,
    LINGER_NS = 500000000,
    NOTICE_BYTES = 1 << 22,
    LONG_WAIT_S = 60
};

struct replay {
    struct rt_crew *crew;
    bool has_run;
    unsigned sender_count;
    struct schedule schedule;
    struct sender sender[QUEUES_MAX];
    struct listener listener;
};

static int start_threads(struct replay *replay, const struct rt_plan *plan)
{
    static const char *const names[QUEUES_MAX] = {"send0", "send1", "send2", "send3",
                                                  "send4", "send5", "send6", "send7"};
    bool listens = !replay->schedule.config->one_way;
    struct rt_task tasks[QUEUES_MAX + 1];
    for (unsigned i = 0; i < replay->sender_count; i++) {
        struct sender *sender = &replay->sender[i];
        sender->schedule = &replay->schedule;
        sender->queue_mask = replay->sender_count > 1 ? 1U << i : UINT_MAX;
        sender->notices = listens && !i ? &replay->listener.notices : NULL;
        tasks[i] = (struct rt_task){names[i], sender_poll, sender};
    }
    replay->listener.port = replay->schedule.port;
    queue_open(&replay->listener.notices, NOTICE_BYTES, sizeof(struct notice));
    tasks[replay->sender_count] = (struct rt_task){"listen", listener_poll, &replay->listener};
    return rt_start(&replay->crew, plan, tasks, replay->sender_count + listens);
}

/* A switch or a NIC passes on only what is addressed to the trigger, and the answers come to the source. */
static void address_trigger(struct schedule *schedule)
{
    const struct replay_config *config = schedule->config;
    const struct tape *tape = config->tape;
    if (!port_is_on_lan(schedule->port) || !tape->trigger_ip)
        return;
    schedule->trigger_ip = tape->trigger_ip;
    if (!config->keeps_from_mac)
        memcpy(schedule->macs.from_mac, port_mac(schedule->port), MAC_BYTES);
    if (!config->keeps_to_mac)
        port_find_neighbour(schedule->port, tape->trigger_ip, tape->vlan, schedule->macs.to_mac);
}

int replay_open(struct replay **opened, const char *port_name, const struct settings *settings,
                const struct replay_config *config)
{
    struct replay *replay = allocate(1, sizeof(*replay));
    struct schedule *schedule = &replay->schedule;
    schedule->config = config;
    schedule->queues = 1U << settings->network.queues_log2;
    schedule->deal = mep_deal_of(&settings->farm, 1U << settings->network.queues_log2);
    /* Each replay adds another offset to its spill numbers, so that a trigger that has heard an earlier
     * replay sees a new spill. */
    schedule->spill_offset = clock_ns() / NAP_NS;
    replay->listener.udp_port = settings->network.l0tp_port;
    replay->listener.delay_frames = settings->network.mtp_delay_frames;
    /* There is a sender a queue, unless the tape streams, which allows one reader; or we send flat out, with
     * no due times to keep several senders in step. */
    replay->sender_count = config->tape->streams || isinf(config->packets_per_s) ? 1 : schedule->queues;

    struct rt_plan plan;
    struct line device = pci_address_of("", port_name);
    const char *near[] = {device.found ? device.text : NULL, NULL};
    int status = rt_plan(&plan, &settings->host, replay->sender_count + !config->one_way, near);
    if (!status &&
        !(status = ports_open(&schedule->port, &(struct value_list){1, {port_name}}, &settings->network,
                              PORT_SENDER)) &&
        !(status =
              port_check_mtu(schedule->port, settings->network.mtu +
                                                 (config->feed ? config->feed->counts.bytes_over_mtu : 0)))) {
        address_trigger(schedule);
        status = start_threads(replay, &plan);
    }
    if (status)
        replay_close(replay, NULL);
    *opened = status ? NULL : replay;
    return status;
}

void replay_close(struct replay *replay, struct rt_threads *threads)
{
    /* No answer tells that the last packets have left the port, and closing it would drop them. */
    if (replay->has_run && replay->schedule.config->one_way)
        clock_sleep_ns(LINGER_NS);
    if (replay->crew)
        rt_stop(replay->crew, threads);
    if (replay->schedule.port)
        ports_close(&replay->schedule.port, 1);
    queue_close(&replay->listener.notices);
    free(replay);
}

static int renew_tape(const struct replay_config *config)
{
    tape_clear(config->tape);
    int status = config->make_spill(config->context);
    if (!status && !config->tape->frames)
        return FAIL(ENODATA, "the faults leave no packet to send");
    tape_end_lap(config->tape);
    return status;
}

static int pause_between_spills(struct replay *replay)
{
    const struct replay_config *config = replay->schedule.config;
    int64_t until_ns = clock_ns() + config->pause_s * NS_PER_S;
    int status = config->feed ? feed_rewind(config->feed) : 0;
    if (config->make_spill && !config->interrupted())
        status = renew_tape(config);
    while (!status && clock_ns() < until_ns && !config->interrupted())
        clock_sleep_ns(NAP_NS);
    return status;
}

static void begin_spill(struct replay *replay, struct replay_result *result)
{
    struct schedule *schedule = &replay->schedule;
    const struct replay_config *config = schedule->config;
    struct listener *listener = &replay->listener;
    ledger_begin(&listener->ledger, result, result->spills ? NULL : config->stages);
    listener->stop = false;
    listener->answered = 0;
    listener->running = !config->one_way;

    replay->has_run = true;
    schedule->spill_offset += config->make_spill ? 0 : config->tape->runs;
    schedule->start_ns = clock_ns() + LEAD_NS;
    schedule->horizon_ns = NAP_NS + 2 * schedule->queues * FRAME_NS / config->speed;
    schedule->limit_ns =
        config->duration_ns ? schedule->start_ns + (int64_t)MIN(config->duration_ns, 0x1p62) : INT64_MAX;
    schedule->abandoned = false;
    for (struct sender *sender = replay->sender; sender < replay->sender + replay->sender_count; sender++) {
        sender->progress = (struct progress){.end_frame = config->frames ? config->frames : UINT64_MAX};
        memset(&sender->sent, 0, sizeof(sender->sent));
        sender->waits_until_ns = 0;
        sender->running = true;
    }
}

static bool is_sending(const struct replay *replay)
{
    bool any = false;
    for (unsigned i = 0; i < replay->sender_count; i++)
        any |= replay->sender[i].running;
    return any;
}

static void tell_long_wait(const struct replay *replay, int64_t *told_ns)
{
    int64_t until_ns = replay->sender[0].waits_until_ns, wait_s = (until_ns - clock_ns()) / NS_PER_S;
    if (wait_s < LONG_WAIT_S || until_ns == *told_ns)
        return;
    fprintf(stderr, "warptrig: the next packet is due in %s s; --speed or --rate would shorten that\n",
            count_text(wait_s));
    *told_ns = until_ns;
}

/* Ctrl-C sets limit_ns past the senders' horizon, so that all end the spill with the same frame. If that
 * takes over a second, the spill is abandoned. */
static int await_senders(struct replay *replay)
{
    struct schedule *schedule = &replay->schedule;
    const struct replay_config *config = schedule->config;
    int64_t interrupted_ns = 0, told_ns = 0;
    int status = 0;
    while (is_sending(replay)) {
        if (!interrupted_ns && config->interrupted()) {
            interrupted_ns = clock_ns();
            schedule->limit_ns = MIN(schedule->limit_ns, interrupted_ns + schedule->horizon_ns + NAP_NS);
        }
        tell_long_wait(replay, &told_ns);
        if (config->feed && status >= 0)
            status = feed_top_up(config->feed);
        if (status < 0 || (interrupted_ns && clock_ns() - interrupted_ns > NS_PER_S))
            schedule->abandoned = true;
        if (status <= 0)
            clock_sleep_ns(config->tape->streams ? NAP_NS / 10 : NAP_NS);
    }
    return MIN(status, 0);
}

static int book_senders(const struct replay *replay, struct sending *sent)
{
    int64_t start_ns = replay->schedule.start_ns, last_due_ns = start_ns, finished_ns = start_ns;
    bool gave_up = false;
    for (const struct sender *sender = replay->sender; sender < replay->sender + replay->sender_count;
         sender++) {
        sent->packets += sender->sent.packets;
        sent->bytes += sender->sent.bytes;
        sent->starved |= sender->sent.starved;
        sent->blocked |= sender->sent.blocked;
        histogram_merge(&sent->error, &sender->sent.error);
        last_due_ns = MAX(last_due_ns, sender->progress.last_due_ns);
        finished_ns = MAX(finished_ns, sender->progress.finished_ns);
        gave_up |= sender->progress.gave_up;
    }
    sent->planned_ns += last_due_ns - start_ns;
    sent->elapsed_ns += finished_ns - start_ns;
    return gave_up ? FAIL(EPIPE,
                          "the port stopped taking packets after %ju: is the other end still there, and is "
                          "its MTU enough?",
                          (uintmax_t)sent->packets)
                   : 0;
}

/* Listens a moment past the last answer, for any that is repeated. */
static void await_answers(struct listener *listener, uint64_t frames, int64_t until_ns)
{
    while (listener->running) {
        bool done = listener->answered >= frames || clock_ns() > until_ns;
        clock_sleep_ns(NAP_NS);
        listener->stop = done || listener->stop;
    }
}

int replay_run(struct replay *replay, struct replay_result *result)
{
    const struct replay_config *config = replay->schedule.config;
    memset(result, 0, sizeof(*result));
    result->late_ns = config->late_ns;
    do {
        int status = replay->has_run ? pause_between_spills(replay) : 0;
        if (status || (result->spills && config->interrupted()))
            return status;
        begin_spill(replay, result);
        if (!(status = await_senders(replay)))
            status = book_senders(replay, &result->sent);
        await_answers(&replay->listener, replay->sender[0].progress.front,
                      status ? 0 : clock_ns() + NS_PER_S + config->late_ns);
        ledger_end(&replay->listener.ledger);
        if (config->spill_ended)
            config->spill_ended(config->context, result);
        if (status)
            return status;
    } while (result->spills < config->spills);
    return config->one_way && !config->interrupted() ? port_await_reader(replay->schedule.port) : 0;
}
