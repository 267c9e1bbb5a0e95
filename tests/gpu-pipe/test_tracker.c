/* The straw tracker on the CPU. */
#include "common/base/error.h"
#include "fpga-sim/settings/models.h"
#include "gpu-pipe/backend/cpu.h"
#include "gpu-pipe/tracks/tables.h"
#include "tests/gpu-pipe/straw_events.h"

#include <stdlib.h>
#include <string.h>

enum { VARIED_EVENTS = 1500 };

static struct settings settings;
static struct event_batch varied;
static struct straw_hit hits[STRAW_HITS_MAX + 1];

static int make_events(void **state)
{
    varied = varied_events(VARIED_EVENTS, 1);
    return 0;
}

static int free_events(void **state)
{
    free(varied.hits);
    return 0;
}

static struct tracker *open_tracker(void)
{
    struct tracker *tracker;
    settings.finder.backend = BACKEND_CPU;
    assert_int_equal(tracker_open(&tracker, &settings, 1), 0);
    return tracker;
}

static struct event_tracks tracks_of_hits(unsigned count)
{
    struct tracker *tracker = open_tracker();
    struct event_tracks tracks;
    tracker_run_event(tracker, hits, count, &tracks);
    tracker_close(tracker);
    return tracks;
}

/* In straws that neither blur nor scatter, nor make noise. */
static struct event_tracks tracks_of(const struct charged_particle *particles, size_t count)
{
    struct straw_model model = {{.straw_efficiency = 1, .straw_first_slot = 4},
                                settings_apparatus(&settings)};
    return tracks_of_hits(straw_response(&model, &(struct random){1}, particles, count, 77, hits));
}

/* At z = 140 m the beam is at x = 48.99 mm. This starts 10 mm from it, at right angles to its own way out. */
static const struct charged_particle known = {1,  20,     PION_GEV,          48.99F + 8,
                                              -6, 140000, {0.0042F, 0.004F}, .time_ns = 4};

static void a_known_track_is_measured(void **state)
{
    for (int turn = 0; turn < 4; turn++) {
        settings_default(&settings);
        settings.physics.kick_gev = turn < 2 ? -0.27 : 0.2;
        struct charged_particle pion = known;
        pion.charge = turn % 2 ? -1 : 1;
        struct event_tracks tracks = tracks_of(&pion, 1);
        const struct track *track = tracks.track;
        assert_int_equal(tracks.count, 1);
        assert_int_equal(track->charge, pion.charge);
        assert_near(track->momentum_gev, 20, 0.02);
        assert_near(track->x_mm, 239.72, 0.05);
        assert_near(track->y_mm, 168.03, 0.05);
        assert_near(track->slopes.x, 0.0042, 1e-5);
        assert_near(track->slopes.y, 0.004, 1e-5);
        assert_near(track->slope_x_after, 0.0042 + pion.charge * settings.physics.kick_gev / 20, 1e-5);
        assert_near(track->vertex_z_mm, 140000, 50);
        assert_near(track->approach_mm, 10, 0.2);
        assert_near(track->time_ns, 4, 0.4);
        assert_in_range(track->views, 12, 16);
    }
}

static void only_tracks_in_the_window_are_given(void **state)
{
    struct charged_particle pion = known;
    for (int window_ns = 5; window_ns <= 15; window_ns += 5)
        for (int time_ns = -200; time_ns <= 200; time_ns++) {
            settings_default(&settings);
            settings.straws.track_window_ns = window_ns;
            pion.time_ns = (float)time_ns;
            if (abs(time_ns) != window_ns)
                assert_int_equal(tracks_of(&pion, 1).count, abs(time_ns) < window_ns);
        }
}

static void a_straight_track_along_the_beam_has_finite_numbers(void **state)
{
    settings_default(&settings);
    struct charged_particle muon = {1, 1e7F, MUON_GEV, 300, 500, 140000, {0.0012F, 0}, .time_ns = 0};
    struct event_tracks tracks = tracks_of(&muon, 1);
    assert_int_equal(tracks.count, 1);
    assert_near(tracks.track[0].momentum_gev, 1000, 0.01);
    assert_true(isfinite(tracks.track[0].vertex_z_mm) && isfinite(tracks.track[0].approach_mm));
}

