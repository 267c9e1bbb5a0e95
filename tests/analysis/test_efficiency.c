#include "analysis/efficiency/figures.h"
#include "tests/support/support.h"

#include <string.h>

static json_t *measure(const char *flags)
{
    return parse_json(run_ok("warptrig efficiency --json %s", flags).out);
}

static double value_at(const json_t *result, const char *path)
{
    return json_at(result, text("%s.value", path));
}

static void assert_between(const json_t *result, const char *path, double low, double high)
{
    check_near(value_at(result, path), (low + high) / 2, (high - low) / 2 * (1 + 1e-12), path, __FILE__,
               __LINE__);
}

static bool has_no_value(const json_t *object, const char *key)
{
    return json_is_null(json_object_get(json_object_get(object, key), "value"));
}

/* For a limit that is nearer than so small a sample can tell. */
static void assert_not_clearly_above(const json_t *result, const char *path, double low, double limit)
{
    assert_between(result, path, low, limit + 2 * json_at(result, text("%s.error", path)));
}

static void the_default_menu_meets_its_targets(void **state)
{
    json_t *result = measure("--events 300000");
    assert_near(json_at(result, "rate_hz"), 10e6, 0.05e6);
    assert_between(result, "selections.l0.rate_hz", 0.1e6, 1e6);
    assert_between(result, "selections.l2.rate_hz", 10e3, 100e3);
    assert_between(result, "selections.mask1.channels.pinunu.surviving_isolated", 0.95, 1);
    assert_between(result, "selections.mask1.channels.pinunu.surviving_full_rate", 0.80, 1);
    assert_between(result, "selections.l2.channels.pinunu.full_rate", 0.75, 1);
    assert_false(json_is_true(json_object_get(json_object_get(result, "l0_budget"), "exceeded")));

    /* A pion that decays gives a muon, which the veto nearly always sees. */
    assert_between(result, "survival.pinunu", 0.915, 0.94);
    assert_near(value_at(result, "selections.mask1.channels.pinunu.isolated") /
                    value_at(result, "selections.mask1.channels.pinunu.surviving_isolated"),
                value_at(result, "survival.pinunu"), 0.005);
    assert_not_clearly_above(result, "signal_over_classic", 0.1, 0.25);
    assert_near(value_at(result, "pipi0.tracks.peak_gev2"), 0.018219, 0.001);
    assert_near(value_at(result, "pipi0.rings.peak_gev2"), 0.018219, 0.001);
    assert_true(value_at(result, "muon_suppression") + 2 * json_at(result, "muon_suppression.error") > 100);
    assert_between(result, "pions_taken_for_pions", 0.93, 1);

    /* About 5.7 MHz of muons and 1.7 MHz of showers, each vetoing for 12.5 ns. */
    assert_near(value_at(result, "selections.classic.random_veto"), 0.09, 0.025);
}

static void without_decays_in_flight_all_pions_survive(void **state)
{
    json_t *result = measure("--events 200000 --set decay_in_flight=no");
    assert_near(value_at(result, "survival.pipipi"), 1, 0);
    assert_between(result, "selections.mask1.channels.pinunu.isolated", 0.95, 1);
    assert_not_clearly_above(result, "pipi0.rings.width_gev2", 0.005, 0.010);
    assert_contains(json_string_value(json_array_get(json_object_get(result, "simplifications"), 0)),
                    "never decay in flight");
}

