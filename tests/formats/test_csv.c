/* Geometry and hit tables, as people save them and as they go wrong. */
#include "common/base/clock.h"
#include "common/base/random.h"
#include "formats/csv/digits.h"
#include "formats/csv/geometry_csv.h"
#include "tests/support/events.h"

#include <string.h>

#define MAP_HEADER "channel,disk,x_mm,y_mm\n"

static int load(const char *content)
{
    write_text("map.csv", content);
    return geometry_load(&geometry, "map.csv");
}

static int read_hits(const char *content)
{
    write_text("hits.csv", content);
    return read_events("hits.csv");
}

static void every_way_of_saving_gives_the_same_map(void **state)
{
    static const char *const forms[] = {
        "channel,disk,x_mm,y_mm\r\n0,0,-1.5,2\r\n1,0,16.5,2\r\n600,1,7.25,20\r\n",
        "channel,disk,x_mm,y_mm\r0,0,-1.5,2\r1,0,16.5,2\r600,1,7.25,20",
        "\xef\xbb\xbf\"channel\";disk;x_mm;y_mm\n0;0;-1,5;2\n1;0;16,500;2\n600;1;7,25;20\n",
        "Y (mm)\tX [mm]\tDisk\t CHANNEL \n2\t-1.5\t0\t0\n20\t7.25\t1\t600\n2\t16.5\t0\t1\n",
        "Map of the 3\" tubes, by channel\n\nsep=,\n" MAP_HEADER
        ",,,\n0,0,-1.5,2,,\n\n# two\n#Run 2\n1,0,16.5,2\n600,1,7.25,20\n\n",
        ",note,channel,disk,x_mm,y_mm\n0,\"a, \"\"b\"\"\nc\",0,0,-1.5,2\n1,,1.0,0,1.65E+01,2\n2,3\" "
        "tube,6e2,1,7.25,+20\n",
        MAP_HEADER "\"0\", \"0\", \"\u22121,5\", 2\n1, 0, \"16,5\", 2\n" MAP_HEADER "600, 1, \"7,25\", 20\n",
        "# channel, disk, x_mm, "
        "y_mm\nchannel,disk,x_mm,y_mm,note\n0,0,-1.5,2\n1,0,16.5,2\n600,1,7.25,20,new\n",
        "# channel|disk|x_mm|y_mm|t0_ns|masked\n0|0|-1.5|2||FALSE\n1|0|16.5|2|0|no\n600|1|7.25|20\n",
    };
    static struct geometry clean;
    assert_int_equal(load(MAP_HEADER "0,0,-1.5,2\n1,0,16.5,2\n600,1,7.25,20\n"), 0);
    assert_near(geometry.tube[600].x_mm, 7.25, 0);
    assert_near(geometry.pitch_mm, 18, 0);
    assert_int_equal(geometry.board_mask, 3);
    geometry_copy(&clean, &geometry);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (load(forms[i]))
            fail_msg("form %zu: %s", i, error_message());
        for (size_t channel = 0; channel < BOARDS_CHANNELS_MAX; channel++) {
            const struct tube *got = &geometry.tube[channel], *want = &clean.tube[channel];
            assert_true(got->state == want->state && got->disk == want->disk && got->x_mm == want->x_mm &&
                        got->y_mm == want->y_mm);
        }
    }
}

static void a_map_may_be_utf16_and_compressed(void **state)
{
    write_text("map.csv", MAP_HEADER "0,0,-1.5,2\r\n1,0,16.5,2\r\n600,1,7.25,20\r\n");
    run_ok("iconv -t UTF-16 map.csv | gzip >map.csv.gz; head -c -1 map.csv.gz >cut.csv.gz");
    assert_int_equal(geometry_load(&geometry, "map.csv.gz"), 0);
    assert_near(geometry.tube[600].x_mm, 7.25, 0);
    assert_refused(geometry_load(&geometry, "cut.csv.gz"), "cut.csv.gz: the compressed data is cut short");
}

static void delays_and_masks_are_read(void **state)
{
    assert_int_equal(
        load("channel,disk,x_mm,y_mm,t0_ns,masked\n0,0,0,0,-1.25,0\n1,0,9,0,,1\n2,0,18,0\n3,0,27,0\n"), 0);
    assert_near(geometry.tube[0].t0_ns, -1.25, 0);
    assert_int_equal(geometry.tube[1].state, TUBE_MASKED);
    assert_int_equal(geometry.tube_count, 3);
    assert_int_equal(geometry_load(&geometry, ""), 0);
    assert_int_equal(geometry.tube_count, 1952);
}

