/* Every finder, on every back end, under each load, in small and large batches. */
#include "bench/bench.h"
#include "bench/stopwatch.h"
#include "common/base/progress.h"
#include "gpu-pipe/finders/points/list.h"
#include "gpu-pipe/finders/points/tables.h"

#include <string.h>

enum { SMALL_BATCH = 64, DISTINCT_EVENTS = 20000 };
enum { THREAD_EVENTS_MIN = 512 }; /* a smaller batch would leave threads idle */
enum { LIGHT, TYPICAL, HEAVY, LOADS };

/* These keep the group under a minute. A measurement aims to take MEASURE_NS. The large batch has all of
 * --events if that takes at most FULL_BATCH_NS, or eight times that for the finder that the settings name;
 * otherwise it has as many events as fit in MEASURE_NS. */
#define MEASURE_NS 5e7
#define FULL_BATCH_NS 5e8

static const char *const load_names[LOADS] = {"light", "typical", "heavy"};

/* One finder on one engine, under one load. */
struct speed {
    const char *finder;
    struct engine engine;
    char device[256];
    int load;
    double mean_hits;
    struct timing {
        size_t batch_events;
        double ns_per_event;
    } small, large;
};

struct survey {
    const struct bench *bench;
    struct sample sample[LOADS];
    int load_count; /* a small detector has no heavy events */
    struct engines engines;
    size_t speed_count;
    struct speed speed[FINDER_COUNT * ENGINES_MAX * LOADS];
    struct score quality[FINDER_COUNT]; /* on typical events */
};

static void simulate_loads(struct survey *survey)
{
    const struct bench *bench = survey->bench;
    const struct rich_load loads[LOADS] = {{1, 1, 1}, RICH_TYPICAL, {8, 10, 10}};
    struct rich_model *model = rich_open(bench->geometry, &bench->settings->finder, bench->seed);
    for (int load = 0; load < LOADS; load++)
        if (sample_simulate(&survey->sample[load], model, loads[load], load == HEAVY ? 100 : 0,
                            MIN(bench->events, DISTINCT_EVENTS)))
            fprintf(stderr, "warptrig: no %s load: %s\n", load_names[load], error_message());
        else
            survey->load_count++;
    rich_close(model);
}

/* A rough time, from trials that grow until they are long enough. This also warms up, and checks results. */
static int estimate(const struct survey *survey, struct finder *finder, int load, bool small,
                    double *ns_per_event)
{
    int status = 0;
    for (size_t events = SMALL_BATCH; !status; events *= 8) {
        struct trial trial = {events, small ? SMALL_BATCH : events, 0, NULL};
        status = stopwatch_run(finder, &survey->sample[load], trial, ns_per_event);
        if (8 * events > MIN(survey->bench->events, 2 * DISTINCT_EVENTS) ||
            (!status && events * *ns_per_event > MEASURE_NS / 8))
            break;
    }
    return status;
}

static int measure_batch(const struct survey *survey, struct finder *finder, struct speed *speed, bool small)
{
    double ns_per_event;
    int status = estimate(survey, finder, speed->load, small, &ns_per_event);
    if (status)
        return status;
    size_t events = survey->bench->events;
    bool in_use = !strcmp(speed->finder, survey->bench->settings->finder.finder);
    size_t least = small ? SMALL_BATCH : THREAD_EVENTS_MIN * speed->engine.threads;
    if (small)
        events = MIN(events, DISTINCT_EVENTS);
    if (small || events * ns_per_event > (in_use ? 8 : 1) * FULL_BATCH_NS)
        events = MIN(events, fmax(MEASURE_NS / ns_per_event, least)) / SMALL_BATCH * SMALL_BATCH;
    struct timing *timing = small ? &speed->small : &speed->large;
    timing->batch_events = small ? SMALL_BATCH : events;
    return stopwatch_run(finder, &survey->sample[speed->load],
                         (struct trial){events, timing->batch_events, 2 * MEASURE_NS, NULL},
                         &timing->ns_per_event);
}

