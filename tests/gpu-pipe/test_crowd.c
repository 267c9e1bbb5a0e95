/* Crowded events: their quality, their limits, and every way through the product. */
#include "bench/crowded_detector.h"
#include "formats/csv/geometry_csv.h"
#include "fpga-sim/settings/models.h"
#include "gpu-pipe/backend/cpu.h"
#include "gpu-pipe/finders/shapes.h"
#include "tests/support/events.h"
#include "tests/support/gpu.h"

#include <stdlib.h>
#include <string.h>

#define DENSE "--settings dense.ini --geometry pixels.csv"

static struct hit hits[EVENT_HITS_MAX];
static struct event_rings truth, found;

static void use_crowded_detector(void)
{
    settings_default(&settings);
    crowded_settings(&settings.finder);
    crowded_geometry(&geometry);
}

static int set_up(void **state)
{
    use_crowded_detector();
    FILE *file = fopen("pixels.csv", "we");
    geometry_write(&geometry, 7, file);
    write_text("dense.ini",
               "[finder]\nradius_min_mm = 35\nradius_max_mm = 50\nelectron_hits = 22\nstray_hits = 290\n"
               "ring_blur = 0.058\n[kaons]\nbeam = crowd\n");
    return fclose(file);
}

static struct finder *open_finder(enum backend backend)
{
    struct finder *finder;
    settings.finder.backend = backend;
    assert_int_equal(finder_open(&finder, &settings.finder, &geometry, 2), 0);
    return finder;
}

/* In batches, of which the stopwatch checks some events against the CPU. */
static struct score_figures quality(enum backend backend, struct crowd_load load, size_t count,
                                    size_t batch_events)
{
    struct rich_model *model = rich_open(&geometry, &settings.finder, 7);
    struct finder *finder = open_finder(backend);
    struct sample sample;
    struct score score = {.matching = matching_for(&settings.finder, &geometry)};
    sample_simulate_crowds(&sample, model, load, count);
    assert_int_equal(
        stopwatch_run(finder, &sample, (struct trial){count, batch_events, 0, &score}, &(double){0}), 0);
    sample_free(&sample);
    finder_close(finder);
    rich_close(model);
    struct score_figures figures = score_figures(&score);
    print_message("efficiency %.4f, fakes %.4f\n", figures.efficiency, figures.fakes);
    return figures;
}

static void simulated_crowds_are_found(void **state)
{
    use_crowded_detector();
    struct score_figures got = quality(BACKEND_CPU, CROWD_TYPICAL, 300, 70);
    assert_true(got.efficiency > 0.975 && got.fakes < 0.025);
    got =
        quality(BACKEND_CPU, (struct crowd_load){1, 5, false}, 1000, 1000); /* on both sides of being small */
    assert_true(got.efficiency > 0.98 && got.fakes < 0.025);

    crowded_square(&geometry, 7);
    got = quality(BACKEND_CPU, (struct crowd_load){320, 2000, true}, 20, 20);
    assert_true(got.efficiency > 0.98 && got.fakes < 0.02);
}

static void assert_same_rings(const struct event_rings *got, const struct event_rings *want)
{
    assert_int_equal(got->has_more, want->has_more);
    assert_int_equal(got->count, want->count);
    assert_memory_equal(got->ring, want->ring, want->count * sizeof(struct ring));
}

static void neither_the_build_nor_the_order_nor_repeats_matter(void **state)
{
    static struct crowd_space space;
    use_crowded_detector();
    struct rich_model *model = rich_open(&geometry, &settings.finder, 1);
    struct finder *finder = open_finder(BACKEND_CPU);
    struct random random = {1};
    for (int event = 0; event < 20; event++) {
        unsigned count = rich_crowd(model, CROWD_TYPICAL, hits, &truth);
        finder_run_event(finder, hits, count, &found);
        assert_true(found.count > SMALL_RINGS_MAX);
        for (const struct cpu_build *build = cpu_builds(); build->name; build++) {
            hits[count] = hits[random_below(&random, count)];
            hits[count + 1] = (struct hit){.channel = CHANNELS_MAX - 1};
            count += 2;
            for (unsigned i = 0; i < count; i++) {
                unsigned other = random_below(&random, i + 1);
                struct hit hit = hits[i];
                hits[i] = hits[other];
                hits[other] = hit;
            }
            memset(&space, 0xff, sizeof(space)); /* NaN */
            assert_true(build->find(0, finder_tables_of(finder), hits, count, &space, &truth));
            assert_same_rings(&truth, &found);
        }
    }
    finder_close(finder);
    rich_close(model);
}

