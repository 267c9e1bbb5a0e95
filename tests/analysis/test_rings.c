/* The rings command, and the rows and figures that it prints. */
#include "analysis/rings/score.h"
#include "common/base/clock.h"
#include "common/base/random.h"
#include "formats/csv/rings_csv.h"
#include "formats/wire/board.h"
#include "pcap-replay/capture/capture.h"
#include "tests/support/events.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { SIMULATED_EVENTS = 17000 }; /* more than a chunk on either back end */

static int set_up(void **state)
{
    use_defaults(state);
    write_simulated("long", SIMULATED_EVENTS);
    write_simulated("short", 40);
    return 0;
}

static size_t occurrences(const char *haystack, const char *needle)
{
    size_t count = 0;
    for (const char *at = haystack; *at; at++)
        count += !strncmp(at, needle, strlen(needle));
    return count;
}

static void rows_read_as_printf_would_write_them(void **state)
{
    struct random random = {1};
    for (int round = 0; round < 5000; round++) {
        uint64_t event = random_bits(&random) >> random_below(&random, 64);
        int64_t time_fine = (int64_t)random_bits(&random) >> (30 + random_below(&random, 34));
        struct event_rings rings = {.count = 1 + random_below(&random, SMALL_RINGS_MAX)};
        char got[RINGS_CSV_EVENT_BYTES], want[RINGS_CSV_EVENT_BYTES], *end = want;
        for (struct ring *ring = rings.ring; ring < rings.ring + rings.count; ring++) {
            *ring = (struct ring){random_between(&random, -1e4, 1e4),
                                  random_between(&random, -9, -0.01),
                                  random_between(&random, 0, 200),
                                  random_bits(&random),
                                  random_bits(&random),
                                  random_bits(&random)};
            end += sprintf(end, "%" PRIu64 ",%.2f,%.2f,%.2f,%.2f,%u,%.2f,%.2f,\n", event, time_fine * FINE_NS,
                           ring->x_mm, ring->y_mm, ring->radius_mm, ring->hits, ring->rms_centimm / 100.0,
                           (time_fine + ring->time_fine) * FINE_NS);
        }
        *rings_csv_event(got, event, time_fine, EVENT_WHOLE, &rings) = '\0';
        assert_string_equal(got, want);
    }
}

static void na62s_timed_event_gives_na62s_ring(void **state)
{
    struct process rings = run_ok("warptrig rings %s --geometry %s", data_file("rich/na62-timed-event.csv"),
                                  data_file("rich/channels.csv"));
    char *row = strchr(rings.out, '\n') + 1;
    strsep(&row, ",");
    strsep(&row, ",");
    assert_near(atof(strsep(&row, ",")), -196.5, 2);
    assert_near(atof(strsep(&row, ",")), -16.8, 4); /* the early hits lie on the top of the ring */
    assert_near(atof(strsep(&row, ",")), 184.7, 2);
    assert_contains(rings.err, "time: 2\n");
    assert_contains(rings.err, "0 unjudged, 1 ring");
}

static void ringless_and_unjudged_events_have_a_row(void **state)
{
    write_text("hits.csv",
               "event,channel,time_ns\n0,1,0\n4,1,0\n4,2,100\n4,3,200\n4,4,300\n4,5,400\n4,9999,0\n");
    struct process rings = run("warptrig rings hits.csv");
    assert_int_equal(rings.status, 3);
    assert_string_equal(rings.out, RINGS_CSV_COLUMNS "\n0,0.00,,,,,,,\n4,0.00,,,,,,,too_large\n");
    assert_contains(rings.err, "the geometry lacks their channel (such as 9999; check --geometry): 1\n");
    assert_contains(rings.err, "2 events, 1 unjudged, 0 rings");

    char row[RINGS_CSV_EVENT_BYTES];
    *rings_csv_event(row, 7, 0, EVENT_TIMED_OUT, NULL) = '\0';
    assert_string_equal(row, "7,0.00,,,,,,,timed_out\n");
}

static void threads_do_not_change_the_rows(void **state)
{
    json_t *summary = parse_json(
        run_ok("warptrig rings long.m2egp --threads 1 -o one.csv --truth long.truth.csv --json").out);
    const char *rows = read_file("one.csv", NULL);
    assert_string_equal(run_ok("warptrig rings long.m2egp --threads 5").out, rows);
    assert_int_equal(json_at(summary, "events"), SIMULATED_EVENTS);
    assert_int_equal(json_at(summary, "rings"), occurrences(rows, "\n") - occurrences(rows, ",,\n") - 1);
    assert_true(json_at(summary, "quality.efficiency") > 0.9 && json_at(summary, "quality.fakes") < 0.1);
}

