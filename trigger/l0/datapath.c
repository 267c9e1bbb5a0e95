#include "common/base/error.h"
#include "trigger/l0/datapath_state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* All but what the ports or the card count, which the poll loops must not ask for. */
static struct books own_books(const struct datapath *datapath)
{
    const struct transmitter *transmitter = &datapath->transmitter;
    struct books books = datapath->config.earlier->books;
    books_add(&books, &transmitter->answerer.counts, 1);
    for (unsigned queue = 0; queue < datapath->queues; queue++)
        books_add_intake(&books, &datapath->receiver[queue].intake.counts);
    if (datapath->raw)
        raw_path_add_books(datapath->raw, &books);
    return books;
}

/* If the queue is full, this spill's counts become part of the next report. */
static void report_spill(void *context, const struct spill_log *log)
{
    struct datapath *datapath = context;
    struct spill_report *report = queue_reserve(&datapath->transmitter.spill_reports);
    if (!report)
        return;
    report->log = *log;
    struct answerer *answerer = &datapath->transmitter.answerer;
    report->books = own_books(datapath);
    report->events = answerer->events_answered;
    report->events_unlogged = counter_read(&answerer->events_unlogged);
    answerer->spills_ended++;
    queue_push(&datapath->transmitter.spill_reports, sizeof(*report));
}

static void open_transmitter(struct datapath *datapath, int64_t deadline_ns)
{
    const struct datapath_config *config = &datapath->config;
    const struct network_settings *network = &config->settings->network;
    struct transmitter *transmitter = &datapath->transmitter;
    struct answerer_config answering = {
        .stream = {1U << network->queues_log2, FRAME_NS / config->speed, deadline_ns,
                   ceil(config->settings->trigger.spill_s * NS_PER_S / FRAME_NS), report_spill, datapath,
                   config->raw_builder && config->settings->input.continuous},
        .source = network->mtp_source_id,
        .delay_frames = network->mtp_delay_frames,
        .shift_fine = mtp_shift_fine(network->mtp_delay_frames, network->mtp_offset_ns),
        .event_log = config->event_log,
        .stages = config->stages,
    };
    memcpy(answering.frame_rings, config->frame_rings, sizeof(answering.frame_rings));
    answerer_open(&transmitter->answerer, &answering);
    transmitter->answerer.events_answered = config->earlier->events;
    transmitter->answerer.spills_begun = transmitter->answerer.spills_ended = config->earlier->spills;
    queue_open(&transmitter->spill_reports, 1 << 20, sizeof(struct spill_report));

    transmitter->self = (struct udp_endpoint){.ip = network->ip, .port = network->l0tp_port};
    transmitter->l0tp = (struct udp_endpoint){.ip = network->l0tp_ip, .port = network->l0tp_port};
    if (config->port_count)
        memcpy(transmitter->self.mac, port_mac(config->ports[0]), MAC_BYTES);
    memcpy(transmitter->l0tp.mac, network->l0tp_mac, MAC_BYTES);
}

struct datapath *datapath_open(const struct datapath_config *config)
{
    const struct settings *settings = config->settings;
    unsigned queues = config->card && !config->raw_builder ? 0 : 1U << settings->network.queues_log2;
    struct datapath *datapath = allocate(1, sizeof(*datapath) + queues * sizeof(struct receiver));
    datapath->config = *config;
    datapath->queues = queues;
    int64_t deadline_ns = settings->trigger.deadline_us * 1000 / config->speed;
    open_transmitter(datapath, deadline_ns);

    struct assembler_config assembling = assembler_config_of(settings, config->geometry);
    board_map_make(&datapath->map, settings, config->geometry);
    assembling.map = &datapath->map;
    assembling.queues = queues;
    assembling.timeout_ns = deadline_ns / 2;
    if (config->raw_builder) {
        datapath->raw = raw_path_open(config->raw_builder, settings, config->geometry, config->speed, true);
        datapath->raw->clock_ns = config->port_count || config->card ? clock_ns : NULL;
    }
    for (; assembling.queue < queues; assembling.queue++) {
        struct receiver *receiver = &datapath->receiver[assembling.queue];
        receiver->datapath = datapath;
        receiver->front =
            (struct front){config->ports, config->port_count, assembling.queue, settings->network.ip,
                           .tap = config->taps ? &config->taps[assembling.queue] : NULL};
        if (datapath->raw)
            receiver->slicer = &datapath->raw->slicer[assembling.queue];
        else
            intake_open(&receiver->intake, config->frame_rings[assembling.queue], &assembling,
                        settings->network.ip, settings->detector.merge_window_ns);
        receiver->intake.clock_ns = config->port_count ? clock_ns : NULL;
        front_open(&receiver->front);
    }
    return datapath;
}