static double rings_in_noise(unsigned hit_count)
{
    enum { EVENTS = 300 };
    struct finder *finder = open_finder(BACKEND_CPU);
    struct random random = {hit_count};
    double rings = 0;
    for (int event = 0; event < EVENTS; event++) {
        for (unsigned i = 0; i < hit_count; i += geometry.tube[hits[i].channel].state == TUBE_LIVE)
            hits[i] = (struct hit){.channel = random_below(&random, geometry.channel_count)};
        finder_run_event(finder, hits, hit_count, &found);
        assert_false(found.has_more);
        rings += found.count;
    }
    finder_close(finder);
    print_message("%u hits: %.3f rings\n", hit_count, rings / EVENTS);
    return rings / EVENTS;
}

static void noise_makes_hardly_any_ring(void **state)
{
    use_defaults(state);
    const unsigned counts[] = {50, 100, 200, 300, 600};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        assert_true(rings_in_noise(counts[i]) <= 0.3);
    use_crowded_detector();
    assert_true(rings_in_noise(1000) <= 0.3);
    assert_true(rings_in_noise(4000) <= 1);
}

static unsigned nearest_channel(double x_mm, double y_mm)
{
    unsigned best = 0;
    double least_mm2 = INFINITY;
    for (unsigned channel = 0; channel < geometry.channel_count; channel++) {
        const struct tube *tube = &geometry.tube[channel];
        double dx_mm = tube->x_mm - x_mm, dy_mm = tube->y_mm - y_mm, miss_mm2 = dx_mm * dx_mm + dy_mm * dy_mm;
        if (tube->state == TUBE_LIVE && miss_mm2 < least_mm2) {
            least_mm2 = miss_mm2;
            best = channel;
        }
    }
    return best;
}

static void check_lines(unsigned hit_count)
{
    struct finder *finder = open_finder(BACKEND_CPU);
    for (int degrees = 0; degrees < 180; degrees += 3) {
        for (unsigned i = 0; i < hit_count; i++) {
            double along_mm = (i - hit_count / 2.0) * geometry.pitch_mm, angle = degrees * M_PI / 180;
            hits[i] =
                (struct hit){.channel = nearest_channel(geometry.centre_x_mm + 40 + along_mm * cos(angle),
                                                        geometry.centre_y_mm + along_mm * sin(angle))};
        }
        finder_run_event(finder, hits, hit_count, &found);
        assert_int_equal(found.count, 0);
    }
    finder_close(finder);
}

static void a_line_is_no_ring(void **state)
{
    use_defaults(state);
    check_lines(14);
    check_lines(24);
    crowded_settings(&settings.finder);
    crowded_square(&geometry, 0.15);
    check_lines(60);
}

static void beyond_the_limits_an_event_is_unjudged(void **state)
{
    use_defaults(state);
    unsigned count = 0;
    for (unsigned channel = 0; channel < geometry.channel_count; channel++)
        hits[count++] = (struct hit){.channel = channel};
    struct finder *finder = open_finder(BACKEND_CPU);
    finder_run_event(finder, hits, count, &found);
    finder_close(finder);
    assert_true(found.has_more && !found.count);

    run_ok("(echo event,channel; seq -f 0,%%g 0 6 %d; seq -f 1,%%g 0 6 %d) >long.csv", 6 * EVENT_HITS_MAX - 1,
           6 * EVENT_HITS_MAX);
    struct process rings = run("warptrig rings long.csv " DENSE " | grep too_large | cut -d, -f1");
    assert_string_equal(rings.out, "1\n");
}

