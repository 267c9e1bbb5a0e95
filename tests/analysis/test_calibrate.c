#include "formats/csv/geometry_csv.h"
#include "fpga-sim/boards/flaws.h"
#include "fpga-sim/settings/models.h"
#include "tests/support/mtp_spills.h"

#include <stdlib.h>

static const char flawed[] =
    "[finder]\nradius_max_mm = 186\n[boards]\nboard_offsets_ns = 0, 1.5, 3, 0.7\nchannel_offsets_ns = 1.5\n"
    "dead_channels = 1, 2, 3, 4, 5, 6, 7, 8, 1300\nhot_channels = 55, 1600\nspot_offsets_mm = 0, 0, 8, -11\n";

static struct geometry given, found;

static void assert_channels(const json_t *result, const char *key, const char *wanted)
{
    char *list = json_dumps(json_object_get(result, key), 0);
    assert_string_equal(list, wanted);
    free(list);
}

static void assert_offsets_are_recovered(void)
{
    static struct settings settings;
    settings_default(&settings);
    assert_int_equal(settings_read(&settings, "flawed.ini"), 0);
    double sum_ns = 0, squares = 0, least_ns = INFINITY, most_ns = -INFINITY;
    for (unsigned channel = 0; channel < found.channel_count; channel++) {
        const struct tube *tube = &found.tube[channel];
        if (tube->state != TUBE_LIVE)
            continue;
        double error_ns = tube->t0_ns - flaws_channel_offset_ns(models_of(&settings), channel) -
                          models_of(&settings)->boards.board_offsets_ns.item[channel / BOARD_CHANNELS];
        sum_ns += error_ns;
        squares += error_ns * error_ns;
        least_ns = fmin(least_ns, error_ns);
        most_ns = fmax(most_ns, error_ns);
        assert_near(tube->x_mm - given.tube[channel].x_mm, tube->disk ? 8 : 0, 0.5);
        assert_near(tube->y_mm - given.tube[channel].y_mm, tube->disk ? -11 : 0, 0.5);
    }
    double mean_ns = sum_ns / found.tube_count, rms_ns = sqrt(squares / found.tube_count - mean_ns * mean_ns);
    print_message("t0 errors: %.3f ns rms, %.3f ns from least to most\n", rms_ns, most_ns - least_ns);
    assert_true(rms_ns < 0.05);
    assert_true(most_ns - least_ns < 0.3);
}

static void injected_flaws_are_recovered_and_rings_return(void **state)
{
    write_text("flawed.ini", flawed);
    run_ok("warptrig gen -o flawed.pcap --settings flawed.ini");
    json_t *result = json_of("calibrate flawed.pcap -o found.csv");
    assert_channels(result, "hot_channels", "[55, 1600]");
    assert_channels(result, "dead_channels", "[1, 2, 3, 4, 5, 6, 7, 8, 1300]");
    assert_near(json_at(result, "electron_radius_mm"), 186, 0.7);
    assert_near(json_at(result, "board_t0_ns.2") - json_at(result, "board_t0_ns.0"), 3, 0.15);
    geometry_default(&given);
    assert_int_equal(geometry_load(&found, "found.csv"), 0);
    assert_int_equal(found.tube_count, given.tube_count - 11);
    assert_offsets_are_recovered();

    /* At a low rate, and without events of hot channels alone, so that the truth keeps its numbering. */
    const char *small = "--events 2000 --rate 20kHz --seed 10 --truth truth.csv -o small.pcap";
    run_ok("warptrig gen %s --set radius_max_mm=186", small);
    const char *rings =
        "small.pcap --backend cpu --truth truth.csv --set radius_max_mm=186 --set board_sound_share=0";
    double ideal = json_at(json_of("rings %s", rings), "quality.efficiency");
    assert_count(json_of("gen %s --settings flawed.ini --set hot_share=0", small), "events_merged", 0);
    double before = json_at(json_of("rings %s", rings), "quality.efficiency");
    double after = json_at(json_of("rings %s --geometry found.csv", rings), "quality.efficiency");
    print_message("efficiency: %.3f ideal, %.3f flawed, %.3f calibrated\n", ideal, before, after);
    /* These flaws cost 0.03 of the efficiency. A far greater fall would mean that two events had merged and
     * shifted the truth's numbering, which the check of events_merged rules out. */
    assert_true(before < ideal - 0.02);
    assert_near(after, ideal, 0.01);
}