void datapath_close(struct datapath *datapath, struct datapath_totals *totals)
{
    if (!datapath)
        return;
    const struct transmitter *transmitter = &datapath->transmitter;
    *totals = (struct datapath_totals){own_books(datapath), transmitter->answerer.spills_ended,
                                       transmitter->answerer.events_answered};
    if (datapath->config.card)
        books_add_card(&totals->books, datapath->config.card);
    if (transmitter->next.buffer)
        port_free(&transmitter->next, 1);
    for (unsigned queue = 0; queue < datapath->queues; queue++) {
        intake_close(&datapath->receiver[queue].intake);
        front_close(&datapath->receiver[queue].front);
    }
    raw_path_close(datapath->raw);
    queue_close(&datapath->transmitter.spill_reports);
    free(datapath);
}

struct rt_task datapath_receiver(struct datapath *datapath, unsigned queue)
{
    static const char *const names[QUEUES_MAX] = {"rx0", "rx1", "rx2", "rx3", "rx4", "rx5", "rx6", "rx7"};
    return (struct rt_task){names[queue], receiver_poll, &datapath->receiver[queue]};
}

struct rt_task datapath_framer(struct datapath *datapath)
{
    return (struct rt_task){"frame", framer_poll, datapath};
}

struct rt_task datapath_transmitter(struct datapath *datapath)
{
    return (struct rt_task){"tx", transmitter_poll, datapath};
}

void books_add_card(struct books *books, const struct card *card)
{
    struct card_totals totals = card_totals(card);
    books_add_intake(books, &totals.intake);
    counter_add(&books->port_drops, totals.drops);
    counter_add(&books->mtps_unsent, totals.mtps_unsent);
}

static struct books with_devices(const struct datapath *datapath, struct books books)
{
    struct port_losses losses = ports_losses(datapath->config.ports, datapath->config.port_count);
    books.port_drops += losses.drops;
    books.port_errors += losses.errors;
    if (datapath->config.card)
        books_add_card(&books, datapath->config.card);
    return books;
}

struct books datapath_books(const struct datapath *datapath)
{
    return with_devices(datapath, own_books(datapath));
}

const struct spill_report *datapath_ended_spill(struct datapath *datapath)
{
    return queue_peek(&datapath->transmitter.spill_reports, NULL);
}

struct spill_report datapath_take_spill(struct datapath *datapath)
{
    struct spill_report report = *datapath_ended_spill(datapath);
    queue_pop(&datapath->transmitter.spill_reports);
    report.books = with_devices(datapath, report.books);
    return report;
}

uint64_t datapath_spills_begun(const struct datapath *datapath)
{
    return datapath->transmitter.answerer.spills_begun;
}

bool datapath_in_spill(const struct datapath *datapath)
{
    return datapath->transmitter.in_spill;
}

bool datapath_is_choked(const struct datapath *datapath)
{
    return datapath->transmitter.answerer.choked;
}

uint64_t datapath_chokes(const struct datapath *datapath)
{
    return counter_read(&datapath->transmitter.answerer.counts.chokes);
}

void datapath_offer_menu(struct datapath *datapath)
{
    datapath->transmitter.answerer.menu_offered_ns = clock_ns();
}

bool datapath_menu_waits(const struct datapath *datapath)
{
    return datapath->transmitter.answerer.menu_offered_ns;
}

uint64_t datapath_menu_spill(const struct datapath *datapath)
{
    return datapath->transmitter.answerer.menu_spill;
}

bool datapath_withdraw_menu(struct datapath *datapath)
{
    return atomic_exchange(&datapath->transmitter.answerer.menu_offered_ns, 0);
}

void datapath_drain(struct datapath *datapath)
{
    datapath->draining = true;
    if (datapath->config.card)
        card_drain(datapath->config.card);
}

void datapath_note_gpu_fault(struct datapath *datapath)
{
    datapath->builder_has_failed = true;
}

bool datapath_is_drained(const struct datapath *datapath)
{
    struct card *card = datapath->config.card;
    return datapath->transmitter.drained && (!card || card_finish_sending(card));
}