static void rings_match_closest_first_and_one_to_one(void **state)
{
    const struct ring truth[] = {{0, 0, 150, 10, 0, 0}, {10, 0, 150, 7, 0, 0}, {200, 0, 150, 6, 0, 0}};
    struct score score = {.matching = {20, 12, 7}};
    score_event(&score, truth, 3,
                &(struct event_rings){.count = 2, .ring = {{8, 0, 150, 0, 0, 0}, {25, 0, 150, 0, 0, 0}}});
    score_event(&score, truth, 1,
                &(struct event_rings){.count = 2, .ring = {{0, 0, 162, 0, 0, 0}, {4, 4, 153, 0, 0, 0}}});
    struct score_figures figures = score_figures(&score);
    assert_near(figures.efficiency, 2 / 3.0, 1e-9);
    assert_near(figures.fakes, 0.5, 1e-9);
    assert_near(figures.count, 0.5, 1e-9);
    assert_near(figures.radius_rms_mm, 3, 1e-9);
    assert_near(figures.centre_rms_mm, 4, 1e-9);
}

static void figures_are_those_of_the_reference_scorer(void **state)
{
    const char *scorer = data_file("bin/score-rings");
    run_ok("grep -v '^1[0-9][0-9],' long.truth.csv >gaps.csv; echo 99999,0,0,150,12 >>gaps.csv");
    struct process rings = run_ok("warptrig rings long.m2egp -o found.csv --truth gaps.csv --json");
    assert_contains(rings.err, "gaps.csv lists 1 events that the input lacks, and lacks 100 that it has");
    json_t *got = json_object_get(parse_json(rings.out), "quality"), *figure;
    json_t *want = parse_json(run_ok("%s gaps.csv found.csv --json", scorer).out);
    const char *name;
    assert_int_equal(json_object_size(got), json_object_size(want));
    json_object_foreach (want, name, figure)
        assert_near(json_at(got, name), json_number_value(figure), 5e-4); /* the rows are rounded */
}

static void the_plot_shows_the_chosen_events(void **state)
{
    assert_int_equal(read_events("short.m2egp"), 0);
    const char *quality = run_ok("warptrig rings short.m2egp -o found.csv --truth short.truth.csv --plot "
                                 "p.svg --plot-events '30, 2-3,3'")
                              .out;
    assert_contains(quality, "\nfakes  ");
    const char *svg = read_file("p.svg", NULL), *chosen = "grep -cE '^(2|3|30),.*[0-9],.*[0-9],.*[0-9],'";
    assert_int_equal(occurrences(svg, ">Event "), 3);
    assert_contains(svg, ">Event 30: ");
    assert_int_equal(occurrences(svg, "\"hit\""),
                     events.first_hit[4] - events.first_hit[2] + batch_hit_count(&events, 30));
    assert_int_equal(occurrences(svg, "\"ring\""), strtol(run_ok("%s found.csv", chosen).out, NULL, 10));
    assert_int_equal(occurrences(svg, "\"truth\""),
                     strtol(run_ok("%s short.truth.csv", chosen).out, NULL, 10));
    assert_int_equal(occurrences(run_ok("warptrig rings short.m2egp --plot -").out, ">Event "), 12);
    assert_contains(run_ok("warptrig rings short.m2egp --plot - --plot-events 38-41,41").err,
                    "lacks 2 of the events");
}

static void a_failure_says_why_and_leaves_no_file(void **state)
{
    static const struct {
        const char *arguments;
        int status;
        const char *message;
    } cases[] = {
        {"cut.m2egp --threads 3", 1, "cut.m2egp: event 16999"},
        {"absent.mep", 1, "absent.mep: No such file"},
        {"short.m2egp --truth unsorted.csv", 1, "sort the rows by event"},
        {"short.m2egp --finder best", 1, "choose from: multi"},
        {"short.m2egp --plot-events 40-50", 1, "none of the events chosen"},
        {"short.m2egp --plot-events 5-2", 2, "'5-2' is not a list"},
        {"short.m2egp --plot-events 0-200", 2, "at most 200 events"},
        {"short.m2egp -o ./short.m2egp", 2, "would be overwritten"},
        {"- -o short.m2egp <short.m2egp", 2, "would be overwritten"},
        {"short.m2egp --settings none.ini -o none.ini", 2, "would be overwritten"},
        {"short.m2egp --geometry ''", 2, "--geometry: the name is empty"},
        {"short.m2egp -o /dev/full", 1, "/dev/full: No space left"},
        {"short.m2egp -o - --json", 2, "only one of"},
        {"long.m2egp -o /dev/full", 1, "/dev/full: No space left"},
    };
    write_text("none.ini", "");
    run_ok("head -c -1 long.m2egp >cut.m2egp; cat short.truth.csv short.truth.csv >unsorted.csv");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct process rings = run("warptrig rings -o out.csv --plot out.svg %s", cases[i].arguments);
        assert_contains(rings.err, cases[i].message);
        assert_int_equal(occurrences(rings.err, "\n"), 1);
        assert_int_equal(rings.status, cases[i].status);
        assert_int_not_equal(run("ls out.*").status, 0);
    }
}