static void the_figures_follow_the_menu_and_the_masks(void **state)
{
    json_t *result =
        measure("--events 20000 --rate 2MHz --set 'bit5=two: hits 2..' --set 'bit6=none: rings 7' "
                "--set 'mask2=rich /10' --set 'mask4=rich muv3' --set 'accept0=any:'");
    assert_near(value_at(result, "signal_over_classic"), 1, 0.02);
    assert_near(value_at(result, "selections.mask3.rate_hz"), 0, 0);
    assert_near(value_at(result, "selections.mask2.rate_hz") / value_at(result, "rich_rate_hz"), 0.1, 0.003);
    assert_between(result, "selections.mask4.channels.munu.isolated", 0.97, 1);
    assert_between(result, "selections.mask4.channels.pi0enu.isolated", 0, 0.001);
    assert_near(value_at(result, "selections.l2.rate_hz"), value_at(result, "selections.l0.rate_hz"), 0);
    assert_true(has_no_value(result, "muon_suppression")); /* the line does not look at the ring */

    assert_near(value_at(result, "selections.bit4.rate_hz"), value_at(result, "rich_rate_hz"), 1);
    assert_near(value_at(result, "selections.bit6.rate_hz"), 0, 0);
    assert_between(result, "selections.bit5.channels.munu.isolated", 0.99, 1);
    assert_null(json_object_get(json_object_get(result, "selections"), "bit7"));
}

/* These events take four stretches, none of which may keep an event just for being its first. */
static void a_downscale_does_not_start_again_with_each_stretch(void **state)
{
    json_t *result = measure("--events 100000 --set 'mask2=rich /1000000000' --set 'accept2=rare: /1000000'");
    assert_near(value_at(result, "selections.mask2.rate_hz"), 0, 0);
    assert_near(value_at(result, "selections.accept2.rate_hz"), 0, 0);
}

static void the_threads_change_nothing(void **state)
{
    const char *flags = "--events 60000 --set loss_share=0.001 --json --report";
    assert_string_equal(run_ok("warptrig efficiency --threads 1 %s one.html", flags).out,
                        run_ok("warptrig efficiency --threads 5 %s five.html", flags).out);
    run_ok("cmp one.html five.html");
}

static void the_signal_follows_its_mask_its_line_or_its_name(void **state)
{
    const char *const cases[][2] = {
        {"", "pinunu mask1 accept0"},
        {"--signal-mask 3", "pipipi mask3 accept1"},
        {"--signal-line 1", "pipipi mask3 accept1"},
        {"--signal pipipi", "pipipi mask3 accept1"},
        {"--signal-mask 2", "pinunu mask2 accept0"},
        {"--signal-mask 4 --set 'bit7=e: electrons 1' --set 'mask4=rich:7 !muv3 lkr:8'",
         "pi0enu mask4 accept2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const json_t *signal = json_object_get(measure(text("--events 10000 %s", cases[i][0])), "signal");
        assert_string_equal(
            text("%s %s %s", text_at(signal, "channel"), text_at(signal, "mask"), text_at(signal, "line")),
            cases[i][1]);
    }
    assert_contains(run_ok("warptrig efficiency --events 10000 --signal-mask 3").out, "The signal, pipipi:");
}

static void a_dead_board_exceeds_the_budget(void **state)
{
    const char *flags = "--events 20000 --set down_frames=100000";
    struct process process = run_ok("warptrig efficiency --json %s", flags);
    assert_contains(process.err, "over its budget of 1 MHz");
    json_t *result = parse_json(process.out);
    assert_true(json_is_true(json_object_get(json_object_get(result, "l0_budget"), "exceeded")));
    assert_near(json_at(result, "l0_budget.live_share"), 1e6 / value_at(result, "selections.l0.rate_hz"),
                1e-6);
    assert_between(result, "unjudged", 0.99, 1);
    assert_true(has_no_value(json_object_get(json_object_get(result, "selections"), "mask1"), "random_veto"));

    const char *summary = run_ok("warptrig efficiency %s --report dead.html", flags).out;
    assert_contains(summary, "Warning: L0 fires at");
    assert_contains(summary, "of the events could not be judged");
    assert_contains(read_file("dead.html", NULL), "<p class=\"fail\">L0 fires at");
    assert_int_equal(run("grep -wi 'nan\\|inf' dead.html").status, 1);
}

/* This mask keeps a pion only when it punches through, or when a muon comes with it by chance. */
static void a_gain_by_chance_is_no_random_veto(void **state)
{
    json_t *result = measure("--events 100000 --signal pinunu --signal-mask 4 --set 'mask4=rich muv3'");
    assert_true(value_at(result, "selections.mask4.channels.pinunu.full_rate") >
                value_at(result, "selections.mask4.channels.pinunu.isolated"));
    assert_true(has_no_value(json_object_get(json_object_get(result, "selections"), "mask4"), "random_veto"));
}

static void a_file_of_pi_pi0_is_kept_as_the_model_s_own(void **state)
{
    write_text("decays.csv", "event,pdg_id,px_gev,py_gev,pz_gev,energy_gev\n"
                             "0,211,0,0,0.20514,0.24812\n0,111,0,0,-0.20514,0.24556\n");
    json_t *result = measure("--events 100000 --decays decays.csv");
    assert_string_equal(text_at(json_object_get(result, "signal"), "channel"), "file");
    assert_near(json_at(result, "file.decays"), 1, 0);
    const char *const paths[][2] = {{"acceptance", ""},
                                    {"survival", ""},
                                    {"selections.mask1.channels", ".isolated"},
                                    {"selections.bit5.channels", ".full_rate"}};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const char *own = text("%s.file%s", paths[i][0], paths[i][1]);
        const char *model = text("%s.pipi0%s", paths[i][0], paths[i][1]);
        assert_near(value_at(result, own), value_at(result, model),
                    5 * json_at(result, text("%s.error", own)));
    }
}