static void seven_tracks_fit_and_eight_are_flagged(void **state)
{
    settings_default(&settings);
    struct charged_particle pions[EVENT_TRACKS_MAX + 1];
    for (size_t i = 0; i < COUNT_OF(pions); i++) {
        float angle = 0.3F + 0.75F * (float)i, slope = 0.005F + 0.0004F * (float)i;
        pions[i] = known;
        pions[i].slopes = (struct slopes){slope * cosf(angle), slope * sinf(angle)};
    }
    assert_int_equal(tracks_of(pions, EVENT_TRACKS_MAX).count, EVENT_TRACKS_MAX);
    struct event_tracks tracks = tracks_of(pions, EVENT_TRACKS_MAX + 1);
    assert_int_equal(tracks.flaw, EVENT_TOO_LARGE);
    assert_int_equal(tracks.count, 0);
}

/* Fills each of the first views with pairs of hits that make a cluster. */
static enum event_flaw flaw_of_clusters(unsigned views, unsigned clusters)
{
    struct random random = {1};
    unsigned count = 0;
    for (unsigned i = 0; i < views * clusters; i++) {
        unsigned channel = i % views * VIEW_CHANNELS + 100 + 18 * (i / views) + random_below(&random, 12);
        hits[count++] = (struct straw_hit){channel, 460};
        hits[count++] = (struct straw_hit){channel + 1, 460};
    }
    return tracks_of_hits(count).flaw;
}

static void crowded_events_are_flagged(void **state)
{
    settings_default(&settings);
    assert_int_equal(flaw_of_clusters(0, 0), EVENT_WHOLE);
    assert_int_equal(flaw_of_clusters(1, 16), EVENT_WHOLE);
    assert_int_equal(flaw_of_clusters(1, 17), EVENT_TOO_LARGE);
    assert_int_equal(flaw_of_clusters(STRAW_VIEWS, 16), EVENT_TOO_LARGE);
    memset(hits, 0, sizeof(hits));
    assert_int_equal(tracks_of_hits(48).flaw, EVENT_WHOLE);
    assert_int_equal(tracks_of_hits(49).flaw, EVENT_TOO_LARGE);
    memset(hits, 0xff, sizeof(hits)); /* no such channel */
    assert_int_equal(tracks_of_hits(STRAW_HITS_MAX).flaw, EVENT_WHOLE);
    assert_int_equal(tracks_of_hits(STRAW_HITS_MAX + 1).flaw, EVENT_TOO_LARGE);
}

static void assert_sane(const struct event_tracks *tracks)
{
    assert_in_range(tracks->count, 0, tracks->flaw ? 0 : EVENT_TRACKS_MAX);
    for (const struct track *track = tracks->track; track < tracks->track + tracks->count; track++) {
        assert_true(isfinite(track->x_mm + track->y_mm + track->slopes.x + track->slopes.y +
                             track->slope_x_after + track->vertex_z_mm + track->approach_mm + track->chi2));
        assert_true(track->momentum_gev > 2 && abs(track->charge) == 1);
        assert_near(track->time_ns, 0, settings.straws.track_window_ns);
    }
}

/* Each build gets the hits in another order, with an unknown channel among them. */
static void any_event_gives_the_same_sane_tracks_on_every_build(void **state)
{
    static struct tracker_tables tables;
    settings_default(&settings);
    assert_int_equal(
        tracker_tables_make(&tables, &settings.straws, &settings.physics, settings_apparatus(&settings)), 0);
    struct random random = {3};
    size_t found = 0;
    for (size_t event = 0; event < varied.count; event++) {
        unsigned count = batch_hit_count(&varied, event);
        struct event_tracks want, got;
        cpu_builds()->track(&tables, straw_batch_hits(&varied, event), count, EVENT_WHOLE, &want);
        assert_sane(&want);
        found += want.count;
        for (const struct cpu_build *build = cpu_builds(); build->name; build++) {
            hits[0] = (struct straw_hit){STRAW_CHANNELS + random_below(&random, STRAW_CHANNELS), 500};
            for (unsigned i = 1; i <= count; i++) {
                unsigned place = random_below(&random, i + 1);
                hits[i] = hits[place];
                hits[place] = straw_batch_hits(&varied, event)[i - 1];
            }
            build->track(&tables, hits, count + 1, EVENT_WHOLE, &got);
            assert_true(tracks_are_equal(&got, &want));
        }
    }
    assert_true(found > VARIED_EVENTS);
}