static void any_format_can_come_through_a_pipe(void **state)
{
    assert_string_equal(run_ok("cat short.m2egp | warptrig rings - --format m2egp").out,
                        run_ok("warptrig rings short.m2egp").out);
    assert_contains(run("echo event,channel | warptrig rings - --format csv").err,
                    "standard input: holds no");
    assert_contains(run("warptrig rings - <short.m2egp").err, "standard input was taken for a capture");
}

static void a_signal_leaves_no_file(void **state)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
#ifdef THREAD_SANITIZER
    skip_because("ThreadSanitizer holds signals back while fread() blocks");
#endif
    run_ok("mkfifo endless.csv");
    signal(SIGHUP, SIG_DFL);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct process rings = start("exec warptrig rings - --format csv -o out.csv <>endless.csv");
        run_ok("echo event,channel >endless.csv; until ls out.csv.part*; do sleep 0.01; done");
        kill(rings.pid, signals[i]);
        finish(&rings);
        assert_int_equal(rings.status, 128 + signals[i]);
        assert_int_not_equal(run("ls out.*").status, 0);
    }
}

static void a_first_word_alone_lists_its_commands(void **state)
{
    struct process rt = run("warptrig rt");
    assert_int_equal(rt.status, 2);
    assert_contains(rt.err, "  rt check  ");
    assert_null(strstr(rt.err, "rings"));
    assert_contains(run("warptrig rt chek").err, "unknown command 'rt chek'");
    assert_string_equal(run_ok("warptrig help rt").out, rt.err);
    assert_string_equal(run_ok("warptrig help rt check").out, run_ok("warptrig rt check --help").out);
}

/* Each board sends one hit in frames 0 to 4, but board 1 not in frame 1, none in frame 3, and board 0 twice.
 */
static void write_capture(const char *path)
{
    FILE *file = fopen(path, "we");
    struct capture_writer *writer;
    assert_int_equal(capture_writer_open(&writer, file), 0);
    for (unsigned packet = 0; packet < 5 * 4; packet++) {
        struct board_header header = {
            BOARD_FORMAT_VERSION, settings.network.source_id, packet % 4,    BOARD_LAST_PACKET,
            packet / 4,           .cluster_count = 1,         .hit_count = 1};
        uint8_t frame[128];
        struct udp_endpoint endpoint = {.port = settings.network.udp_port};
        size_t length =
            udp_wrap(frame, &endpoint, &endpoint,
                     board_encode(frame + UDP_FRAME_HEADER_BYTES, &header,
                                  (int32_t[]){board_cluster(1000, 1)}, (uint16_t[]){board_hit(7, 0)}));
        for (int copies = packet == 8 ? 2 : packet != 5 && header.frame != 3; copies; copies--)
            capture_write(writer, packet, frame, length);
    }
    assert_int_equal(capture_writer_close(writer) | fclose(file), 0);
}

static void a_captures_losses_are_reported(void **state)
{
    write_capture("boards.pcap");
    assert_int_equal(read_events("boards.pcap"), 0);
    assert_int_equal(events.count, 4);
    assert_int_equal(events.time_fine[3], 4 * FRAME_FINE + 1000);
    assert_int_equal(batch_hit_count(&events, 3), 4);

    struct process rings = run("gzip <boards.pcap | warptrig rings -");
    assert_int_equal(rings.status, 3);
    assert_contains(rings.out, "\n1,6484.94,,,,,,,incomplete\n2,");
    assert_contains(rings.err, "packets dropped as duplicate: 1\n");
    assert_contains(rings.err, "frames incomplete, whose events are unjudged: 1\n");
    assert_contains(rings.err, "frames missing altogether: 1\n");
    assert_contains(run("warptrig rings boards.pcap --set udp_port=9").err,
                    "none of its 16 packets is of the board stream");
    assert_contains(run("warptrig rings boards.pcap --set source_id=9").err,
                    "16 were dropped as unknown_board");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_read_as_printf_would_write_them),
        cmocka_unit_test(na62s_timed_event_gives_na62s_ring),
        cmocka_unit_test(ringless_and_unjudged_events_have_a_row),
        cmocka_unit_test(threads_do_not_change_the_rows),
        cmocka_unit_test(rings_match_closest_first_and_one_to_one),
        cmocka_unit_test(figures_are_those_of_the_reference_scorer),
        cmocka_unit_test(the_plot_shows_the_chosen_events),
        cmocka_unit_test(a_failure_says_why_and_leaves_no_file),
        cmocka_unit_test(any_format_can_come_through_a_pipe),
        cmocka_unit_test(a_signal_leaves_no_file),
        cmocka_unit_test(a_first_word_alone_lists_its_commands),
        cmocka_unit_test(a_captures_losses_are_reported),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