/* This pion hardly moves in the kaon's frame, so it stays in the beam pipe. */
static void a_file_is_named_as_text_and_told_to_be_out_of_acceptance(void **state)
{
    write_text("<b>.csv", "event,pdg_id,px_gev,py_gev,pz_gev,energy_gev\n"
                          "0,321,0,0,0,0.493677\n0,211,0,0,0.005,0.13966\n");
    const char *summary =
        run_ok("warptrig efficiency --events 10000 --decays '<b>.csv' --report file.html").out;
    assert_contains(summary, "Warning: None of the 500 isolated events of file is in acceptance");
    assert_contains(summary, "the one decay in <b>.csv");
    assert_null(strstr(summary, "points"));
    assert_contains(read_file("file.html", NULL), "the one decay in &#60;b&#62;");
    assert_int_equal(run("grep -wi 'nan\\|inf' file.html").status, 1);
}

static void a_menu_for_l0_alone_is_measured(void **state)
{
    const char *flags = "--events 10000 --set accept0= --set accept1= --set accept2=";
    json_t *result = measure(flags);
    assert_between(result, "selections.mask1.channels.pinunu.surviving_isolated", 0.85, 1);
    assert_true(has_no_value(result, "muon_suppression"));
    assert_null(strstr(run_ok("warptrig efficiency %s", flags).out, "ring's ranges"));
}

static void a_source_that_is_offset_or_delayed_counts_once_it_is_aligned(void **state)
{
    const char *path = "selections.mask1.channels.munu.isolated",
               *late = "--events 10000 --set muv3_delay_frames=2";
    assert_between(measure(late), path, 0.1, 1);
    json_t *aligned = measure(text("%s --set muv3_skip=2 --set muv3_offset_ns=20 --set lkr_offset_ns=20 "
                                   "--set mtp_offset_ns=20 --set classic_offset_ns=20",
                                   late));
    assert_between(aligned, path, 0, 0.05);
    assert_between(aligned, "selections.mask1.channels.pinunu.surviving_isolated", 0.85, 1);
    assert_between(aligned, "selections.classic.channels.pinunu.surviving_isolated", 0.9, 1);
}