static void a_ring_tells_its_ellipse_and_its_hits(void **state)
{
    enum { OWN = 30, STRAYS = 3 };
    use_crowded_detector();
    const double tilt = 0.5, major_mm = 53, minor_mm = 44;
    for (unsigned i = 0; i < OWN; i++) {
        double along_mm = major_mm * cos(2 * M_PI * i / OWN), across_mm = minor_mm * sin(2 * M_PI * i / OWN);
        hits[i] =
            (struct hit){.channel = nearest_channel(500 + along_mm * cos(tilt) - across_mm * sin(tilt),
                                                    300 + along_mm * sin(tilt) + across_mm * cos(tilt))};
        hits[OWN + STRAYS + i] = (struct hit){.channel = nearest_channel(800 + 48 * cos(2 * M_PI * i / OWN),
                                                                         300 + 48 * sin(2 * M_PI * i / OWN))};
    }
    for (unsigned i = 0; i < STRAYS; i++)
        hits[OWN + i] = (struct hit){.channel = nearest_channel(500 + 100 * i, 300)};
    struct finder *finder = open_finder(BACKEND_CPU);
    finder_run_event(finder, hits, 2 * OWN + STRAYS, &found);
    assert_int_equal(found.count, 2);
    struct warptrig_ellipse ellipses[2];
    int16_t owners[2 * OWN + STRAYS];
    assert_int_equal(shapes_find(finder_tables_of(finder),
                                 (struct shaped_event){hits, COUNT_OF(owners), found.ring, 2}, ellipses,
                                 owners),
                     0);
    finder_close(finder);

    const int oval = found.ring[0].x_mm > 650;
    assert_near(ellipses[oval].x_mm, 500, 1);
    assert_near(ellipses[oval].y_mm, 300, 1);
    assert_near(ellipses[oval].major_mm, major_mm, 2);
    assert_near(ellipses[oval].minor_mm, minor_mm, 2);
    assert_near(ellipses[oval].tilt_rad, tilt, 0.15);
    assert_near(ellipses[!oval].major_mm, ellipses[!oval].minor_mm, 2);
    assert_int_equal(ellipses[oval].own_hits, OWN);
    for (unsigned i = 0; i < COUNT_OF(owners); i++)
        assert_int_equal(owners[i], i < OWN ? oval : i < OWN + STRAYS ? -1 : !oval);
}

static void check_commands(const char *backend)
{
    run_ok("warptrig gen " DENSE " --events 1200 -o spill.pcap --truth truth.csv");
    json_t *summary = json_done("rings spill.pcap " DENSE " --backend cpu --truth truth.csv -o cpu.csv");
    assert_true(json_at(summary, "quality.efficiency") > 0.975 && json_at(summary, "quality.fakes") < 0.025);
    assert_near(json_at(summary, "matching.centre_mm"), 12, 1);
    assert_int_equal(json_at(summary, "matching.radius_mm"), 8);
    assert_int_equal(json_at(summary, "matching.findable_hits"), 15);

    /* So many go round the frame ring, and the menu must look at every ring. */
    const char *menu = "--set 'bit10=many: electrons 20..' --set 'bit11=far: radius_mm ..39, rings 17..'";
    json_t *want = json_done("trigger spill.pcap " DENSE " --backend cpu %s -o want.csv", menu);
    json_t *got =
        json_done("trigger spill.pcap " DENSE " --backend %s %s -o got.csv --rings live.csv", backend, menu);
    assert_int_equal(json_at(got, "books.rings"), json_at(summary, "rings"));
    assert_int_equal(json_at(want, "books.rings"), json_at(summary, "rings"));
    run_ok("cut -d, -f1-9 live.csv | cmp - cpu.csv && cmp want.csv got.csv");
}

static void crowds_pass_from_gen_to_the_trigger(void **state)
{
    check_commands("cpu");
    assert_demo_gives("cpu.csv", DENSE " --events 1200 --backend cpu --speed 0.005");
    run_ok("warptrig rings spill.pcap " DENSE " --shapes -o shapes.csv --plot crowd.svg --plot-events 1");
    run_ok("cut -d, -f1-9 shapes.csv | cmp - cpu.csv");
    run_ok(
        "awk -F, 'NR > 1 && (NF != 16 || $12 < $13 || split($16, own, \" \") != $15) { exit 1 }' shapes.csv");
    assert_string_equal(run_ok("grep -c 'class=\"ring\"' crowd.svg").out, run_ok("grep -c ^1, cpu.csv").out);
}

