/* Every finder, on every back end, under each load, in small and large batches. */
#include "bench/bench.h"
#include "bench/crowded_detector.h"
#include "bench/stopwatch.h"
#include "common/base/progress.h"
#include "fpga-sim/settings/models.h"
#include "gpu-pipe/finders/points/list.h"
#include "gpu-pipe/finders/points/tables.h"

#include <string.h>

enum { SMALL_BATCH = 64, DISTINCT_EVENTS = 20000 };
enum { THREAD_EVENTS_MIN = 512 }; /* a smaller batch would leave threads idle */

/* Only multi takes those from CROWDED on. The last three are equally dense, on detectors of three sizes. */
enum { LIGHT, TYPICAL, HEAVY, CROWDED, EVEN_100, EVEN_1000, EVEN_8000, LOADS };
enum { CROWD_DISTINCT_HITS = 1 << 20, CROWD_BATCH_HITS = 1 << 25, CROWD_MEAN_HITS = 1000 };

/* These keep the group under a minute. A measurement aims to take MEASURE_NS. The large batch has all of
 * --events if that takes at most FULL_BATCH_NS, or eight times that for the finder that the settings name;
 * otherwise it has as many events as fit in MEASURE_NS. */
#define MEASURE_NS 5e7
#define FULL_BATCH_NS 5e8

static const char *const load_names[LOADS] = {"light",    "typical",   "heavy",    "crowded",
                                              "even-100", "even-1000", "even-8000"};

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
    struct load {
        struct sample sample; /* without events if the detector has none such */
        struct geometry own_geometry;
        const struct geometry *geometry;
        struct finder_settings settings;
        size_t events_max;
    } load[LOADS];
    struct engines engines;
    size_t speed_count;
    struct speed speed[FINDER_COUNT * ENGINES_MAX * LOADS];
    struct score quality[FINDER_COUNT][LOADS]; /* on typical and crowded events */
};

static void simulate_small(struct load *load, const struct bench *bench, struct rich_model *model, int index)
{
    const struct rich_load loads[] = {[LIGHT] = {1, 1, 1}, [TYPICAL] = RICH_TYPICAL, [HEAVY] = {8, 10, 10}};
    if (sample_simulate(&load->sample, model, loads[index], index == HEAVY ? 100 : 0,
                        MIN(bench->events, DISTINCT_EVENTS))) {
        fprintf(stderr, "warptrig: no %s load: %s\n", load_names[index], error_message());
        load->sample.batch.count = 0;
    }
}

/* On the user's detector if its beam is a crowd, and otherwise on one like CBM's. */
static void simulate_crowds(struct load *load, const struct bench *bench, int index)
{
    static const double scales[LOADS] = {[CROWDED] = 1, [EVEN_100] = 0.1, [EVEN_1000] = 1, [EVEN_8000] = 7.5};
    const double scale = scales[index];
    const struct kaon_settings *beam = &models_of(bench->settings)->kaons;
    struct crowd_load crowd = {beam->crowd_rings, load->settings.stray_hits, false};
    if (index != CROWDED || beam->beam != BEAM_CROWD) {
        crowd = (struct crowd_load){scale * CROWD_TYPICAL.rings, scale * CROWD_TYPICAL.stray_hits,
                                    index != CROWDED};
        crowded_settings(&load->settings);
        load->settings.stray_hits = crowd.stray_hits;
        load->geometry = &load->own_geometry;
        if (index == CROWDED)
            crowded_geometry(&load->own_geometry);
        else
            crowded_square(&load->own_geometry, scale);
    }
    struct rich_model *model = rich_open(load->geometry, &load->settings, bench->seed);
    load->events_max = fmax(fmin(bench->events, CROWD_BATCH_HITS / (scale * CROWD_MEAN_HITS)), SMALL_BATCH);
    sample_simulate_crowds(&load->sample, model, crowd,
                           fmin(load->events_max, CROWD_DISTINCT_HITS / (scale * CROWD_MEAN_HITS)));
    rich_close(model);
}

static void simulate_loads(struct survey *survey)
{
    const struct bench *bench = survey->bench;
    const bool has_small = models_of(bench->settings)->kaons.beam != BEAM_CROWD;
    struct rich_model *model =
        has_small ? rich_open(bench->geometry, &bench->settings->finder, bench->seed) : NULL;
    for (int index = 0; index < LOADS; index++) {
        struct load *load = &survey->load[index];
        load->geometry = bench->geometry;
        load->settings = bench->settings->finder;
        load->settings.kernel = index < CROWDED ? load->settings.kernel : NULL;
        load->events_max = bench->events;
        if (index >= CROWDED)
            simulate_crowds(load, bench, index);
        else if (has_small)
            simulate_small(load, bench, model, index);
    }
    rich_close(model);
}