static void a_sound_detector_is_left_as_it_is(void **state)
{
    const char *map = data_file("rich/channels.csv");
    json_t *result = json_of("calibrate %s --geometry %s", data_file("rich/simulated.m2egp"), map);
    assert_channels(result, "hot_channels", "[]");
    assert_channels(result, "dead_channels", "[]");
    assert_count(result, "channels_timed", 0);
    assert_near(json_at(result, "electron_radius_mm"), 190.6, 1);
    assert_near(hypot(json_at(result, "spot_offsets.1.x_mm"), json_at(result, "spot_offsets.1.y_mm")), 0, 1);
}

static void a_board_outside_the_merge_window_is_measured_and_refused(void **state)
{
    run_ok("warptrig gen -o far.pcap --events 10000 --set board_offsets_ns=0,0,125,2");
    struct process process = run("warptrig calibrate far.pcap -o far.csv --json");
    assert_int_equal(process.status, 1);
    assert_contains(process.err, "set the boards' own delays");
    json_t *result = parse_json(process.out);
    assert_near(json_at(result, "board_t0_ns.2") - json_at(result, "board_t0_ns.0"), 125, 0.3);
    assert_int_not_equal(run("ls far.csv*").status, 0);

    write_text("wide.csv", "channel,disk,x_mm,y_mm,t0_ns\n0,0,0,0,0\n1,0,18,0,0\n512,0,36,0,7\n");
    assert_contains(run("warptrig rings far.pcap --geometry wide.csv").err, "the boards lie 7.0 ns apart");
    assert_contains(run("warptrig trigger far.pcap --geometry wide.csv").err, "the boards lie 7.0 ns apart");

    run_ok("warptrig gen -o few.pcap --events 500");
    assert_contains(run("warptrig calibrate few.pcap -o few.csv").err, "too few to calibrate from");
    assert_contains(run_ok("warptrig calibrate few.pcap").out,
                    "not calibrated: too few events\nFinder    proposed");
}

static void align_recovers_offsets_and_delays(void **state)
{
    write_text("sides.ini", "[boards]\nmuv3_offset_ns = 20000.5\nlkr_offset_ns = -40\nlkr_delay_frames = "
                            "3\nclassic_delay_frames = 1\n");
    run_ok("warptrig sim boards --primitives sides.pcap --events 20000 --settings sides.ini");
    json_t *result = json_of("align sides.pcap --reference talk");
    assert_near(json_at(result, "inputs.muv3.late_ns"), 20000.5, 0.15);
    assert_near(json_at(result, "inputs.lkr.late_ns"), -40, 0.15);
    assert_near(json_at(result, "inputs.lkr.sigma_ns"), 1, 0.15);
    assert_near(json_at(result, "inputs.muv3.lag_frames"), -1, 0);
    assert_near(json_at(result, "inputs.lkr.lag_frames"), 2, 0);

    /* As our primitives, the classic ones are 40 ns after the calorimeter's and 2 packets ahead. */
    result = json_of("align sides.pcap --reference lkr --set mtp_source_id=0x60");
    assert_near(json_at(result, "use.mtp_offset_ns"), -40, 0.15);
    assert_count(result, "use.mtp_delay_frames", 2);
    result = json_of("align sides.pcap --set mtp_source_id=0x60");
    assert_count(result, "use.mtp_delay_frames", 0);
    assert_count(result, "use.rich_skip", 1);
}

static void align_finds_no_peak_between_strangers(void **state)
{
    static struct stamp stamps[20000];
    struct random random = {5};
    for (size_t i = 1; i < COUNT_OF(stamps); i++)
        stamps[i].time_fine = stamps[i - 1].time_fine - llround(1000 * log(random_unit(&random)));
    write_stream("ours.pcap", (struct stream){L0TP_RICH, stamps, COUNT_OF(stamps), .frames = 400});
    run_ok("warptrig sim boards --primitives others.pcap --events 20000");
    struct process process = run("warptrig align ours.pcap others.pcap");
    assert_int_equal(process.status, 1);
    assert_contains(process.err, "rich has no coincidence peak");
    assert_contains(run("warptrig align ours.pcap").err, "no primitives of a source other than ours");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(injected_flaws_are_recovered_and_rings_return),
        cmocka_unit_test(a_sound_detector_is_left_as_it_is),
        cmocka_unit_test(a_board_outside_the_merge_window_is_measured_and_refused),
        cmocka_unit_test(align_recovers_offsets_and_delays),
        cmocka_unit_test(align_finds_no_peak_between_strangers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
