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
    check_near(value_at(result, path), (low + high) / 2, (high - low) / 2, path, __FILE__, __LINE__);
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
    assert_between(result, "selections.mask1.channels.pinunu.isolated", 0.95, 1);
    assert_between(result, "selections.mask1.channels.pinunu.full_rate", 0.80, 1);
    assert_between(result, "selections.l2.channels.pinunu.full_rate", 0.75, 1);
    assert_not_clearly_above(result, "signal_over_classic", 0.1, 0.25);
    assert_near(value_at(result, "pipi0.tracks.peak_gev2"), 0.018219, 0.001);
    assert_near(value_at(result, "pipi0.rings.peak_gev2"), 0.018219, 0.001);
    assert_not_clearly_above(result, "pipi0.rings.width_gev2", 0.005, 0.010);
    assert_between(result, "muon_suppression", 100, 1000);
    assert_between(result, "pions_taken_for_pions", 0.93, 1);

    /* About 5.7 MHz of muons and 1.7 MHz of showers, each vetoing for 12.5 ns. */
    assert_near(value_at(result, "selections.classic.random_veto"), 0.09, 0.025);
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
    assert_near(value_at(result, "muon_suppression"), 1, 0);
}

/* These events take two spills of 5 ms. */
static void a_downscale_counts_on_from_spill_to_spill(void **state)
{
    json_t *result = measure("--events 100000 --set 'mask2=rich /1000000'");
    assert_near(value_at(result, "selections.mask2.rate_hz"), 100, 1);
}

static void a_menu_for_l0_alone_is_measured(void **state)
{
    const char *flags = "--events 10000 --set accept0= --set accept1= --set accept2=";
    json_t *result = measure(flags);
    assert_between(result, "selections.mask1.channels.pinunu.isolated", 0.85, 1);
    assert_true(json_is_null(json_object_get(json_object_get(result, "muon_suppression"), "value")));
    assert_null(strstr(run_ok("warptrig efficiency %s", flags).out, "suppress"));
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
    assert_between(aligned, "selections.mask1.channels.pinunu.isolated", 0.85, 1);
    assert_between(aligned, "selections.classic.channels.pinunu.isolated", 0.9, 1);
}

static void the_page_holds_the_table_and_four_plots(void **state)
{
    const char *table = run_ok("warptrig efficiency --events 10000 --seed 5 --report page.html").out;
    assert_contains(table, "the random veto takes");
    assert_contains(read_file("page.html", NULL), table);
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
        {"--signal-mask 7", "mask7 is not in use"},
        {"--set accept0=", "accept0 is not in use"},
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
        cmocka_unit_test(a_downscale_counts_on_from_spill_to_spill),
        cmocka_unit_test(a_menu_for_l0_alone_is_measured),
        cmocka_unit_test(a_source_that_is_offset_or_delayed_counts_once_it_is_aligned),
        cmocka_unit_test(the_page_holds_the_table_and_four_plots),
        cmocka_unit_test(figures_have_their_definitions),
        cmocka_unit_test(mistakes_are_named_and_leave_no_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