/* A board's hits are more, and further apart in time, than one of its clusters holds. */
static void wide_boards_carry_every_hit(void **state)
{
    run_ok("awk 'BEGIN { print \"event,channel,time_ns\"; for (i = 0; i < 1500; i++) print \"0,\" 53248 + i "
           "\",\" (i < 1200 ? 0 : 4) }' >one.csv");
    run_ok("warptrig gen --from one.csv " DENSE " -o one.pcap");
    assert_string_equal(
        run_ok(
            "warptrig hits one.pcap | awk -F, 'NR == 2 { first = $3 } NR > 1 { n[int($3 - first + 0.5)]++; "
            "sum += $1 * 4096 + $2 - 53248 } END { print n[0], n[4], sum }'")
            .out,
        "1200 300 1124250\n");

    run_ok("awk -F, -v OFS=, 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == \"masked\") m = i } NR > 1 && $1 "
           ">= 54248 { $m = 1 } 1' pixels.csv >masked.csv");
    assert_int_equal(json_at(json_done("trigger one.pcap " DENSE), "books.hits_in"), 1500);
    assert_int_equal(
        json_at(json_done("trigger one.pcap --settings dense.ini --geometry masked.csv"), "books.hits_in"),
        1000);

    /* Read as a narrower board's, the hits would fall on other channels. */
    run_ok("head -n 16384 pixels.csv >narrow.csv");
    struct process refused = run("warptrig rings one.pcap --settings dense.ini --geometry narrow.csv");
    assert_int_not_equal(refused.status, 0);
    assert_contains(refused.err, "bad_header");
}

static void check_raw_hits(const char *backend)
{
    run_ok("warptrig gen " DENSE " --events 60 -o boards.pcap && warptrig gen " DENSE
           " --events 60 --input tel62 -o raw.pcap");
    run_ok("warptrig rings boards.pcap " DENSE " --backend cpu | cut -d, -f1,3-7,9 >boards.csv");
    json_done("trigger raw.pcap " DENSE " --input tel62 --backend %s --rings raw.csv", backend);
    run_ok("cut -d, -f1,3-7,9 raw.csv | cmp - boards.csv && test $(grep -c . raw.csv) -gt 1500");
}

static void raw_hits_give_the_same_rings(void **state)
{
    check_raw_hits("cpu");
}

static void the_library_gives_all_rings_and_their_shapes(void **state)
{
    enum { EVENTS = 5 };
    use_crowded_detector();
    struct warptrig_config *config = warptrig_config_new();
    struct warptrig_finder *finder;
    struct warptrig_batch *batch;
    assert_int_equal(warptrig_config_read(config, "dense.ini") ||
                         warptrig_config_set(config, "geometry", "pixels.csv"),
                     0);
    assert_int_equal(warptrig_finder_open(&finder, config), 0);
    assert_int_equal(warptrig_batch_new(&batch, finder, EVENTS, WARPTRIG_HITS_MAX), 0);
    struct rich_model *model = rich_open(&geometry, &settings.finder, 1);
    for (int event = 0; event < EVENTS; event++)
        assert_int_equal(warptrig_batch_add(batch, (struct warptrig_hit *)hits,
                                            rich_crowd(model, CROWD_TYPICAL, hits, &truth)),
                         0);
    assert_int_equal(warptrig_find(batch), 0);

    for (int event = 0; event < EVENTS; event++) {
        const struct warptrig_hit *own = batch->hits + batch->first_hit[event];
        size_t count, hit_count = batch->first_hit[event + 1] - batch->first_hit[event];
        const struct warptrig_ring *rings = warptrig_batch_rings(batch, event, &count);
        assert_true(count > WARPTRIG_RINGS_MAX && batch->rings[event].has_more);
        assert_memory_equal(batch->rings[event].ring, rings, sizeof(batch->rings->ring));
        assert_int_equal(warptrig_bits(finder, hit_count, &batch->rings[event]), WARPTRIG_UNJUDGED);
        assert_int_equal(warptrig_batch_bits(batch, event) & (WARPTRIG_UNJUDGED | 0xf), 1 << 3);

        struct warptrig_ellipse ellipses[WARPTRIG_ALL_RINGS_MAX];
        int16_t owners[WARPTRIG_HITS_MAX];
        assert_int_equal(warptrig_shapes(finder, own, hit_count, rings, count, ellipses, owners), 0);
        for (size_t i = 0; i < count; i++) {
            assert_true(ellipses[i].own_hits >= 4);
            assert_near((ellipses[i].major_mm + ellipses[i].minor_mm) / 2, rings[i].radius_mm, 8);
        }
    }
    rich_close(model);
    warptrig_batch_free(batch);
    warptrig_finder_close(finder);
    warptrig_config_free(config);
}

