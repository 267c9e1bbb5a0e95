/* Stored data is read with its own settings and geometry, and what release 0.1.0 stored still is. */
#include "formats/accepted/reader.h"
#include "formats/accepted/store.h"
#include "fpga-sim/settings/models.h"
#include "tests/trigger/l1/bursts.h"

#include <string.h>

#define FIXTURES "\"$WARPTRIG_SOURCE\"/tests/fixtures/0.1.0"

/* Writes a square of 1600 tubes on four boards, which lacks many of the built-in geometry's channels. */
#define MAKE_MAP                                                                 \
    "awk 'BEGIN { print \"channel,disk,x_mm,y_mm\"; for (c = 0; c < 1600; c++) " \
    "print c + int(c / 400) * 112 \",0,\" c %% 40 * 18 - 520 \",\" int(c / 40) * 18 - 370 }' > map.csv"

#define OWN "--geometry map.csv --set radius_min_mm=120 --set 'accept7=one: tracks 1'"

static int simulate(void **state)
{
    run_ok(SIMULATE "burst.mep && " MAKE_MAP " && " SIMULATE "mapped.mep --geometry map.csv");
    return 0;
}

static bool same_at(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

static void every_reader_takes_the_stored_settings_and_geometry(void **state)
{
    json_t *first = judge("mapped.mep -o first.mep --set accept6=all: " OWN);
    run_ok("warptrig rings mapped.mep -o want.csv " OWN
           " && warptrig gen --from mapped.mep -o want.pcap " OWN);
    run_ok("mv map.csv hidden.csv");
    struct process rings =
        run("warptrig rings first.mep -o got.csv && warptrig gen --from first.mep -o got.pcap");
    struct process again = run("warptrig trigger " LEVEL1 " first.mep -o second.mep && rm first.mep && "
                               "warptrig trigger " LEVEL1 " second.mep");
    run_ok("mv hidden.csv map.csv && cut -d, -f2-9 got.csv >rings.csv && cut -d, -f2- want.csv | cmp - "
           "rings.csv "
           "&& cmp want.pcap got.pcap");
    assert_contains(rings.err, "warptrig: with the settings and the geometry stored in first.mep\n");
    assert_true(same_at(first, parse_json(again.out), "lines") && json_at(first, "lines.one") > 10);
    run_ok("warptrig rings --format mep - < second.mep | cmp - got.csv");
    assert_contains(run("cat second.mep | warptrig rings --format mep -").err, "cannot be taken from a pipe");

    const json_t *stored = json_object_get(inspect("second.mep"), "stored");
    write_text("out.csv", json_string_value(json_array_get(json_object_get(stored, "geometries"), 0)));
    run_ok("warptrig rings mapped.mep --geometry out.csv --set radius_min_mm=120 | cmp - want.csv");
}

static void what_is_given_goes_on_top(void **state)
{
    json_t *first = judge("mapped.mep -o under.mep " OWN);
    write_text("top.ini", "[menu]\naccept6 = also: tracks 1\n");
    json_t *again = judge("under.mep --settings top.ini --set accept0=");
    assert_near(json_at(again, "lines.one"), json_at(first, "lines.one"), 0);
    assert_near(json_at(again, "lines.also"), json_at(first, "lines.one"), 0);
    assert_null(json_object_get(json_object_get(again, "lines"), "pinunu"));
    run_ok("warptrig rings under.mep -o own.csv && warptrig rings under.mep --set geometry= -o built-in.csv; "
           "test -s built-in.csv && ! cmp -s own.csv built-in.csv");
}

static void the_host_and_the_plugin_are_not_taken_over(void **state)
{
    run_ok("warptrig gen --events 200 -o r.pcap --set udp_port=5000 --set ip=192.0.2.9");
    write_text("r.pcap.ini",
               text("[finder]\nbackend = cuda\nfinder = custom\n[network]\nudp_port = 5000 ; of the boards\n"
                    "ip = \"192.0.2.9\"\neal = %0300d\n[trigger]\ngpus = 7\nchoke_file = choke\n"
                    "[monitor]\nmonitor = yes\n[host]\ncores = 999\n",
                    0));
    struct process process = run_ok("warptrig trigger r.pcap --json --set lag_frames=20 && test ! -e choke");
    assert_true(json_at(parse_json(process.out), "books.events_judged") > 150);
    assert_contains(process.err, "not with its custom finder");

    run_ok("warptrig gen --from r.pcap -o anew.pcap"); /* to the address that this command has */
    assert_contains(run_ok("warptrig inspect anew.pcap").out, "192.0.2.1");
    assert_int_equal(run("warptrig rings r.pcap -o r.pcap.ini").status, 2);
}

static void joined_files_are_judged_each_by_its_own_menu_or_refused(void **state)
{
    json_t *a = judge("burst.mep -o a.mep --set 'accept7=one: tracks 1'"),
           *b = judge("burst.mep -o b.mep --set 'accept7=more: tracks 2..'");
    judge("mapped.mep -o c.mep --geometry map.csv");
    judge("burst.mep -o d.mep --set radius_min_mm=120");
    run_ok("cat a.mep b.mep > ab.mep && cat a.mep c.mep > ac.mep && cat a.mep d.mep > ad.mep");
    judge("ab.mep -o again.mep");
    json_t *both = judge("again.mep");
    assert_near(json_at(both, "lines.one"), json_at(a, "lines.one"), 0);
    assert_near(json_at(both, "lines.more"), json_at(b, "lines.more"), 0);
    assert_near(json_at(both, "spills"), 2, 0);

    assert_contains(run("warptrig rings ac.mep").err, "stored with another 'geometry'");
    assert_contains(run("warptrig trigger --level l1 ad.mep").err, "stored with another 'radius_min_mm'");
    judge("ad.mep --set radius_min_mm=100");
    inspect("ac.mep");
}

static void texts_longer_than_a_mep_are_stored_whole(void **state)
{
    static struct settings settings;
    struct store *store;
    struct mep_reader *reader;
    const char *geometry = text("%0200000d", 7);
    settings_default(&settings);
    assert_int_equal(store_open(&store, "long.mep", false), 0);
    store_geometry(store, geometry);
    store_settings(store, &settings);
    assert_int_equal(store_close(store, (struct stored_losses){0}), 0);
    assert_int_equal(mep_reader_open(&reader, "long.mep", NULL), 0);
    assert_int_equal(mep_reader_next(reader), MEP_ITEM_SETTINGS);
    assert_string_equal(reader->geometry.text, geometry);
    mep_reader_close(reader);
}

static void a_geometry_that_does_not_fit_is_a_loss(void **state)
{
    json_t *summary = judge_lossy("burst.mep --geometry map.csv -o misfit.mep");
    assert_true(json_at(summary, "books.hits_unmapped") > 100);
    assert_near(json_at(summary, "books.bursts_misfit"), 1, 0);
    assert_near(json_at(inspect_lossy("misfit.mep"), "stored.bursts_misfit"), 1, 0);
    assert_contains(run("warptrig trigger --level l1 burst.mep --geometry map.csv").err, "check --geometry");

    /* The same channels, wired to other tubes. */
    run_ok("awk -F, -v OFS=, 'NR > 1 { $3 = (($3 + 520) * 7 %% 720) - 520 } 1' map.csv > rewired.csv");
    summary = judge_lossy("mapped.mep --geometry rewired.csv");
    assert_near(json_at(summary, "books.hits_unmapped"), 0, 0);
    assert_near(json_at(summary, "books.bursts_misfit"), 1, 0);

    run_ok("grep -v '^13[01][01],' map.csv > holed.csv");
    summary = judge("mapped.mep --geometry holed.csv");
    assert_true(json_at(summary, "books.hits_unmapped") > 0);
}

static void na62s_map_and_the_built_in_one_are_told_apart(void **state)
{
    const char *map = data_file("rich/channels.csv");
    run_ok(SIMULATE "na62.mep --geometry %s", map);
    judge("na62.mep --geometry %s", map);
    assert_near(json_at(judge_lossy("na62.mep"), "books.bursts_misfit"), 1, 0);
    assert_near(json_at(judge_lossy("burst.mep --geometry %s", map), "books.bursts_misfit"), 1, 0);
}

/* A bare capture carries no menu, so it is given the line that was the default then. */
static void old_captures_and_recordings_give_the_same_primitives(void **state)
{
    run_ok("cp " FIXTURES "/* . && warptrig trigger boards.pcap -o got.csv --set \"$(sed -n "
           "s,^bit5.=.,bit5=,p recording.pcap.ini)\" && "
           "cut -d, -f-4 got.csv | cmp - boards.primitives.csv");
    json_t *summary =
        parse_json(run_ok("warptrig trigger recording.pcap --backend cpu --json -o got.csv").out);
    run_ok("cut -d, -f-4 got.csv | cmp - recording.primitives.csv");
    assert_near(json_at(summary, "answers_reproduced"), 1, 0);
    assert_near(json_at(parse_json(run_ok("warptrig rings recording.pcap --json").out), "events"), 48, 0);
}

static void old_accepted_events_find_their_geometry_or_ask_for_it(void **state)
{
    run_ok("mkdir -p old/elsewhere && cp " FIXTURES "/accepted.mep old");
    assert_near(
        json_at(parse_json(run_ok("cd old && warptrig inspect accepted.mep --json").out), "stored.events"), 5,
        0);
    struct process refused = run("cd old && warptrig trigger --level l1 accepted.mep");
    assert_int_equal(refused.status, 1);
    assert_contains(refused.err, "only as map.csv, which is not there: give that file with --geometry");

    static const char *const ways[] = {
        "warptrig trigger old/accepted.mep",
        "cd old && warptrig trigger accepted.mep --geometry ../map.csv",
        "cp map.csv old && cd old/elsewhere && warptrig trigger ../accepted.mep",
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        json_t *summary = parse_json(run_ok("%s " LEVEL1, ways[i]).out);
        assert_near(json_at(summary, "books.events.accepted"), 3, 0);
        assert_near(json_at(summary, "lines.pinunu"), 2, 0);
        assert_near(json_at(summary, "lines.one"), 3, 0);
    }
}

static void a_loss_at_l0_has_its_exit_status_and_keeps_the_output(void **state)
{
    run_ok("warptrig gen --events 2000 -o boards4.pcap");
    with_loss(run("warptrig trigger boards4.pcap --filter 'udp[4:2] %% 16 != 0' -o lossy.csv"));
    run_ok("test -s lossy.csv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_reader_takes_the_stored_settings_and_geometry),
        cmocka_unit_test(what_is_given_goes_on_top),
        cmocka_unit_test(the_host_and_the_plugin_are_not_taken_over),
        cmocka_unit_test(joined_files_are_judged_each_by_its_own_menu_or_refused),
        cmocka_unit_test(texts_longer_than_a_mep_are_stored_whole),
        cmocka_unit_test(a_geometry_that_does_not_fit_is_a_loss),
        cmocka_unit_test(na62s_map_and_the_built_in_one_are_told_apart),
        cmocka_unit_test(old_captures_and_recordings_give_the_same_primitives),
        cmocka_unit_test(old_accepted_events_find_their_geometry_or_ask_for_it),
        cmocka_unit_test(a_loss_at_l0_has_its_exit_status_and_keeps_the_output),
    };
    return cmocka_run_group_tests(tests, simulate, NULL);
}