static void threads_share_a_batch(void **state)
{
    check_batch(BACKEND_CPU, 3, &varied, 0);
    check_batch(BACKEND_CPU, 3, &varied, VARIED_EVENTS + 7);
}

static void a_magnet_without_a_kick_is_refused(void **state)
{
    settings_default(&settings);
    settings.physics.kick_gev = 0;
    assert_int_equal(tracker_open(&(struct tracker *){NULL}, &settings, 1), -EINVAL);
    assert_contains(error_message(), "kick_gev is 0");
}

static void clones_and_near_misses_score_as_ghosts(void **state)
{
    struct track real = {.momentum_gev = 20, .charge = 1};
    struct event_tracks tracks = {.count = 7, .track = {real, real, real, real, real, real, real}};
    tracks.track[0].charge = -1;
    tracks.track[1].momentum_gev = 20.7F;
    tracks.track[2].y_mm = 2.1F;
    tracks.track[3].slopes.x = 0.00026F;
    tracks.track[4].time_ns = 5.1F;
    struct track_score score = {0};
    track_score_event(&score, &(struct track_truth){2, 2, {real, real}}, &tracks);
    assert_true(score.found == 2 && score.ghosts == 5 && score.whole_events == 1 &&
                score.momentum_error2 == 0);
    tracks.count = 5;
    track_score_event(&score, &(struct track_truth){1, 1, {real}}, &tracks);
    assert_true(score.found == 2 && score.ghosts == 10 && score.whole_events == 1);
    tracks = (struct event_tracks){.count = 2, .track = {real, real}};
    track_score_event(&score, &(struct track_truth){1, 1, {real}}, &tracks);
    assert_true(score.found == 3 && score.ghosts == 11);
}

static void the_benchmark_meets_the_targets(void **state)
{
    json_t *results = parse_json(run_ok("warptrig bench tracks --backend cpu --events 3000 --json").out);
    const json_t *qualities = json_object_get(results, "track_quality");
    assert_int_equal(json_array_size(qualities), 2 * TRACK_LOADS);
    for (size_t i = 0; i < json_array_size(qualities); i++) {
        const json_t *row = json_array_get(qualities, i);
        assert_true(json_at(row, "event_efficiency") >=
                    (strcmp(text_at(row, "load"), "three") ? 0.98 : 0.95));
        assert_true(json_at(row, "ghosts") <= 0.02);
        assert_near(json_at(row, "momentum_rms"), 0.005, 0.002);
    }
    assert_true(json_at(json_array_get(json_object_get(results, "tracks"), 0), "ns_per_event") > 0);
    assert_contains(run_ok("warptrig bench tracks --backend cpu --events 64").out, "three     10 MHz");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_known_track_is_measured),
        cmocka_unit_test(only_tracks_in_the_window_are_given),
        cmocka_unit_test(a_straight_track_along_the_beam_has_finite_numbers),
        cmocka_unit_test(seven_tracks_fit_and_eight_are_flagged),
        cmocka_unit_test(crowded_events_are_flagged),
        cmocka_unit_test(any_event_gives_the_same_sane_tracks_on_every_build),
        cmocka_unit_test(threads_share_a_batch),
        cmocka_unit_test(a_magnet_without_a_kick_is_refused),
        cmocka_unit_test(clones_and_near_misses_score_as_ghosts),
        cmocka_unit_test(the_benchmark_meets_the_targets),
    };
    return cmocka_run_group_tests(tests, make_events, free_events);
}
