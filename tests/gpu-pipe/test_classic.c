/* The fit, hough, pomh and domh finders, against rings of known centre and radius; and the benchmark of all.
 */
#include "gpu-pipe/finders/points/list.h"
#include "tests/support/events.h"

#include <string.h>

static struct finder *open_finder(const char *name)
{
    struct finder *finder;
    assert_int_equal(settings_set(&settings, "finder", name), 0);
    assert_int_equal(finder_open(&finder, &settings.finder, &geometry, 1), 0);
    return finder;
}

/* Moves the first tubes to exact places, and fires them. */
static struct event_rings fit_points(const double (*points_mm)[2], unsigned count)
{
    struct hit hits[EVENT_HITS_MAX];
    for (unsigned i = 0; i < count; i++) {
        geometry.tube[i].x_mm = points_mm[i][0];
        geometry.tube[i].y_mm = points_mm[i][1];
        hits[i] = (struct hit){.channel = i};
    }
    geometry_finish(&geometry);
    struct finder *finder = open_finder("fit");
    struct event_rings rings;
    finder_run_event(finder, hits, count, &rings);
    finder_close(finder);
    return rings;
}

static void fit_is_exact_on_an_arc(void **state)
{
    struct random random = {1};
    for (unsigned count = 4; count < 200; count += 13) {
        double points_mm[EVENT_HITS_MAX][2], radius_mm = random_between(&random, 95, 190),
                                             arc = random_between(&random, 2, 6);
        for (unsigned i = 0; i < count; i++) {
            points_mm[i][0] = -150 + radius_mm * cos(count + arc * i / count);
            points_mm[i][1] = 20 + radius_mm * sin(count + arc * i / count);
        }
        struct event_rings rings = fit_points(points_mm, count);
        assert_int_equal(rings.count, 1);
        assert_int_equal(rings.ring->hits, count);
        assert_near(rings.ring->x_mm, -150, 0.02);
        assert_near(rings.ring->y_mm, 20, 0.02);
        assert_near(rings.ring->radius_mm, radius_mm, 0.02);
    }
}

/* Without Taubin's normalisation, a least-squares fit gives this arc a radius of 111 mm. */
static void fit_does_not_shrink_a_blurred_short_arc(void **state)
{
    double points_mm[40][2];
    for (int i = 0; i < 40; i++) {
        int place = i / 2;
        points_mm[i][0] = -170 + (i % 2 ? 155 : 145) * cos(place * 0.06);
        points_mm[i][1] = (i % 2 ? 155 : 145) * sin(place * 0.06);
    }
    struct event_rings rings = fit_points(points_mm, 40);
    assert_int_equal(rings.count, 1);
    assert_near(rings.ring->radius_mm, 150, 1.5);
}

static void fit_finds_no_ring_on_a_line(void **state)
{
    assert_int_equal(
        fit_points((const double[][2]){{0, 0}, {-30, 10}, {-60, 20}, {-90, 30}, {-150, 50}}, 5).count, 0);
}

static struct score_figures quality(const char *name, struct rich_load load, size_t count)
{
    struct score score = score_simulated(open_finder(name), load, count);
    struct score_figures figures = score_figures(&score);
    print_message("%s: efficiency %.3f, fakes %.3f, radius %.2f mm\n", name, figures.efficiency,
                  figures.fakes, figures.radius_rms_mm);
    return figures;
}

static const char *const names[] = {"fit", "hough", "pomh", "domh"};

static void each_finds_a_clean_ring(void **state)
{
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct score_figures figures = quality(names[i], (struct rich_load){1, 1, 0}, 500);
        assert_true(figures.efficiency > 0.97 && figures.fakes < 0.04 && figures.radius_rms_mm < 2.2);
    }
}

static void the_searches_find_several_rings_among_stray_hits(void **state)
{
    for (size_t i = 1; i < COUNT_OF(names); i++) {
        struct score_figures figures = quality(names[i], RICH_TYPICAL, 1100);
        assert_true(figures.efficiency > 0.87 && figures.fakes < 0.09 && figures.count > 0.93);
    }
}

static void the_searches_follow_the_detectors_scale(void **state)
{
    for (struct tube *tube = geometry.tube; tube < geometry.tube + geometry.channel_count; tube++) {
        tube->x_mm = 1.25F * tube->x_mm + 3000;
        tube->y_mm *= 1.25F;
    }
    geometry_finish(&geometry);
    settings.finder.radius_min_mm *= 1.25;
    settings.finder.radius_max_mm *= 1.25;
    for (size_t i = 1; i < COUNT_OF(names); i++)
        assert_true(quality(names[i], (struct rich_load){1, 1, 1}, 300).efficiency > 0.95);
}

static void bench_covers_every_finder_and_load(void **state)
{
    json_t *results = parse_json(run_ok("warptrig bench finders --events 100 --backend cpu --json").out),
           *row;
    size_t index, on_one_thread = 0;
    json_array_foreach (json_object_get(results, "finders"), index, row) {
        assert_string_equal(text_at(row, "backend"), "cpu");
        assert_true(json_at(row, "ns_per_event") > 0);
        assert_true(index % 2 ? json_at(row, "batch") <= 100 : json_at(row, "batch") == 64);
        const char *load = text_at(row, "load");
        assert_int_equal(json_at(row, "mean_hits") < 80, !strcmp(load, "light") || !strcmp(load, "typical"));
        on_one_thread += json_at(row, "threads") == 1;
    }
    assert_int_equal(on_one_thread, (FINDER_COUNT * 3 + 4) * 2);
    assert_int_equal(json_array_size(json_object_get(results, "finder_quality")), FINDER_COUNT + 1);
    assert_contains(run("warptrig bench speed").err, "there is no group 'speed'; choose from: finders");
}

static void bench_leaves_out_a_load_that_the_detector_cannot_give(void **state)
{
    struct process bench = run_ok("warptrig bench finders --events 64 --backend cpu --set electron_hits=4");
    assert_contains(bench.err, "no heavy load");
    assert_contains(bench.out, "typical");
    assert_null(strstr(bench.out, "heavy"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(fit_is_exact_on_an_arc, use_defaults),
        cmocka_unit_test_setup(fit_does_not_shrink_a_blurred_short_arc, use_defaults),
        cmocka_unit_test_setup(fit_finds_no_ring_on_a_line, use_defaults),
        cmocka_unit_test_setup(each_finds_a_clean_ring, use_defaults),
        cmocka_unit_test_setup(the_searches_find_several_rings_among_stray_hits, use_defaults),
        cmocka_unit_test_setup(the_searches_follow_the_detectors_scale, use_defaults),
        cmocka_unit_test_setup(bench_covers_every_finder_and_load, use_defaults),
        cmocka_unit_test(bench_leaves_out_a_load_that_the_detector_cannot_give),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
