#include "common/base/error.h"
#include "formats/wire/board_map.h"
#include "trigger/l1/farm_state.h"

#include <stdlib.h>

enum {
    BATCH_BYTES_LEAST = 1 << 21,
    BATCHES_LEAST = 4,
    REPORT_BYTES = 1 << 18,
};

static void open_receiver(struct farm *farm, unsigned queue)
{
    const struct farm_config *config = &farm->config;
    const struct farm_settings *settings = &config->settings->farm;
    struct farm_receiver *receiver = &farm->receivers[queue];
    double ms_ns = config->speed ? 1e6 / config->speed : 0;
    struct board_map boards;
    board_map_make(&boards, config->settings, config->geometry);
    struct mep_builder_config builder = {
        .sources = config->sources,
        .masked_rich_boards = boards.masked_boards,
        .window_events = MEP_WINDOW_EVENTS,
        .window_bytes = MEP_WINDOW_BYTES / farm->queues,
        .timeout_ns = settings->event_timeout_ms * ms_ns,
        .burst_gap_ns = MAX(settings->burst_gap_ms, settings->event_timeout_ms) * ms_ns,
        .queue = queue,
        .deal = farm->deal,
        .straw_timing = straw_timing_of(&config->settings->straws),
    };
    receiver->farm = farm;
    receiver->front =
        (struct front){config->ports, config->port_count, queue, .ip = config->settings->network.ip};
    front_open(&receiver->front);
    fragments_reserve(&receiver->reassembly.fragments);
    receiver->builder = mep_builder_open(&builder, &receiver->books);
    queue_open(&receiver->reports, REPORT_BYTES, sizeof(struct burst_report));
    receiver->batches = allocate(farm->batch_count, sizeof(*receiver->batches));
    for (struct farm_batch *batch = receiver->batches; batch < receiver->batches + farm->batch_count;
         batch++) {
        batch->events = allocate(BATCH_EVENTS, sizeof(*batch->events));
        batch->meps = allocate(1, farm->batch_bytes);
        batch->text = config->describe ? allocate(BATCH_EVENTS, config->text_bytes) : NULL;
    }
}

static void close_receiver(const struct farm *farm, struct farm_receiver *receiver)
{
    for (size_t i = 0; receiver->batches && i < farm->batch_count; i++) {
        free(receiver->batches[i].events);
        free(receiver->batches[i].meps);
        free(receiver->batches[i].text);
    }
    free(receiver->batches);
    front_close(&receiver->front);
    fragments_release(&receiver->reassembly.fragments);
    queue_close(&receiver->reports);
    mep_builder_close(receiver->builder);
}

static int open_worker(struct farm *farm, struct worker *worker)
{
    const struct farm_config *config = &farm->config;
    worker->farm = farm;
    worker->settings = config->settings;
    unpacker_set_up(&worker->unpacker, config->geometry, &config->settings->straws);
    int status = levels_open(&worker->levels, config->settings, config->geometry, config->threads_a_worker);
    return status ? status : levels_work_open(worker->levels, &worker->work, BATCH_EVENTS);
}

int farm_open(struct farm **opened, const struct farm_config *config)
{
    struct farm *farm = allocate(1, sizeof(*farm));
    farm->config = *config;
    farm->queues = config->port_count ? 1U << config->settings->network.queues_log2 : 1;
    farm->deal = mep_deal_of(&config->settings->farm, farm->queues);
    farm->books = farm->told = *config->earlier;
    farm->batch_bytes = MAX(BATCH_BYTES_LEAST, config->sources->count * MEP_BYTES_MAX); /* any event fits */
    size_t buffer_bytes = config->port_count ? config->settings->farm.farm_buffer_mb << 20 : 0;
    farm->batch_count = MAX(
        buffer_bytes / farm->queues / (farm->batch_bytes + BATCH_EVENTS * config->text_bytes), BATCHES_LEAST);
    farm->in_force = farm->newest = config->settings;
    pthread_mutex_init(&farm->lock, NULL);
    farm->receivers = allocate(farm->queues, sizeof(*farm->receivers));
    farm->workers = allocate(config->workers, sizeof(*farm->workers));

    int status = 0;
    for (unsigned i = 0; i < config->workers && !status; i++)
        status = open_worker(farm, &farm->workers[i]);
    for (unsigned queue = 0; queue < farm->queues && !status; queue++)
        open_receiver(farm, queue);
    if (status)
        farm_close(farm);
    else
        *opened = farm;
    return status;
}

void farm_close(struct farm *farm)
{
    if (!farm)
        return;
    for (unsigned queue = 0; queue < farm->queues; queue++)
        close_receiver(farm, &farm->receivers[queue]);
    for (struct worker *worker = farm->workers;
         worker < farm->workers + farm->config.workers && worker->levels; worker++) {
        levels_work_close(worker->levels, &worker->work);
        levels_close(worker->levels);
    }
    for (struct offer *offer; (offer = farm->offers); free(offer))
        farm->offers = offer->earlier;
    free(farm->receivers);
    free(farm->workers);
    free(farm);
}

enum backend farm_backend(const struct farm *farm)
{
    return levels_backend(farm->workers->levels);
}

struct rt_task farm_receiver(struct farm *farm, unsigned queue)
{
    return (struct rt_task){"build", farm_receiver_poll, &farm->receivers[queue]};
}

struct rt_task farm_worker(struct farm *farm, unsigned worker)
{
    return (struct rt_task){"judge", farm_worker_poll, &farm->workers[worker]};
}

int farm_offer_settings(struct farm *farm, const struct settings *settings, uint32_t *bursts_before)
{
    int status = levels_check(settings);
    if (status)
        return status;
    struct offer *offer = allocate(1, sizeof(*offer));
    offer->settings = *settings;
    offer->earlier = farm->offers;
    farm->offers = offer;
    pthread_mutex_lock(&farm->lock);
    farm->newest = &offer->settings;
    *bursts_before = farm_bursts_under_way(farm);
    pthread_mutex_unlock(&farm->lock);
    return 0;
}

const struct settings *farm_settings_in_force(const struct farm *farm)
{
    return farm->in_force;
}

const char *farm_fault(const struct farm *farm)
{
    for (unsigned i = 0; i < farm->config.workers; i++)
        if (farm->workers[i].faulted)
            return farm->workers[i].fault;
    return NULL;
}

struct farm_effort farm_effort(const struct farm *farm)
{
    struct farm_effort sum = {0};
    for (unsigned i = 0; i < farm->config.workers; i++) {
        sum.unpack_ns += farm->workers[i].effort.unpack_ns;
        sum.judge_ns += farm->workers[i].effort.judge_ns;
    }
    return sum;
}
