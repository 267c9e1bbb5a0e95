#include "trigger/monitor/monitor.h"

#include "common/base/error.h"
#include "common/geometry/channel_health.h"
#include "pcap-replay/result.h"
#include "trigger/monitor/metrics.h"
#include "trigger/monitor/server.h"
#include "trigger/monitor/view.h"

#include <pthread.h>
#include <stdlib.h>

struct monitor {
    struct view view;
    struct server *server;
    struct neighbours *neighbours;

    pthread_mutex_t lock; /* guards the next member */
    struct reading posted;
    alignas(CACHE_LINE_BYTES) struct latency_counts latency;
};

static_assert(offsetof(struct monitor, view) == 0, "one context serves as both");
static_assert((int)SERVER_TICKS_A_SECOND == SAMPLER_VISITS_A_SECOND, "each tick is a visit");

static const struct resource resources[] = {
    {"/detector.json", "application/json", view_write_detector},
    {"/state.json", "application/json", view_write_state},
    {"/metrics", METRICS_TYPE, view_write_metrics},
    {0},
};

static bool tick(void *context)
{
    struct monitor *monitor = context;
    struct view *view = &monitor->view;
    pthread_mutex_lock(&monitor->lock);
    struct reading reading = monitor->posted;
    pthread_mutex_unlock(&monitor->lock);
    if (reading.at_ns != view->trend.latest.at_ns) {
        trend_add(&view->trend, &reading, &monitor->latency);
        channel_health_find(monitor->neighbours, view->sampler.recent.hits, view->health);
    }
    if (view->trend.readings)
        sampler_visit(&view->sampler, &view->trend.latest.menu.apparatus, clock_ns());
    return view->trend.readings;
}

static struct run_facts facts_of(const struct monitor_config *config)
{
    const struct settings *settings = config->settings;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (struct run_facts){view_text(settings->finder.finder),
                              view_text(config->device),
                              view_text(config->input),
                              view_text(settings->detector.geometry),
                              config->speed,
                              settings->trigger.deadline_us / config->speed,
                              (json_int_t)now.tv_sec * 1000 + now.tv_nsec / 1000000};
}

int monitor_open(struct monitor **opened, const struct monitor_config *config)
{
    struct monitor *monitor = allocate(1, sizeof(*monitor));
    struct view *view = &monitor->view;
    pthread_mutex_init(&monitor->lock, NULL);
    monitor->neighbours = neighbours_of(config->geometry);
    view->geometry = config->geometry;
    view->health = allocate(config->geometry->channel_count, sizeof(*view->health));
    view->run = facts_of(config);
    view->budget_ns = LATE_NS / config->speed;

    struct site site = {page_files, resources, tick, monitor};
    int status = sampler_open(&view->sampler, config->frame_rings, config->settings, config->geometry);
    if (status || (status = server_start(&monitor->server, &config->settings->monitor, &site)))
        monitor_close(monitor);
    else
        *opened = monitor;
    return status;
}

void monitor_close(struct monitor *monitor)
{
    if (!monitor)
        return;
    server_stop(monitor->server);
    sampler_close(&monitor->view.sampler);
    json_decref(monitor->view.run.finder);
    json_decref(monitor->view.run.device);
    json_decref(monitor->view.run.input);
    json_decref(monitor->view.run.geometry);
    pthread_mutex_destroy(&monitor->lock);
    free(monitor->neighbours);
    free(monitor->view.health);
    free(monitor);
}

struct latency_counts *monitor_latency(struct monitor *monitor)
{
    return &monitor->latency;
}

void monitor_post(struct monitor *monitor, const struct reading *reading)
{
    pthread_mutex_lock(&monitor->lock);
    monitor->posted = *reading;
    pthread_mutex_unlock(&monitor->lock);
}
