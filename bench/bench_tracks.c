/* The straw tracker on every back end, under each load, alone and with pile-up. */
#include "bench/bench.h"
#include "bench/stopwatch.h"
#include "bench/track_sample.h"
#include "common/base/progress.h"
#include "gpu-pipe/backend/batches.h"

#include <string.h>

enum { DISTINCT_EVENTS = 20000, REPEATS = 5, RECIPES = 2 * TRACK_LOADS };

#define PILE_UP_HZ 1e7

/* What came of one recipe. */
struct outcome {
    struct track_recipe recipe;
    double mean_hits;
    struct track_score score;
    struct speed {
        char device[256];
        size_t batch_events;
        double ns_per_event;
    } speed[ENGINES_MAX];
};

/* A figure without any case to judge by is NaN. */
struct quality {
    double event_efficiency, track_efficiency, ghosts, too_large, momentum_rms, slope_rms_urad, time_rms_ns;
};

/* The best of several runs, from the tracker's own memory to its own memory. */
static int time_tracker(struct tracker *tracker, const struct track_sample *sample, size_t events,
                        double *ns_per_event, struct track_score *score)
{
    struct event_tracks *tracks = backend_alloc(
        tracker_backend(tracker), events * sizeof(*tracks) + repeated_bytes(&sample->batch, events));
    if (!tracks)
        return -ENOMEM;
    struct event_batch batch = repeated_in(tracks + events, &sample->batch, events);
    int status = 0;
    *ns_per_event = INFINITY;
    for (int repeat = 0; !status && repeat < REPEATS; repeat++) {
        memset(tracks, 0xff, events * sizeof(*tracks)); /* a count that cannot be */
        int64_t start_ns = clock_ns();
        status = tracker_run(tracker, &batch, tracks);
        *ns_per_event = fmin(*ns_per_event, (double)(clock_ns() - start_ns) / events);
    }
    if (!status)
        status = tracks_check(tracker, &sample->batch, tracks, events);
    *score = (struct track_score){0};
    for (size_t event = 0; !status && event < sample->batch.count; event++)
        track_score_event(score, &sample->truth[event], &tracks[event]);
    backend_free(tracker_backend(tracker), tracks);
    return status;
}

static int measure_engine(const struct bench *bench, struct engine engine, const struct track_sample *sample,
                          struct speed *speed, struct track_score *score)
{
    struct settings settings = *bench->settings;
    settings.finder.backend = engine.backend;
    struct tracker *tracker = NULL;
    int status = tracker_open(&tracker, &settings, engine.threads);

    size_t events =
        engine.backend == BACKEND_CUDA ? bench->events : MIN(bench->events, DISTINCT_EVENTS * engine.threads);
    speed->batch_events = MIN(events, UINT32_MAX / STRAW_HITS_MAX); /* a batch counts its hits in 32 bits */
    if (!status &&
        !(status = time_tracker(tracker, sample, speed->batch_events, &speed->ns_per_event, score)))
        snprintf(speed->device, sizeof(speed->device), "%s", tracker_device_name(tracker));
    tracker_close(tracker);
    return status;
}

static int measure_recipe(const struct bench *bench, const struct engines *engines, struct outcome *outcome)
{
    struct track_sample sample;
    int status = track_sample_simulate(&sample, bench->settings, outcome->recipe);
    for (size_t i = 0; !status && i < engines->count; i++)
        status = measure_engine(bench, engines->engine[i], &sample, &outcome->speed[i], &outcome->score);
    if (!status)
        outcome->mean_hits = (double)sample.batch.first_hit[sample.batch.count] / sample.batch.count;
    track_sample_free(&sample);
    return status;
}

static double ratio(double sum, uint64_t cases)
{
    return cases ? sum / cases : NAN;
}

static struct quality quality_of(const struct track_score *score)
{
    return (struct quality){
        .event_efficiency = ratio(score->whole_events, score->sought_events),
        .track_efficiency = ratio(score->found, score->sought),
        .ghosts = ratio(score->ghosts, score->tracks),
        .too_large = ratio(score->flagged, score->events),
        .momentum_rms = sqrt(ratio(score->momentum_error2, score->found)),
        .slope_rms_urad = 1e6 * sqrt(ratio(score->slope_error2, score->found)),
        .time_rms_ns = sqrt(ratio(score->time_error2_ns2, score->found)),
    };
}