static void the_page_holds_the_tables_and_four_plots(void **state)
{
    const char *table = run_ok("warptrig efficiency --events 10000 --seed 5 --report page.html").out;
    const char *page = read_file("page.html", NULL);
    const char *const in_both[] = {"Random veto", "Surviving, full rate", "multi_track: rings 2..",
                                   "no beam tracker"};
    for (size_t i = 0; i < COUNT_OF(in_both); i++) {
        assert_contains(table, in_both[i]);
        assert_contains(page, in_both[i]);
    }
    assert_contains(page, "<tr><th scope=\"row\">bit5<td>");
    assert_contains(page, ">True momentum, GeV/c</text>");
    assert_string_equal(run_ok("grep -c '<table>' page.html").out, "7\n");
    assert_string_equal(run_ok("grep -c '^<svg' page.html").out, "4\n");
    assert_int_equal(run("grep -wi 'nan\\|inf' page.html").status, 1);
    assert_string_equal(run_ok("warptrig efficiency --events 10000 --seed 5").out, table);
}

static void figures_have_their_definitions(void **state)
{
    assert_near(figure_share(900, 1000).error, 0.0095, 0.0001);
    assert_true(figure_share(10, 10).error > 0.04);
    assert_true(isnan(figure_share(0, 0).value));

    static struct mass2_spectrum spectrum;
    assert_true(isnan(figure_peak_gev2(&spectrum).value));
    for (int bin = 0; bin < MASS2_BINS; bin++)
        spectrum.count += spectrum.bin[bin] =
            lround(1e4 * exp(-pow((MASS2_LOW_GEV2 + (bin + 0.5) * MASS2_BIN_GEV2 - 0.02) / 0.01, 2) / 2));
    assert_near(figure_peak_gev2(&spectrum).value, 0.02, 1e-6);
    assert_near(figure_peak_gev2(&spectrum).error, 1.253 * 0.01 / sqrt(spectrum.count), 1e-7);
    assert_near(figure_width_gev2(&spectrum).value, 0.01, 1e-5);
}

static void mistakes_are_named_and_leave_no_page(void **state)
{
    const char *const cases[][2] = {
        {"--set 'mask5=rich chod'", "use chod, which is not simulated"},
        {"--set 'control_mask=muv3 /500'", "'reference' and 'control' may name"},
        {"--signal-mask 7", "mask7 is not in use"},
        {"--set accept0=", "accept0 is not in use"},
        {"--signal-mask 16", "--signal-mask: 16 is outside"},
        {"--signal-line 5", "accept5 is not in use"},
        {"--signal mix", "name one channel"},
        {"--signal file", "needs --decays"},
        {"--decays absent.hepmc3", "absent.hepmc3"},
        {"--finder best", "best"},
        {"--geometry absent.csv", "absent.csv"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct process process = run("warptrig efficiency --events 10000 --report none.html %s", cases[i][0]);
        assert_in_range(process.status, 1, 2);
        assert_contains(process.err, cases[i][1]);
        assert_string_equal(process.out, "");
    }
    assert_int_not_equal(run("ls none.html*").status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_menu_meets_its_targets),
        cmocka_unit_test(the_figures_follow_the_menu_and_the_masks),
        cmocka_unit_test(without_decays_in_flight_all_pions_survive),
        cmocka_unit_test(a_downscale_does_not_start_again_with_each_stretch),
        cmocka_unit_test(the_threads_change_nothing),
        cmocka_unit_test(the_signal_follows_its_mask_its_line_or_its_name),
        cmocka_unit_test(a_dead_board_exceeds_the_budget),
        cmocka_unit_test(a_gain_by_chance_is_no_random_veto),
        cmocka_unit_test(a_file_of_pi_pi0_is_kept_as_the_model_s_own),
        cmocka_unit_test(a_file_is_named_as_text_and_told_to_be_out_of_acceptance),
        cmocka_unit_test(a_menu_for_l0_alone_is_measured),
        cmocka_unit_test(a_source_that_is_offset_or_delayed_counts_once_it_is_aligned),
        cmocka_unit_test(the_page_holds_the_tables_and_four_plots),
        cmocka_unit_test(figures_have_their_definitions),
        cmocka_unit_test(mistakes_are_named_and_leave_no_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
