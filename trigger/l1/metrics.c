#include "trigger/l1/metrics.h"

#include "trigger/l1/level1.h"
#include "trigger/monitor/metrics.h"
#include "trigger/monitor/reading.h"
#include "trigger/monitor/server.h"

#include <pthread.h>
#include <stdlib.h>

struct farm_monitor {
    struct server *server;
    pthread_mutex_t lock; /* guards the next two, which only the collector changes */
    char *metrics;
    int64_t read_ns;
};

static void write_note(FILE *file, void *context)
{
    (void)context;
    fputs("The software levels have no page. Their metrics are at /metrics.\n", file);
}

static void write_metrics(FILE *file, void *context)
{
    struct farm_monitor *monitor = context;
    pthread_mutex_lock(&monitor->lock);
    fputs(monitor->metrics, file);
    metrics_reading_age(file, monitor->read_ns);
    pthread_mutex_unlock(&monitor->lock);
}

static bool has_reading(void *context)
{
    struct farm_monitor *monitor = context;
    pthread_mutex_lock(&monitor->lock);
    bool has = monitor->metrics;
    pthread_mutex_unlock(&monitor->lock);
    return has;
}

int farm_monitor_open(struct farm_monitor **opened, const struct level1 *level1)
{
    static const struct resource resources[] = {
        {"/", "text/plain; charset=utf-8", write_note},
        {"/metrics", METRICS_TYPE, write_metrics},
        {0},
    };
    const struct monitor_settings *settings = &level1->trigger.config.settings->monitor;
    if (!settings->monitor)
        return 0;
    struct farm_monitor *monitor = allocate(1, sizeof(*monitor));
    pthread_mutex_init(&monitor->lock, NULL);
    struct site site = {.resources = resources, .tick = has_reading, .context = monitor};
    int status = server_start(&monitor->server, settings, &site);
    if (status)
        farm_monitor_close(monitor);
    else
        *opened = monitor;
    return status;
}

void farm_monitor_close(struct farm_monitor *monitor)
{
    if (!monitor)
        return;
    server_stop(monitor->server);
    pthread_mutex_destroy(&monitor->lock);
    free(monitor->metrics);
    free(monitor);
}

static void write_books(FILE *file, const struct books *books, const struct mep_sources *sources)
{
    metrics_books(file, books, LEVEL_L1);
    metrics_family(file, "l1_events_lacking_total", "Events without that sender's fragment.");
    for (unsigned i = 0; i < sources->count; i++)
        metrics_value(file, "l1_events_lacking_total", books->lacking[i], "sender",
                      mep_sender_name(sources->sender[i]).text, NULL);
}

static void write_lines(FILE *file, const struct line_totals *lines)
{
    metrics_family(file, "l2_menu_events_total",
                   "Events that a line accepted, in the spills that have ended.");
    for (size_t i = 0; i < lines->count; i++)
        metrics_value(file, "l2_menu_events_total", lines->line[i].events, "name", lines->line[i].name, NULL);
}

void farm_monitor_update(struct farm_monitor *monitor, const struct level1 *level1)
{
    if (!monitor || clock_ns() < monitor->read_ns + NS_PER_S / READINGS_A_SECOND)
        return;
    char *metrics;
    size_t length;
    FILE *file = open_memstream(&metrics, &length);
    if (!file)
        return;
    struct books books;
    farm_books(level1->farm, &books);
    metrics_spills(file, level1->trigger.spills);
    metrics_links(file, &level1->trigger.links);
    write_books(file, &books, &level1->sources);
    write_lines(file, &level1->lines);
    fclose(file);

    pthread_mutex_lock(&monitor->lock);
    free(monitor->metrics);
    monitor->metrics = metrics;
    monitor->read_ns = clock_ns();
    pthread_mutex_unlock(&monitor->lock);
}
