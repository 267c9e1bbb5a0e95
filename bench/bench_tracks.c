/* The straw tracker on every back end, under each load, alone and with pile-up. */
#include "bench/bench.h"
#include "bench/stopwatch.h"
#include "bench/track_sample.h"
#include "common/base/json.h"
#include "common/base/progress.h"
#include "gpu-pipe/tracks/tracker.h"

#include <stdlib.h>
#include <string.h>

enum { DISTINCT_EVENTS = 20000, REPEATS = 5 };

#define PILE_UP_HZ 1e7

/* The best of several runs, from the tracker's own memory to its own memory. */
static int time_tracker(struct tracker *tracker, const struct track_sample *sample, size_t events,
                        double *ns_per_event, struct track_score *score)
{
    struct event_tracks *tracks =
        tracker_alloc(tracker, events * sizeof(*tracks) + repeated_bytes(&sample->batch, events));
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
    tracker_free(tracker, tracks);
    return status;
}

static json_t *row_of(struct track_recipe recipe, const struct event_batch *batch)
{
    return json_pack("{ss sf sf}", "load", value_choice_name(TRACK_LOAD_NAMES, recipe.load), "pile_up_hz",
                     recipe.pile_up_hz, "mean_hits", (double)batch->first_hit[batch->count] / batch->count);
}

/* A figure of no events is null. */
static void set_figure(json_t *row, const char *key, double figure)
{
    json_object_set_new(row, key, isfinite(figure) ? json_real(figure) : json_null());
}

static void set_quality(json_t *row, const struct track_score *score)
{
    double found = score->found;
    json_object_set_new(row, "events", json_integer((json_int_t)score->events));
    set_figure(row, "event_efficiency", (double)score->whole_events / score->sought_events);
    set_figure(row, "track_efficiency", found / score->sought);
    set_figure(row, "ghosts", (double)score->ghosts / score->tracks);
    set_figure(row, "too_large", (double)score->flagged / score->events);
    set_figure(row, "momentum_rms", sqrt(score->momentum_error2 / found));
    set_figure(row, "slope_rms_urad", 1e6 * sqrt(score->slope_error2 / found));
    set_figure(row, "time_rms_ns", sqrt(score->time_error2_ns2 / found));
}

static int measure_engine(const struct bench *bench, struct engine engine, const struct track_sample *sample,
                          json_t *row, struct track_score *score)
{
    struct settings *settings = allocate(1, sizeof(*settings));
    *settings = *bench->settings;
    settings->finder.backend = engine.backend;
    struct tracker *tracker = NULL;
    int status = tracker_open(&tracker, settings, engine.threads);
    free(settings);

    size_t events =
        engine.backend == BACKEND_CUDA ? bench->events : MIN(bench->events, DISTINCT_EVENTS * engine.threads);
    events = MIN(events, UINT32_MAX / STRAW_HITS_MAX); /* a batch counts its hits in 32 bits */
    double ns_per_event;
    if (!status)
        status = time_tracker(tracker, sample, events, &ns_per_event, score);
    if (!status)
        json_object_update_new(row, json_pack("{ss ss si sI sf}", "backend",
                                              value_choice_name(BACKEND_NAMES, engine.backend), "device",
                                              tracker_device_name(tracker), "threads", engine.threads,
                                              "batch", (json_int_t)events, "ns_per_event", ns_per_event));
    tracker_close(tracker);
    return status;
}

static int measure_recipe(const struct bench *bench, const struct engines *engines,
                          struct track_recipe recipe, json_t *speeds, json_t *qualities)
{
    struct track_sample sample;
    struct track_score score = {0};
    int status = track_sample_simulate(&sample, bench->settings, recipe);
    for (size_t i = 0; !status && i < engines->count; i++) {
        json_t *row = row_of(recipe, &sample.batch);
        status = measure_engine(bench, engines->engine[i], &sample, row, &score);
        json_array_append_new(speeds, row);
    }
    if (!status) {
        json_t *row = row_of(recipe, &sample.batch);
        set_quality(row, &score);
        json_array_append_new(qualities, row);
    }
    track_sample_free(&sample);
    return status;
}

static int run_tracks(const struct bench *bench, json_t *results)
{
    json_t *speeds = json_array(), *qualities = json_array();
    json_object_set_new(results, "tracks", speeds);
    json_object_set_new(results, "track_quality", qualities);
    struct progress progress = progress_start("measurements", false);
    struct engines engines;
    int status = engines_choose(&engines, bench->settings->finder.backend);
    for (int turn = 0; !status && turn < 2 * TRACK_LOADS; turn++) {
        progress_show(&progress, turn / (2.0 * TRACK_LOADS), json_array_size(speeds));
        struct track_recipe recipe = {turn / 2, turn % 2 * PILE_UP_HZ, MIN(bench->events, DISTINCT_EVENTS),
                                      bench->seed};
        status = measure_recipe(bench, &engines, recipe, speeds, qualities);
    }
    progress_erase(&progress);
    return status;
}

static void print_load(const json_t *row)
{
    printf("%-7s %4.0f MHz %5.0f", text_at(row, "load"), number_at(row, "pile_up_hz") / 1e6,
           number_at(row, "mean_hits"));
}

static void print_tracks(const json_t *results)
{
    const json_t *speeds = json_object_get(results, "tracks"),
                 *qualities = json_object_get(results, "track_quality");
    printf("load     pile-up  hits threads  ns an event     batch  device\n");
    for (size_t i = 0; i < json_array_size(speeds); i++) {
        const json_t *row = json_array_get(speeds, i);
        print_load(row);
        printf(" %7.0f %12.1f %9.0f  %s (%s)\n", number_at(row, "threads"), number_at(row, "ns_per_event"),
               number_at(row, "batch"), text_at(row, "backend"), text_at(row, "device"));
    }
    printf("\nQuality (seed %.0f):\n", number_at(results, "seed"));
    printf("                        efficiency, %%  ghosts  too large         rms error\n"
           "load     pile-up  hits  events tracks       %%          %%    p, %%  slope, urad  time, ns\n");
    for (size_t i = 0; i < json_array_size(qualities); i++) {
        const json_t *row = json_array_get(qualities, i);
        print_load(row);
        printf(" %7.2f %6.2f %7.2f %10.3f %7.2f %12.0f %9.2f\n", 100 * number_or_nan(row, "event_efficiency"),
               100 * number_or_nan(row, "track_efficiency"), 100 * number_or_nan(row, "ghosts"),
               100 * number_or_nan(row, "too_large"), 100 * number_or_nan(row, "momentum_rms"),
               number_or_nan(row, "slope_rms_urad"), number_or_nan(row, "time_rms_ns"));
    }
}

const struct bench_group tracks_bench = {"tracks", run_tracks, print_tracks};
