/* The multi finder against rings of known centre, radius and time. */
#include "common/base/clock.h"
#include "formats/csv/geometry_csv.h"
#include "tests/support/events.h"

#include <stdlib.h>
#include <string.h>

static struct finder *open_multi(void)
{
    struct finder *finder;
    assert_int_equal(finder_open(&finder, &settings.finder, &geometry, 1), 0);
    return finder;
}

static struct score_figures printed(const struct score *score)
{
    struct score_figures figures = score_figures(score);
    print_message("efficiency %.4f, fakes %.4f, count %.4f, radius %.2f mm\n", figures.efficiency,
                  figures.fakes, figures.count, figures.radius_rms_mm);
    return figures;
}

static struct score_figures quality(struct rich_load load, size_t count)
{
    struct score score = score_simulated(open_multi(), load, count);
    return printed(&score);
}

static void typical_events_meet_the_targets(void **state)
{
    struct score_figures got = quality(RICH_TYPICAL, 20000);
    assert_true(got.efficiency >= 0.96 && got.fakes <= 0.03 && got.count >= 0.98 && got.radius_rms_mm <= 1.8);
}

static void four_stray_hits_do_little_harm(void **state)
{
    struct score_figures got = quality((struct rich_load){.stray_hits = 4}, 10000);
    assert_true(got.efficiency >= 0.94 && got.fakes <= 0.05);
}

static void the_reference_sample_meets_the_targets(void **state)
{
    const char *map = data_file("rich/channels.csv"), *truth = data_file("rich/simulated.truth.csv");
    json_t *got = parse_json(run_ok("warptrig rings %s --geometry %s --truth %s -o rings.csv --json",
                                    data_file("rich/simulated.m2egp"), map, truth)
                                 .out);
    assert_true(json_at(got, "quality.efficiency") >= 0.96 && json_at(got, "quality.fakes") <= 0.03);
    assert_true(json_at(got, "quality.count") >= 0.98 && json_at(got, "quality.radius_rms_mm") <= 1.8);
}

static void na62s_events_have_the_published_ring_counts(void **state)
{
    assert_int_equal(geometry_load(&geometry, data_file("rich/channels.csv")), 0);
    assert_int_equal(read_events(data_file("rich/na62-events.m2egp")), 0);
    char *row = read_file(data_file("rich/na62-events.rings.csv"), NULL);
    struct finder *finder = open_multi();
    unsigned rows = 0, agreed = 0;
    for (; (row = strchr(row, '\n')) && row[1]; rows++) {
        size_t event = strtoul(row, &row, 10), want = strtoul(row + 1, &row, 10);
        struct event_rings got;
        finder_run_event(finder, events.hits + events.first_hit[event], batch_hit_count(&events, event),
                         &got);
        agreed += MIN(got.count, 3) == MIN(want, 3);
    }
    finder_close(finder);
    assert_int_equal(rows, 32);
    assert_in_range(agreed, 28, 32);
}

/* One square of side * side pixels, far from the origin. */
static void use_pixels(unsigned side, float pitch_mm, double radius_max_mm, double electron_hits)
{
    geometry_release(&geometry);
    for (unsigned row = 0; row < side; row++)
        for (unsigned column = 0; column < side; column++)
            *geometry_place(&geometry, row * side + column) =
                (struct tube){2000 + column * pitch_mm, row * pitch_mm, .state = TUBE_LIVE};
    geometry_finish(&geometry);
    settings.finder.radius_max_mm = radius_max_mm;
    settings.finder.radius_min_mm = radius_max_mm / 2;
    settings.finder.electron_hits = electron_hits;
}

static void other_detectors_need_only_settings(void **state)
{
    use_pixels(64, 6, 100, 25);
    struct score_figures fine = quality(RICH_TYPICAL, 2000);
    assert_true(fine.efficiency > 0.98 && fine.fakes < 0.02 && fine.radius_rms_mm < 0.7);
    use_pixels(128, 10, 120, 13);
    struct score_figures wide = quality(RICH_TYPICAL, 2000);
    assert_true(wide.efficiency > 0.96 && wide.fakes < 0.03 && wide.radius_rms_mm < 1.2);
}