static void a_bad_map_is_refused_with_place_and_cause(void **state)
{
    static const char *const cases[][2] = {
        {"", "map.csv: no header row such as channel,disk,x_mm,y_mm"},
        {"0,0,1,2\n", "no header row"},
        {"title\nchannel,disk,x_cm,y_mm\n", "map.csv:2: the header has no column x_mm"},
        {"channel,disk,x_mm,y_mm,X mm\n", "two columns are named x_mm"},
        {"channel,disk,x_mm,y_mm,t0_ps\n", "column 't0_ps' must be named t0_ns"},
        {MAP_HEADER, "there are 0"},
        {MAP_HEADER "0,0,1,2\r\n\r\n0,0,3,4\r\n", "map.csv:4: channel 0 is listed twice"},
        {MAP_HEADER "0,0,nan,2\n", "map.csv:2: x_mm 'nan' is not a number"},
        {MAP_HEADER "0,0,1e999,2\n", "is not between"},
        {MAP_HEADER "#N/A,0,1,2\n", "channel '#N/A' is not a number"},
        {MAP_HEADER "#DIV/0!,0,1,2\n", "channel '#DIV/0!' is not a number"},
        {MAP_HEADER "Total,0,1,2\n", "channel 'Total' is not a number"},
        {MAP_HEADER "0,0,1\n", "y_mm is empty"},
        {MAP_HEADER "0,0,1,5,2,5\n", "6 fields, but the header has 4"},
        {MAP_HEADER "0,0,\"1,234\",2\n", "'1,234' is ambiguous"},
        {MAP_HEADER "1.024,0,1,2\n", "'1.024' is ambiguous"},
        {MAP_HEADER "1.5,0,1,2\n", "not a whole number"},
        {MAP_HEADER "-1,0,1,2\n", "not a whole number"},
        {MAP_HEADER "1048576,0,1,2\n", "from 0 to 1048575"},
        {MAP_HEADER "0,0,\"1,2\n1,0,1,2\n", "map.csv:2: a quote is never closed"},
        {MAP_HEADER "0,0,1,2\n1,0,1,2\n2,0,1,2\n", "on top of another"},
        {MAP_HEADER "0,0,1,2\n1,1,3,2\n2,2,5,2\n", "alone on their disk"},
        {"channel;disk;x_mm;y_mm\n0;0;1,5;1.250\n", "another decimal mark"},
        {"channel,disk,x_mm,y_mm,masked\n0,0,1,2,maybe\n", "masked 'maybe' is not 0, 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(load(cases[i][0]), cases[i][1]);
    assert_refused(load(text("%70000s", "x")), "the row is longer than");
    write_file("map.csv", "PK\3\4\24\0", 6);
    assert_refused(geometry_load(&geometry, "map.csv"), "map.csv:1: not plain text");
    assert_refused(geometry_load(&geometry, "absent.csv"), "absent.csv: No such file");
    assert_refused(geometry_load(&geometry, "."), "Is a directory");
}

static void hits_keep_their_event_numbers_and_times(void **state)
{
    assert_int_equal(read_hits("event,channel,time_ns\n5,10,1002\n5,11,1000\n7,,\n9000000000,12,-3\n"), 0);
    assert_int_equal(events.count, 3);
    assert_memory_equal(event_numbers, ((uint64_t[]){5, 7, 9000000000}), 3 * sizeof(uint64_t));
    assert_memory_equal(events.first_hit, ((uint32_t[]){0, 2, 2, 3}), 4 * sizeof(uint32_t));
    assert_near(events.time_fine[0] * FINE_NS, 1000, FINE_NS / 2);
    assert_near(events.hits[0].time_fine * FINE_NS, 2, FINE_NS);
    assert_int_equal(events.hits[1].time_fine, 0);
    assert_near(events.time_fine[2] * FINE_NS, -3, FINE_NS / 2);
}

static void an_event_is_whole_or_flagged(void **state)
{
    static char rows[16 * (EVENT_HITS_MAX + 2)];
    char *end = stpcpy(rows, "event,channel\n");
    for (int event = 0; event < 2; event++)
        for (int hit = 0; hit < EVENT_HITS_MAX + event; hit++)
            end += sprintf(end, "%d,%d\n", event, hit % 256);
    assert_int_equal(read_hits(rows), 0);
    assert_int_equal(batch_hit_count(&events, 0), EVENT_HITS_MAX);
    assert_int_equal(events.flaw[0], EVENT_WHOLE);
    assert_int_equal(events.flaw[1], EVENT_TOO_LARGE);

    const char *slow = "event,channel,time_ns\n";
    for (int hit = 0; hit < 16; hit++) /* each event has two groups of four hits */
        slow = text("%s%d,%d,%s\n", slow, hit / 8, hit, hit % 2 ? "0" : hit < 8 ? "30" : "1e13");
    assert_int_equal(read_hits(slow), 0);
    assert_true(events.flaw[0] == EVENT_TOO_LARGE && events.flaw[1] == EVENT_TOO_LARGE);
    settings.finder.no_hit_times = true;
    assert_int_equal(read_hits(slow), 0);
    assert_int_equal(events.first_hit[2], 16);
}

static void stray_hits_are_left_out_but_never_a_ring(void **state)
{
    static const struct {
        const char *times_ns;
        unsigned kept; /* 0 for an unjudged event */
    } cases[] = {
        {"-34 0 0 1 1 2 -34 60", 5},
        {"0 0 0 0 0 1e13", 5},
        {"-24.5 0 0 0 0 0.8", 5}, /* of two spans as full, the one that cuts no ring */
        {"-34 -34 -34 -34 0 0 0 0 0", 0},
        {"0 0 0 0 0 0 24.6 24.6 24.6 25.2 25.2", 0}, /* the span's end would cut a faint ring in two */
        {"1e13 0 0 0 0 0 50 50 50 50 50", 0},        /* too far from the first hit to be told apart */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *rows = "event,channel,time_ns\n";
        char *times = text("%s", cases[i].times_ns);
        for (int channel = 0; times; channel++)
            rows = text("%s0,%d,%s\n", rows, channel, strsep(&times, " "));
        assert_int_equal(read_hits(rows), 0);
        assert_int_equal(events.flaw[0], cases[i].kept ? EVENT_WHOLE : EVENT_TOO_LARGE);
        if (cases[i].kept)
            assert_true(batch_hit_count(&events, 0) == cases[i].kept && !events.time_fine[0]);
    }
}

static void bad_hits_are_refused(void **state)
{
    assert_refused(read_hits("event,channel\n1,1\n0,2\n"),
                   "hits.csv:3: event 0 comes after 1; sort the rows by event");
    assert_refused(read_hits("event,channel,time_ns\n0,1,5\n0,2,\n"),
                   "only some hits of event 0 have a time_ns");
    assert_refused(read_hits("event,channel,time\n0,1,5\n"), "must be named time_ns");
    assert_refused(read_hits("event,channel\n"), "hits.csv: holds no RICH events");
}

static void decimals_are_those_of_printf(void **state)
{
    struct random random = {1};
    for (int round = 0; round < 20000; round++) {
        /* The second kind lies at or beside a tie, where some carry into the whole part. */
        double value = round % 2 ? ldexp(random_between(&random, -1, 1), (int)random_below(&random, 80) - 17)
                                 : (round + 1) / 2000.0;
        char got[48], want[48];
        *put_three_decimals(got, value) = '\0';
        snprintf(want, sizeof(want), "%.3f", value);
        assert_string_equal(got, want);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_gives_the_same_map),
        cmocka_unit_test(a_map_may_be_utf16_and_compressed),
        cmocka_unit_test(delays_and_masks_are_read),
        cmocka_unit_test(a_bad_map_is_refused_with_place_and_cause),
        cmocka_unit_test_setup(hits_keep_their_event_numbers_and_times, use_defaults),
        cmocka_unit_test_setup(an_event_is_whole_or_flagged, use_defaults),
        cmocka_unit_test_setup(stray_hits_are_left_out_but_never_a_ring, use_defaults),
        cmocka_unit_test_setup(bad_hits_are_refused, use_defaults),
        cmocka_unit_test(decimals_are_those_of_printf),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