/* A rough time, from trials that grow until they are long enough. This also warms up, and checks results. */
static int estimate(const struct survey *survey, struct finder *finder, int load, bool small,
                    double *ns_per_event)
{
    int status = 0;
    for (size_t events = SMALL_BATCH; !status; events *= 8) {
        struct trial trial = {events, small ? SMALL_BATCH : events, 0, NULL};
        status = stopwatch_run(finder, &survey->load[load].sample, trial, ns_per_event);
        if (8 * events > MIN(survey->load[load].events_max, 2 * DISTINCT_EVENTS) ||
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
    size_t events = survey->load[speed->load].events_max;
    bool in_use = !strcmp(speed->finder, survey->bench->settings->finder.finder);
    size_t least = small ? SMALL_BATCH
                         : (speed->load < CROWDED ? THREAD_EVENTS_MIN : SMALL_BATCH) * speed->engine.threads;
    if (small)
        events = MIN(events, DISTINCT_EVENTS);
    if (small || events * ns_per_event > (in_use && speed->load < CROWDED ? 8 : 1) * FULL_BATCH_NS)
        events = MIN(events, fmax(MEASURE_NS / ns_per_event, least)) / SMALL_BATCH * SMALL_BATCH;
    struct timing *timing = small ? &speed->small : &speed->large;
    timing->batch_events = small ? SMALL_BATCH : events;
    return stopwatch_run(finder, &survey->load[speed->load].sample,
                         (struct trial){events, timing->batch_events, 2 * MEASURE_NS, NULL},
                         &timing->ns_per_event);
}

/* Measures the quality too on the last engine, which is the fastest. */
static int measure_load(struct survey *survey, int index, size_t engine_index, int load_index)
{
    const struct load *load = &survey->load[load_index];
    const struct event_batch *events = &load->sample.batch;
    struct engine engine = survey->engines.engine[engine_index];
    struct finder_settings settings = load->settings;
    snprintf(settings.finder, sizeof(settings.finder), "%s", finder_name(index));
    settings.backend = engine.backend;
    struct finder *finder = NULL;
    int status = finder_open(&finder, &settings, load->geometry, engine.threads);
    if (status)
        return status;
    struct speed *speed = &survey->speed[survey->speed_count++];
    *speed = (struct speed){finder_name(index), engine, .load = load_index,
                            .mean_hits = (double)events->first_hit[events->count] / events->count};
    snprintf(speed->device, sizeof(speed->device), "%s", finder_device_name(finder));
    if (!(status = measure_batch(survey, finder, speed, true)))
        status = measure_batch(survey, finder, speed, false);
    if (!status && engine_index == survey->engines.count - 1 &&
        (load_index == TYPICAL || load_index == CROWDED)) {
        struct score *score = &survey->quality[index][load_index];
        score->matching = matching_for(&settings, load->geometry);
        status = stopwatch_run(finder, &load->sample, (struct trial){events->count, events->count, 0, score},
                               &(double){0});
    }
    finder_close(finder);
    return status;
}

static int measure_finder(struct survey *survey, int index, size_t engine_index)
{
    for (int load = 0; load < (index == FINDER_MULTI ? LOADS : CROWDED); load++) {
        int status =
            survey->load[load].sample.batch.count ? measure_load(survey, index, engine_index, load) : 0;
        if (status)
            return FAIL(-status, "%s on %s: %s", finder_name(index),
                        value_choice_name(BACKEND_NAMES, survey->engines.engine[engine_index].backend),
                        error_message());
    }
    return 0;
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
    for (int load = 0; load < LOADS; load++)
        for (int i = 0; i < FINDER_COUNT; i++) {
            const struct score *score = &survey->quality[i][load];
            if (!score->events)
                continue;
            json_t *row = json_pack("{ss ss sI}", "finder", finder_name(i), "load", load_names[load],
                                    "events", (json_int_t)score->events);
            json_object_update_new(row, score_json(score));
            json_array_append_new(rows, row);
        }
}

static void print_survey(const struct survey *survey)
{
    printf("%-7s %-9s %5s %7s %12s %12s %9s  %s\n", "finder", "load", "hits", "threads", "ns, batch 64",
           "ns, large", "batch", "device");
    for (const struct speed *speed = survey->speed; speed < survey->speed + survey->speed_count; speed++)
        printf("%-7s %-9s %5.0f %7u %12.1f %12.2f %9zu  %s (%s)\n", speed->finder, load_names[speed->load],
               speed->mean_hits, speed->engine.threads, speed->small.ns_per_event, speed->large.ns_per_event,
               speed->large.batch_events, value_choice_name(BACKEND_NAMES, speed->engine.backend),
               speed->device);
    printf("\nTimes are for an event. Quality (seed %ju):\n", (uintmax_t)survey->bench->seed);
    printf("%-7s %-9s %10s %7s %7s %14s\n", "finder", "load", "efficiency", "fakes", "count",
           "radius rms, mm");
    for (int load = 0; load < LOADS; load++)
        for (int i = 0; i < FINDER_COUNT; i++) {
            struct score_figures figures = score_figures(&survey->quality[i][load]);
            /* None is negative, but 0 / 0 would print as "-nan". */
            if (survey->quality[i][load].events)
                printf("%-7s %-9s %10.3f %7.3f %7.3f %14.2f\n", finder_name(i), load_names[load],
                       fabs(figures.efficiency), figures.fakes, fabs(figures.count),
                       fabs(figures.radius_rms_mm));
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
    for (int load = 0; load < LOADS; load++) {
        sample_free(&survey.load[load].sample);
        geometry_release(&survey.load[load].own_geometry);
    }
    return status;
}