/* Tubes lie alternately 3 mm inside and outside a circle, and fire at 10 and 12. */
static void a_ring_reports_its_hits_fit_and_time(void **state)
{
    struct hit hits[] = {[16] = {.channel = 1000, .time_fine = 15}};
    for (unsigned i = 0; i < 16; i++) {
        double radius_mm = i % 2 ? 183 : 189;
        geometry.tube[i].x_mm = -150 + radius_mm * cos(i * M_PI / 8);
        geometry.tube[i].y_mm = 20 + radius_mm * sin(i * M_PI / 8);
        hits[i] = (struct hit){.channel = i, .time_fine = i % 2 ? 10 : 12};
    }
    struct finder *finder = open_multi();
    struct event_rings got;
    finder_run_event(finder, hits, COUNT_OF(hits), &got);
    finder_close(finder);
    assert_int_equal(got.count, 1);
    assert_near(got.ring->x_mm, -150, 1);
    assert_near(got.ring->y_mm, 20, 1);
    assert_near(got.ring->radius_mm, 186, 1);
    assert_int_equal(got.ring->hits, 16);
    assert_int_equal(got.ring->time_fine, 11);
    assert_near(got.ring->rms_centimm, 300, 15);
}

/* Two events of two rings each, `apart_fine` apart, as tubes with the geometry's delays stamp them. */
static struct score_figures piled_up_quality(unsigned apart_fine, unsigned *late_rings)
{
    struct rich_model *model = rich_open(&geometry, &settings.finder, 1);
    struct finder *finder = open_multi();
    struct score score = {.matching = matching_for(&settings.finder, &geometry)};
    *late_rings = 0;
    for (int event = 0; event < 1000; event++) {
        struct hit hits[2 * SMALL_HITS_MAX];
        struct rich_truth truth, second;
        unsigned early = rich_event(model, (struct rich_load){2, 2, 1}, hits, &truth);
        unsigned count = early + rich_event(model, (struct rich_load){2, 2, 1}, hits + early, &second);
        memcpy(truth.ring + 2, second.ring, 2 * sizeof(struct ring));
        for (unsigned i = 0; i < count; i++)
            hits[i].time_fine +=
                (i < early ? 0 : apart_fine) + lround(geometry.tube[hits[i].channel].t0_ns / FINE_NS);
        struct event_rings got;
        finder_run_event(finder, hits, count, &got);
        score_event(&score, truth.ring, 4, &got);
        for (unsigned i = 0; i < got.count; i++)
            *late_rings += abs(got.ring[i].time_fine - (int)apart_fine - RICH_SPREAD_FINE / 2) <= 1;
    }
    finder_close(finder);
    rich_close(model);
    return printed(&score);
}

static void hit_times_separate_piled_up_rings(void **state)
{
    unsigned late_rings;
    double timed = piled_up_quality(15, &late_rings).efficiency;
    assert_true(timed > 0.97);
    assert_in_range(late_rings, 1750, 2000);

    for (unsigned channel = 0; channel < geometry.channel_count; channel++)
        geometry.tube[channel].t0_ns = channel % 7;
    assert_near(piled_up_quality(15, &late_rings).efficiency, timed, 0);
    assert_in_range(late_rings, 1750, 2000);

    settings.finder.no_hit_times = true;
    assert_true(piled_up_quality(15, &late_rings).efficiency < timed - 0.03);
}

static void delays_do_not_split_an_event_without_times(void **state)
{
    struct rich_model *model = rich_open(&geometry, &settings.finder, 1);
    struct finder *plain = open_multi();
    for (unsigned channel = 0; channel < geometry.channel_count; channel++)
        geometry.tube[channel].t0_ns = channel % 2 * -5.0F;
    struct finder *delayed = open_multi();
    for (int event = 0; event < 100; event++) {
        struct hit hits[EVENT_HITS_MAX];
        unsigned count = rich_event(model, RICH_TYPICAL, hits, NULL);
        for (unsigned i = 0; i < count; i++)
            hits[i].time_fine = 0;
        struct event_rings want = {0}, got = {0};
        finder_run_event(plain, hits, count, &want);
        finder_run_event(delayed, hits, count, &got);
        assert_memory_equal(&got, &want, sizeof(got));
    }
    finder_close(delayed);
    finder_close(plain);
    rich_close(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(typical_events_meet_the_targets, use_defaults),
        cmocka_unit_test_setup(four_stray_hits_do_little_harm, use_defaults),
        cmocka_unit_test_setup(the_reference_sample_meets_the_targets, use_defaults),
        cmocka_unit_test_setup(na62s_events_have_the_published_ring_counts, use_defaults),
        cmocka_unit_test_setup(other_detectors_need_only_settings, use_defaults),
        cmocka_unit_test_setup(a_ring_reports_its_hits_fit_and_time, use_defaults),
        cmocka_unit_test_setup(hit_times_separate_piled_up_rings, use_defaults),
        cmocka_unit_test_setup(delays_do_not_split_an_event_without_times, use_defaults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
