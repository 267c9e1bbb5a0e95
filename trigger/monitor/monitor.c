#include "trigger/monitor/monitor.h"

#include "common/base/error.h"
#include "pcap-replay/result.h"
#include "trigger/monitor/metrics.h"
#include "trigger/monitor/server.h"
#include "trigger/monitor/view.h"

#include <pthread.h>
#include <stdlib.h>

struct monitor {
    struct view view;
    struct monitor_config config;
    struct server *server;

    pthread_mutex_t ticking; /* held while the frame rings may be read */
    pthread_mutex_t lock;    /* guards the next three members, which only the supervising thread fills */
    struct reading posted;
    struct detector *next_detector;
    bool has_rings; /* those of the newest detector are still there */
    alignas(CACHE_LINE_BYTES) struct latency_counts latency;
};

static_assert(offsetof(struct monitor, view) == 0, "one context serves as both");
static_assert((int)SERVER_TICKS_A_SECOND == SAMPLER_VISITS_A_SECOND, "each tick is a visit");

/* L1 has all but the first. */
static const struct resource resources[] = {
    {"/detector.json", "application/json", view_write_detector},
    {"/state.json", "application/json", view_write_state},
    {"/metrics", METRICS_TYPE, view_write_metrics},
    {0},
};

static void replace_detector(struct view *view, struct detector *detector)
{
    if (view->detector)
        detector->sampler.events = view->detector->sampler.events; /* a counter of the metrics */
    detector_close(view->detector);
    view->detector = detector;
    view->detectors++;
    view->trend.board_mask = detector->geometry.board_mask;
}

static bool tick(void *context)
{
    struct monitor *monitor = context;
    struct view *view = &monitor->view;
    pthread_mutex_lock(&monitor->ticking);
    pthread_mutex_lock(&monitor->lock);
    struct reading reading = monitor->posted;
    struct detector *detector = monitor->next_detector;
    const bool has_rings = monitor->has_rings;
    monitor->posted.line_totals = NULL;
    monitor->next_detector = NULL;
    pthread_mutex_unlock(&monitor->lock);

    if (detector)
        replace_detector(view, detector);
    if (reading.at_ns != view->trend.latest.at_ns) {
        json_decref(view->trend.latest.line_totals);
        trend_add(&view->trend, &reading, &monitor->latency);
        alarms_find(&view->alarms, &view->trend, view->budget_ns);
        if (view->detector)
            detector_assess(view->detector);
    }
    if (view->trend.readings && has_rings)
        sampler_visit(&view->detector->sampler, &view->trend.latest.menu.apparatus, clock_ns());
    pthread_mutex_unlock(&monitor->ticking);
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
    pthread_mutex_init(&monitor->ticking, NULL);
    pthread_mutex_init(&monitor->lock, NULL);
    monitor->config = *config;
    view->trend.sources = config->sources;
    view->run = facts_of(config);
    view->trend.deadline_ns = view->run.deadline_us * 1000;
    view->budget_ns = LATE_NS / config->speed;

    struct site site = {page_files, config->sources ? resources + 1 : resources, tick, monitor};
    int status = config->sources ? 0 : monitor_set_geometry(monitor, config->geometry);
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
    detector_close(monitor->view.detector);
    detector_close(monitor->next_detector);
    json_decref(monitor->view.trend.latest.line_totals);
    json_decref(monitor->posted.line_totals);
    json_decref(monitor->view.run.finder);
    json_decref(monitor->view.run.device);
    json_decref(monitor->view.run.input);
    json_decref(monitor->view.run.geometry);
    pthread_mutex_destroy(&monitor->ticking);
    pthread_mutex_destroy(&monitor->lock);
    free(monitor);
}

struct latency_counts *monitor_latency(struct monitor *monitor)
{
    return &monitor->latency;
}

int monitor_set_geometry(struct monitor *monitor, const struct geometry *geometry)
{
    struct detector *detector;
    int status = detector_open(&detector, monitor->config.frame_rings, monitor->config.settings, geometry);
    if (status)
        return status;
    pthread_mutex_lock(&monitor->lock);
    detector_close(monitor->next_detector);
    monitor->next_detector = detector;
    monitor->has_rings = true;
    pthread_mutex_unlock(&monitor->lock);
    return 0;
}

void monitor_leave_rings(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->ticking);
    monitor->has_rings = false;
    pthread_mutex_unlock(&monitor->ticking);
}

bool monitor_wants_reading(const struct monitor *monitor)
{
    return clock_ns() >= monitor->posted.at_ns + NS_PER_S / READINGS_A_SECOND;
}

void monitor_post(struct monitor *monitor, const struct reading *reading)
{
    pthread_mutex_lock(&monitor->lock);
    json_decref(monitor->posted.line_totals);
    monitor->posted = *reading;
    pthread_mutex_unlock(&monitor->lock);
}
