/* Every finder, on every back end, under each load, in small and large batches. */
#include "bench/bench.h"
#include "bench/stopwatch.h"
#include "common/base/json.h"
#include "common/base/progress.h"
#include "gpu-pipe/finders/points/list.h"
#include "gpu-pipe/finders/points/tables.h"

#include <string.h>

enum { SMALL_BATCH = 64, DISTINCT_EVENTS = 20000 };
enum { THREAD_EVENTS_MIN = 512 }; /* a smaller batch would leave threads idle */
enum { LIGHT, TYPICAL, HEAVY, LOADS };

/* What keeps the group under a minute. A measurement takes about MEASURE_NS. The large batch is full where
 * that takes no longer than FULL_BATCH_NS, or eight times that for the finder in use; else it is cut to a
 * measurement. */
#define MEASURE_NS 5e7
#define FULL_BATCH_NS 5e8

static const char *const load_names[LOADS] = {"light", "typical", "heavy"};

struct survey {
    const struct bench *bench;
    struct sample sample[LOADS];
    int load_count; /* a small detector has no heavy events */
    struct engines engines;
    json_t *speeds, *qualities;
};

/* One finder on one engine. */
struct entrant {
    const char *name;
    struct engine engine;
    struct finder *finder;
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

static int measure(struct survey *survey, const struct entrant *entrant, int load, struct trial trial)
{
    double ns_per_event;
    const struct event_batch *events = &survey->sample[load].batch;
    int status = stopwatch_run(entrant->finder, &survey->sample[load], trial, &ns_per_event);
    if (!status)
        json_array_append_new(survey->speeds,
                              json_pack("{ss ss ss ss sf sI si sf}", "finder", entrant->name, "backend",
                                        value_choice_name(BACKEND_NAMES, entrant->engine.backend), "device",
                                        finder_device_name(entrant->finder), "load", load_names[load],
                                        "mean_hits", (double)events->first_hit[events->count] / events->count,
                                        "batch", (json_int_t)trial.batch_events, "threads",
                                        entrant->engine.threads, "ns_per_event", ns_per_event));
    return status;
}

/* Finds the pace by trials that grow until they are long enough to tell. This also warms up, and checks
 * results. */
static int estimate(const struct survey *survey, const struct entrant *entrant, int load, bool small,
                    double *ns_per_event)
{
    int status = 0;
    for (size_t events = SMALL_BATCH; !status; events *= 8) {
        struct trial trial = {events, small ? SMALL_BATCH : events, 0, NULL};
        status = stopwatch_run(entrant->finder, &survey->sample[load], trial, ns_per_event);
        if (8 * events > MIN(survey->bench->events, 2 * DISTINCT_EVENTS) ||
            (!status && events * *ns_per_event > MEASURE_NS / 8))
            break;
    }
    return status;
}

static int measure_batch(struct survey *survey, const struct entrant *entrant, int load, bool small)
{
    double ns_per_event;
    int status = estimate(survey, entrant, load, small, &ns_per_event);
    if (status)
        return status;
    size_t events = survey->bench->events;
    bool in_use = !strcmp(entrant->name, survey->bench->settings->finder.finder);
    size_t least = small ? SMALL_BATCH : THREAD_EVENTS_MIN * entrant->engine.threads;
    if (small)
        events = MIN(events, DISTINCT_EVENTS);
    if (small || events * ns_per_event > (in_use ? 8 : 1) * FULL_BATCH_NS)
        events = MIN(events, fmax(MEASURE_NS / ns_per_event, least)) / SMALL_BATCH * SMALL_BATCH;
    return measure(survey, entrant, load,
                   (struct trial){events, small ? SMALL_BATCH : events, 2 * MEASURE_NS, NULL});
}

static int measure_quality(struct survey *survey, const struct entrant *entrant)
{
    struct score score = {0};
    double ns_per_event;
    size_t events = survey->sample[TYPICAL].batch.count;
    int status = stopwatch_run(entrant->finder, &survey->sample[TYPICAL],
                               (struct trial){events, events, 0, &score}, &ns_per_event);
    json_t *row = json_pack("{ss ss sI}", "finder", entrant->name, "load", load_names[TYPICAL], "events",
                            (json_int_t)events);
    json_object_update_new(row, score_json(&score));
    json_array_append_new(survey->qualities, row);
    return status;
}

static int measure_entrant(struct survey *survey, int finder, size_t engine)
{
    struct entrant entrant = {finder_name(finder), survey->engines.engine[engine], NULL};
    struct finder_settings settings = survey->bench->settings->finder;
    snprintf(settings.finder, sizeof(settings.finder), "%s", entrant.name);
    settings.backend = entrant.engine.backend;
    int status = finder_open(&entrant.finder, &settings, survey->bench->geometry, entrant.engine.threads);
    for (int turn = 0; !status && turn < 2 * survey->load_count; turn++)
        status = measure_batch(survey, &entrant, turn / 2, turn % 2 == 0);
    if (!status && engine == survey->engines.count - 1)
        status = measure_quality(survey, &entrant);
    finder_close(entrant.finder);
    return status ? FAIL(-status, "%s on %s: %s", entrant.name,
                         value_choice_name(BACKEND_NAMES, settings.backend), error_message())
                  : 0;
}

static int run_finders(const struct bench *bench, json_t *results)
{
    struct survey survey = {.bench = bench, .speeds = json_array(), .qualities = json_array()};
    json_object_set_new(results, "finders", survey.speeds);
    json_object_set_new(results, "finder_quality", survey.qualities);
    struct progress progress = progress_start("measurements", false);
    int status = engines_choose(&survey.engines, bench->settings->finder.backend);
    if (!status)
        simulate_loads(&survey);
    for (size_t turn = 0, turns = FINDER_COUNT * survey.engines.count; !status && turn < turns; turn++) {
        progress_show(&progress, (double)turn / turns, json_array_size(survey.speeds));
        status = measure_entrant(&survey, turn / survey.engines.count, turn % survey.engines.count);
    }
    progress_erase(&progress);
    for (int load = 0; load < LOADS; load++)
        sample_free(&survey.sample[load]);
    return status;
}

static void print_finders(const json_t *results)
{
    const json_t *speeds = json_object_get(results, "finders"),
                 *qualities = json_object_get(results, "finder_quality");
    printf("%-7s %-8s %5s %7s %12s %12s %9s  %s\n", "finder", "load", "hits", "threads", "ns, batch 64",
           "ns, large", "batch", "device");
    for (size_t i = 0; i < json_array_size(speeds); i += 2) {
        const json_t *small = json_array_get(speeds, i), *large = json_array_get(speeds, i + 1);
        printf("%-7s %-8s %5.0f %7.0f %12.1f %12.2f %9.0f  %s (%s)\n", text_at(large, "finder"),
               text_at(large, "load"), number_or_nan(large, "mean_hits"), number_or_nan(large, "threads"),
               number_or_nan(small, "ns_per_event"), number_or_nan(large, "ns_per_event"),
               number_or_nan(large, "batch"), text_at(large, "backend"), text_at(large, "device"));
    }
    printf("\nTimes are for an event. Quality on typical events (seed %.0f):\n",
           number_or_nan(results, "seed"));
    printf("%-7s %10s %7s %7s %14s\n", "finder", "efficiency", "fakes", "count", "radius rms, mm");
    for (size_t i = 0; i < json_array_size(qualities); i++) {
        const json_t *row = json_array_get(qualities, i);
        printf("%-7s %10.3f %7.3f %7.3f %14.2f\n", text_at(row, "finder"), number_or_nan(row, "efficiency"),
               number_or_nan(row, "fakes"), number_or_nan(row, "count"), number_or_nan(row, "radius_rms_mm"));
    }
}

const struct bench_group finders_bench = {"finders", run_finders, print_finders};
