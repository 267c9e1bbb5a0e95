/* The straws' timing and channel map, from the model through L1 to a stored file. */
#include "common/base/error.h"
#include "formats/csv/straw_map_csv.h"
#include "tests/trigger/l1/bursts.h"

#define HEADER "channel,chamber,view,plane,straw\n"
#define PLAIN "--set straw_timestamp_offset=0 --set straw_first_slot=4 --set straw_t0_ns=0"
#define ONE "--set 'accept7=one: tracks 1'"

/* Every straw, on scattered channels. */
#define MAKE_MAP                                                                                           \
    "awk 'BEGIN { print \"channel,chamber,view,plane,straw\"; for (s = 0; s < 7808; s++) print s * 37 %% " \
    "8192 "                                                                                                \
    "\",\" int(s / 1952) \",\" int(s / 488) %% 4 \",\" int(s / 122) %% 4 \",\" s %% 122 }' > straws.csv"

static int simulate(void **state)
{
    run_ok(SIMULATE "burst.mep && " MAKE_MAP " && " SIMULATE "mapped.mep --set straw_map=straws.csv");
    return 0;
}

static void meps_without_offset_and_t0_need_no_setting(void **state)
{
    run_ok(SIMULATE "plain.mep " PLAIN " && " SIMULATE "plain.pcap " PLAIN);
    json_t *summary = judge("plain.mep --tracks want.csv " PLAIN " " ONE);
    judge("plain.mep --tracks a.csv " ONE);
    judge("plain.pcap --tracks b.csv " ONE);
    run_ok("cmp want.csv a.csv && cmp want.csv b.csv");
    double with_tracks = json_at(summary, "lines.one");
    assert_true(with_tracks > 50);
    assert_near(json_at(judge("burst.mep " ONE), "lines.one"), with_tracks, 0.1 * with_tracks);
    assert_near(json_at(inspect("plain.pcap"), "mep_events.mistimed"), 0, 0);
    assert_near(json_at(inspect("burst.mep"), "mep_events.mistimed"), 0, 0);
}

static void events_stored_with_a_wrong_offset_can_be_judged_later(void **state)
{
    struct process wrong =
        with_loss(run("warptrig trigger " LEVEL1 " burst.mep -o wrong.mep --set straw_timestamp_offset=0"));
    json_t *summary = parse_json(wrong.out);
    assert_true(json_at(summary, "books.events.mistimed") >= json_at(summary, "books.events.in") - 2);
    assert_contains(run("warptrig trigger --level l1 wrong.mep").err, "see straw_timestamp_offset");
    judge("wrong.mep --set straw_timestamp_offset=0x1f01 --tracks got.csv");
    judge("burst.mep --tracks want.csv");
    run_ok("cmp got.csv want.csv");
}

static void a_window_that_misses_the_trigger_is_refused(void **state)
{
    struct process refused = run(SIMULATE "no.mep --set straw_first_slot=4");
    assert_int_equal(refused.status, 1);
    assert_contains(refused.err, "straw_t0_ns is from -99 to 99, and it is -6405");
}

static void the_map_serves_the_model_and_l1_and_is_stored(void **state)
{
    judge("burst.mep --tracks want.csv " ONE);
    run_ok("cp straws.csv gone.csv");
    json_t *first = judge("mapped.mep --set straw_map=gone.csv --tracks got.csv -o first.mep " ONE);
    run_ok("cmp want.csv got.csv && rm gone.csv");
    double with_tracks = json_at(first, "lines.one");
    assert_near(json_at(first, "books.straw_hits_unmapped"), 0, 0);
    assert_true(json_at(judge("mapped.mep " ONE), "lines.one") < with_tracks / 10);
    assert_true(json_at(judge("burst.mep --set straw_map=straws.csv"), "books.straw_hits_unmapped") > 50);

    judge("first.mep -o second.mep");
    judge("burst.mep -o built-in.mep");
    run_ok("cat first.mep second.mep > same.mep && cat first.mep built-in.mep > mixed.mep");
    assert_near(json_at(judge("same.mep"), "lines.one"), 2 * with_tracks, 0);
    assert_true(json_at(judge("first.mep --set straw_map="), "lines.one") < with_tracks / 10);
    assert_contains(run("warptrig trigger --level l1 mixed.mep").err, "stored with another 'straw_map'");

    run_ok("head -n -1 straws.csv > fewer.csv");
    judge("mapped.mep --set straw_map=fewer.csv -o fewer.mep");
    assert_contains(run("cat first.mep fewer.mep > two.mep && warptrig trigger --level l1 two.mep").err,
                    "stored with another 'straw_map'");
    assert_int_equal(
        run("warptrig trigger --level l1 mapped.mep --set straw_map=fewer.csv --tracks fewer.csv").status, 2);
}

static void planes_and_straws_count_as_na62s(void **state)
{
    static const float first_mm[CHAMBER_VIEWS][VIEW_PLANES] = {{-1058.2F, -1067.0F, -1071.4F, -1062.6F},
                                                               {-1062.6F, -1071.4F, -1067.0F, -1058.2F},
                                                               {-1058.2F, -1067.0F, -1071.4F, -1062.6F},
                                                               {-1080.2F, -1089.0F, -1084.6F, -1075.8F}};
    static struct straw_map map;
    for (int view = 0; view < CHAMBER_VIEWS; view++)
        for (int plane = 0; plane < VIEW_PLANES; plane++) {
            assert_int_equal(
                straw_map_parse(&map, "m", text(HEADER "7,2,%c,%d,10\n8,,,,\n", "uVxy"[view], plane)), 0);
            assert_int_equal(map.straw[7] / VIEW_CHANNELS, 2 * CHAMBER_VIEWS + view);
            assert_near(straw_wire_mm(&straw_views[view], map.straw[7] % VIEW_CHANNELS),
                        first_mm[view][plane] + 176, 0.01);
            assert_true(map.straw[8] == STRAW_UNCONNECTED && map.straw[9] == STRAW_UNCONNECTED);
        }
}

static void a_bad_map_is_refused_with_place_and_cause(void **state)
{
    static const char *const cases[][2] = {
        {"1,0,0,0,0\n1,,,,\n", "m:3: channel 1 is listed twice"},
        {"1,0,0,0,0\n2,0,u,0,0\n", "m:3: the straw of channel 2 is on another"},
        {"1,0,w,0,0\n", "m:2: view 'w'"},
        {"1,0,0,0,122\n", "m:2: "},
        {"1,0,0,,5\n", "m:2: "},
        {"8192,0,0,0,0\n", "m:2: "},
        {"1,,,,\n", "connects no channel"},
    };
    static struct straw_map map;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(straw_map_parse(&map, "m", text(HEADER "%s", cases[i][0])), -EINVAL);
        assert_contains(error_message(), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(meps_without_offset_and_t0_need_no_setting),
        cmocka_unit_test(events_stored_with_a_wrong_offset_can_be_judged_later),
        cmocka_unit_test(a_window_that_misses_the_trigger_is_refused),
        cmocka_unit_test(the_map_serves_the_model_and_l1_and_is_stored),
        cmocka_unit_test(planes_and_straws_count_as_na62s),
        cmocka_unit_test(a_bad_map_is_refused_with_place_and_cause),
    };
    return cmocka_run_group_tests(tests, simulate, NULL);
}