/* Measures the quality too on the last engine, which is the fastest. */
static int measure_finder(struct survey *survey, int index, size_t engine_index)
{
    struct engine engine = survey->engines.engine[engine_index];
    struct finder_settings settings = survey->bench->settings->finder;
    snprintf(settings.finder, sizeof(settings.finder), "%s", finder_name(index));
    settings.backend = engine.backend;
    struct finder *finder = NULL;
    int status = finder_open(&finder, &settings, survey->bench->geometry, engine.threads);
    for (int load = 0; !status && load < survey->load_count; load++) {
        const struct event_batch *events = &survey->sample[load].batch;
        struct speed *speed = &survey->speed[survey->speed_count++];
        *speed = (struct speed){finder_name(index), engine, .load = load,
                                .mean_hits = (double)events->first_hit[events->count] / events->count};
        snprintf(speed->device, sizeof(speed->device), "%s", finder_device_name(finder));
        if (!(status = measure_batch(survey, finder, speed, true)))
            status = measure_batch(survey, finder, speed, false);
    }
    size_t events = survey->sample[TYPICAL].batch.count;
    if (!status && engine_index == survey->engines.count - 1)
        status = stopwatch_run(finder, &survey->sample[TYPICAL],
                               (struct trial){events, events, 0, &survey->quality[index]}, &(double){0});
    finder_close(finder);
    return status ? FAIL(-status, "%s on %s: %s", finder_name(index),
                         value_choice_name(BACKEND_NAMES, engine.backend), error_message())
                  : 0;
}

static json_t *timing_json(const struct speed *speed, struct timing timing)
{
    return json_pack("{ss ss ss ss sf sI si sf}", "finder", speed->finder, "backend",
                     value_choice_name(BACKEND_NAMES, speed->engine.backend), "device", speed->device, "load",
                     load_names[speed->load], "mean_hits", speed->mean_hits, "batch",
                     (json_int_t)timing.batch_events, "threads", speed->engine.threads, "ns_per_event",
                     timing.ns_per_event);
}

static void add_json(const struct survey *survey, json_t *results)
{
    json_t *rows = bench_add_rows(results, "finders");
    for (const struct speed *speed = survey->speed; speed < survey->speed + survey->speed_count; speed++) {
        json_array_append_new(rows, timing_json(speed, speed->small));
        json_array_append_new(rows, timing_json(speed, speed->large));
    }
    rows = bench_add_rows(results, "finder_quality");
    for (int i = 0; i < FINDER_COUNT; i++) {
        json_t *row = json_pack("{ss ss sI}", "finder", finder_name(i), "load", load_names[TYPICAL], "events",
                                (json_int_t)survey->sample[TYPICAL].batch.count);
        json_object_update_new(row, score_json(&survey->quality[i]));
        json_array_append_new(rows, row);
    }
}

static void print_survey(const struct survey *survey)
{
    printf("%-7s %-8s %5s %7s %12s %12s %9s  %s\n", "finder", "load", "hits", "threads", "ns, batch 64",
           "ns, large", "batch", "device");
    for (const struct speed *speed = survey->speed; speed < survey->speed + survey->speed_count; speed++)
        printf("%-7s %-8s %5.0f %7u %12.1f %12.2f %9zu  %s (%s)\n", speed->finder, load_names[speed->load],
               speed->mean_hits, speed->engine.threads, speed->small.ns_per_event, speed->large.ns_per_event,
               speed->large.batch_events, value_choice_name(BACKEND_NAMES, speed->engine.backend),
               speed->device);
    printf("\nTimes are for an event. Quality on typical events (seed %ju):\n",
           (uintmax_t)survey->bench->seed);
    printf("%-7s %10s %7s %7s %14s\n", "finder", "efficiency", "fakes", "count", "radius rms, mm");
    for (int i = 0; i < FINDER_COUNT; i++) {
        struct score_figures figures = score_figures(&survey->quality[i]);
        /* None is negative, but 0 / 0 would print as "-nan". */
        printf("%-7s %10.3f %7.3f %7.3f %14.2f\n", finder_name(i), fabs(figures.efficiency), figures.fakes,
               fabs(figures.count), fabs(figures.radius_rms_mm));
    }
}

int bench_finders(const struct bench *bench, json_t *results)
{
    struct survey survey = {.bench = bench};
    struct progress progress = progress_start("measurements", false);
    int status = engines_choose(&survey.engines, bench->settings->finder.backend);
    if (!status)
        simulate_loads(&survey);
    for (size_t turn = 0, turns = FINDER_COUNT * survey.engines.count; !status && turn < turns; turn++) {
        progress_show(&progress, (double)turn / turns, 2 * survey.speed_count);
        status = measure_finder(&survey, turn / survey.engines.count, turn % survey.engines.count);
    }
    progress_erase(&progress);
    if (!status)
        add_json(&survey, results);
    if (!status && bench->prints)
        print_survey(&survey);
    for (int load = 0; load < LOADS; load++)
        sample_free(&survey.sample[load]);
    return status;
}