static void calibrate_proposes_settings_that_find_them(void **state)
{
    run_ok("warptrig gen " DENSE " --events 200 -o few.pcap --truth few.csv");
    json_t *result = json_done("calibrate few.pcap --geometry pixels.csv --finder-output proposed.ini");
    assert_near(json_at(result, "finder.radius_max_mm"), 50, 1);
    assert_near(json_at(result, "finder.radius_min_mm"), 35, 3);
    assert_near(json_at(result, "finder.electron_hits"), 22, 3);
    assert_near(json_at(result, "finder.ring_blur"), 0.058, 0.016);
    assert_near(json_at(result, "finder.stray_hits"), 350, 80);
    json_t *summary =
        json_done("rings few.pcap --geometry pixels.csv --settings proposed.ini --truth few.csv");
    assert_true(json_at(summary, "quality.efficiency") > 0.965 && json_at(summary, "quality.fakes") < 0.03);
}

static json_t *scored(const char *events_name, const char *truth_name, const char *flags)
{
    const char *pixels = data_file("dense/pixels.csv");
    run_ok("warptrig rings %s --geometry %s %s -o found.csv", data_file(events_name), pixels, flags);
    return parse_json(run_ok("%s %s found.csv --dense --json | sed s/NaN/null/g",
                             data_file("bin/score-rings"), data_file(truth_name))
                          .out);
}

static void the_outside_samples_meet_their_targets(void **state)
{
    data_file("dense/simulated.csv"); /* skips before the source is needed */
    const char *example = text("--settings %s/examples/dense/dense.ini", getenv("WARPTRIG_SOURCE"));
    json_t *got = scored("dense/simulated.csv", "dense/simulated.truth.csv", example);
    assert_true(json_at(got, "efficiency") >= 0.98 && json_at(got, "fakes") <= 0.02);
    assert_true(
        json_at(scored("dense/cbm-events.csv", "dense/cbm-events.hough.csv", example), "efficiency") >= 0.93);

    run_ok("warptrig calibrate %s --geometry %s --finder-output outside.ini",
           data_file("dense/simulated.csv"), data_file("dense/pixels.csv"));
    got = scored("dense/simulated.csv", "dense/simulated.truth.csv", "--settings outside.ini");
    assert_true(json_at(got, "efficiency") >= 0.97 && json_at(got, "fakes") <= 0.03);
}

static void the_gpu_agrees(void **state)
{
    need_gpu();
    use_crowded_detector();
    assert_true(quality(BACKEND_CUDA, CROWD_TYPICAL, 3000, 3000).efficiency > 0.975);
    assert_true(quality(BACKEND_CUDA, (struct crowd_load){1, 5, false}, 3000, 3000).efficiency > 0.98);
    crowded_square(&geometry, 7);
    assert_true(quality(BACKEND_CUDA, (struct crowd_load){320, 2000, true}, 40, 15).efficiency > 0.98);

    check_commands("cuda");
    check_raw_hits("cuda");
    run_ok("warptrig rings spill.pcap " DENSE " --backend cuda | cmp - cpu.csv");
    const char *modes[] = {"resident", "launch", "stream"};
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        assert_demo_gives("cpu.csv",
                          text(DENSE " --events 1200 --backend cuda --speed 0.05 --mode %s", modes[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gpu_agrees),
        cmocka_unit_test(simulated_crowds_are_found),
        cmocka_unit_test(neither_the_build_nor_the_order_nor_repeats_matter),
        cmocka_unit_test(noise_makes_hardly_any_ring),
        cmocka_unit_test(a_line_is_no_ring),
        cmocka_unit_test(beyond_the_limits_an_event_is_unjudged),
        cmocka_unit_test(a_ring_tells_its_ellipse_and_its_hits),
        cmocka_unit_test(crowds_pass_from_gen_to_the_trigger),
        cmocka_unit_test(wide_boards_carry_every_hit),
        cmocka_unit_test(raw_hits_give_the_same_rings),
        cmocka_unit_test(the_library_gives_all_rings_and_their_shapes),
        cmocka_unit_test(calibrate_proposes_settings_that_find_them),
        cmocka_unit_test(the_outside_samples_meet_their_targets),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