/* A new row: the recipe, and then `rest`, which it releases. */
static json_t *row_of(const struct outcome *outcome, json_t *rest)
{
    json_t *row = json_pack("{ss sf sf}", "load", value_choice_name(TRACK_LOAD_NAMES, outcome->recipe.load),
                            "pile_up_hz", outcome->recipe.pile_up_hz, "mean_hits", outcome->mean_hits);
    json_object_update_new(row, rest);
    return row;
}

static void add_json(const struct outcome outcomes[RECIPES], const struct engines *engines, json_t *results)
{
    json_t *speeds = bench_add_rows(results, "tracks");
    json_t *qualities = bench_add_rows(results, "track_quality");
    for (const struct outcome *outcome = outcomes; outcome < outcomes + RECIPES; outcome++) {
        for (size_t i = 0; i < engines->count; i++) {
            const struct speed *speed = &outcome->speed[i];
            json_t *timing = json_pack("{ss ss si sI sf}", "backend",
                                       value_choice_name(BACKEND_NAMES, engines->engine[i].backend), "device",
                                       speed->device, "threads", engines->engine[i].threads, "batch",
                                       (json_int_t)speed->batch_events, "ns_per_event", speed->ns_per_event);
            json_array_append_new(speeds, row_of(outcome, timing));
        }
        struct quality quality = quality_of(&outcome->score);
#define FIGURE(field) #field, json_real(quality.field) /* NULL for NaN, which "o?" makes null */
        json_t *figures =
            json_pack("{sI so? so? so? so? so? so? so?}", "events", (json_int_t)outcome->score.events,
                      FIGURE(event_efficiency), FIGURE(track_efficiency), FIGURE(ghosts), FIGURE(too_large),
                      FIGURE(momentum_rms), FIGURE(slope_rms_urad), FIGURE(time_rms_ns));
        json_array_append_new(qualities, row_of(outcome, figures));
    }
}

static void print_recipe(const struct outcome *outcome)
{
    printf("%-7s %4.0f MHz %5.0f", value_choice_name(TRACK_LOAD_NAMES, outcome->recipe.load),
           outcome->recipe.pile_up_hz / 1e6, outcome->mean_hits);
}

static void print_outcomes(const struct outcome outcomes[RECIPES], const struct engines *engines)
{
    printf("load     pile-up  hits threads  ns an event     batch  device\n");
    for (const struct outcome *outcome = outcomes; outcome < outcomes + RECIPES; outcome++)
        for (size_t i = 0; i < engines->count; i++) {
            const struct speed *speed = &outcome->speed[i];
            print_recipe(outcome);
            printf(" %7u %12.1f %9zu  %s (%s)\n", engines->engine[i].threads, speed->ns_per_event,
                   speed->batch_events, value_choice_name(BACKEND_NAMES, engines->engine[i].backend),
                   speed->device);
        }
    printf("\nQuality (seed %ju):\n", (uintmax_t)outcomes->recipe.seed);
    printf("                        efficiency, %%  ghosts  too large         rms error\n"
           "load     pile-up  hits  events tracks       %%          %%    p, %%  slope, urad  time, ns\n");
    for (const struct outcome *outcome = outcomes; outcome < outcomes + RECIPES; outcome++) {
        struct quality quality = quality_of(&outcome->score);
        print_recipe(outcome);
        printf(" %7.2f %6.2f %7.2f %10.3f %7.2f %12.0f %9.2f\n", 100 * quality.event_efficiency,
               100 * quality.track_efficiency, 100 * quality.ghosts, 100 * quality.too_large,
               100 * quality.momentum_rms, quality.slope_rms_urad, quality.time_rms_ns);
    }
}

int bench_tracks(const struct bench *bench, json_t *results)
{
    struct outcome outcomes[RECIPES];
    struct progress progress = progress_start("measurements", false);
    struct engines engines;
    int status = engines_choose(&engines, bench->settings->finder.backend);
    for (int turn = 0; !status && turn < RECIPES; turn++) {
        progress_show(&progress, (double)turn / RECIPES, turn * engines.count);
        outcomes[turn].recipe = (struct track_recipe){turn / 2, turn % 2 * PILE_UP_HZ,
                                                      MIN(bench->events, DISTINCT_EVENTS), bench->seed};
        status = measure_recipe(bench, &engines, &outcomes[turn]);
    }
    progress_erase(&progress);
    if (!status)
        add_json(outcomes, &engines, results);
    if (!status && bench->prints)
        print_outcomes(outcomes, &engines);
    return status;
}
