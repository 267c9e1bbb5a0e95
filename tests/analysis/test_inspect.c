#include "analysis/survey/udp_flows.h"
#include "tests/support/captures.h"

#include <string.h>

enum { BOARDS = 4, FRAME_GAP_NS = 6400 };

static json_t *inspect(const char *arguments)
{
    return parse_json(run_ok("warptrig inspect --json %s", arguments).out);
}

static json_t *row_of(const json_t *summary, const char *list, size_t index)
{
    return json_array_get(json_object_get(summary, list), index);
}

/* The boards' packets are 100 ns apart. Gives the last one's time. */
static int64_t add_frame(struct fixture fixture, int64_t time_ns, uint16_t spill, uint32_t frame)
{
    for (int board = 0; board < BOARDS; board++)
        fixture_add_board(fixture, time_ns + 100 * board, spill, frame, board);
    return time_ns + 100 * (BOARDS - 1);
}

static void it_counts_frames_gaps_and_what_the_trigger_would_ignore(void **state)
{
    struct fixture fixture = fixture_open("faults.pcap");
    int64_t time_ns = FIXTURE_START_NS;
    for (uint32_t frame = 0; frame < 100; frame++, time_ns += FRAME_GAP_NS) {
        bool absent = (frame >= 10 && frame < 13) || frame == 70;
        for (int board = 0; board < BOARDS && !absent; board++) {
            int copies = frame == 20 && board == 2 ? 0 : frame == 5 && board == 0 ? 2 : 1;
            while (copies--)
                fixture_add_board(fixture, time_ns, 1, frame, board);
        }
    }
    for (uint32_t frame = 0; frame < 10; frame++)
        add_frame(fixture, time_ns + frame * FRAME_GAP_NS, 2, frame);
    time_ns = FIXTURE_START_NS + 2000000;
    fixture_add_board(fixture, time_ns, 2, 9, 7);
    fixture_add(fixture, time_ns, PORT_BOARDS, "\1 is too short", 14);
    fixture_add(fixture, time_ns, 53, "another's", 9);
    fixture_close(fixture);

    json_t *summary = inspect("faults.pcap");
    assert_int_equal(json_at(summary, "packets"), 106 * BOARDS + 3);
    assert_int_equal(json_at(summary, "frames.count"), 106);
    assert_int_equal(json_at(summary, "frames.events"), 2 * 106);
    assert_int_equal(json_at(summary, "frames.spills"), 2);
    assert_int_equal(json_at(summary, "frames.incomplete"), 1);
    assert_int_equal(json_at(summary, "frames.absent"), 4);
    assert_int_equal(json_at(summary, "frames.gaps"), 2);
    assert_int_equal(json_at(row_of(summary, "boards", 2), "frames_incomplete"), 1);
    assert_int_equal(json_at(row_of(summary, "boards", 2), "hits"), 3 * 105);
    assert_int_equal(json_at(row_of(summary, "flows", 0), "datagrams"), 106 * BOARDS + 1);
    assert_string_equal(text_at(row_of(summary, "flows", 0), "to"), "192.0.2.2:58916");
    assert_string_equal(text_at(summary, "first_time"), "2023-11-14T22:13:20.000000000Z");
    assert_near(json_at(summary, "packets_per_s"), (106 * BOARDS + 2) / 0.002, 0.01);
    assert_near(json_at(summary, "packet_gap_us.max"), 2000 - 109 * 6.4 - 0.3, 0.001);
    assert_true(
        json_equal(json_object_get(summary, "ignored"),
                   parse_json("{\"packets\": {}, \"by_a_live_port\": {}, \"datagrams\": {\"foreign\": 1, "
                              "\"bad_length\": 1, \"unknown_board\": 1, \"duplicate\": 1}}")));
    assert_null(json_object_get(summary, "answers"));

    const char *words = run_ok("warptrig inspect - <faults.pcap").out;
    assert_contains(words, "106, of which 1 incomplete; 4 more absent; gaps: 2; spills: 2");
    assert_contains(words, "datagrams counted as unknown_board: 1 (see --geometry");
    assert_int_equal(json_at(inspect("faults.pcap --filter 'port 53'"), "udp_datagrams"), 1);
    assert_int_equal(run("warptrig inspect faults.pcap --filter 'port port'").status, 2);
    assert_int_equal(json_at(inspect("faults.pcap --udp-port 4000"), "frames.count"), 0);
}

static void it_finds_a_known_delay_a_stall_and_lost_answers(void **state)
{
    struct fixture fixture = fixture_open("both.pcap");
    int64_t time_ns = FIXTURE_START_NS;
    for (int lap = 0; lap < 2; lap++) /* a replay that loops */
        for (uint32_t frame = 0; frame < 500; frame++) {
            time_ns = add_frame(fixture, time_ns + 1000, 1, frame);
            fixture_add_mtp(fixture, time_ns + 10, frame, 0x18); /* another detector's */
            time_ns += lap && frame == 99 ? 3000000 : 20000;
            for (int copies = lap && frame == 7 ? 0 : lap && frame == 8 ? 2 : 1; copies; copies--)
                fixture_add_mtp(fixture, time_ns, frame, SOURCE_RICH);
        }
    fixture_close(fixture);

    json_t *summary = inspect("both.pcap");
    assert_int_equal(json_at(summary, "answers.answered"), 999);
    assert_int_equal(json_at(summary, "answers.unanswered"), 1);
    assert_int_equal(json_at(summary, "answers.unmatched"), 1);
    assert_int_equal(json_at(summary, "answers.late"), 1);
    assert_in_range(1000 * json_at(summary, "latency_us.p50"), 20000, 20000 * 1.008);
    assert_near(json_at(summary, "latency_us.max"), 3000, 0);
    assert_contains(run_ok("warptrig inspect both.pcap").out,
                    "from the timestamp of a frame's last board packet");
}

static void it_names_what_only_a_file_can_deliver(void **state)
{
    struct fixture fixture = fixture_open("clean.pcap");
    add_frame(fixture, FIXTURE_START_NS, 1, 0);
    fixture_close(fixture);
    const char *const cases[][2] = {{"vlan", "bad_checksum"},
                                    {"ipv6", "foreign"}}; /* disguises have no checksums */
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *summary = inspect(disguise_capture(disguise_named(cases[i][0]), "clean.pcap"));
        assert_int_equal(json_at(summary, "frames.count"), 1);
        assert_int_equal(json_at(summary, text("ignored.by_a_live_port.%s", cases[i][1])), BOARDS);
    }
    assert_string_equal(text_at(row_of(inspect("ipv6.pcap"), "flows", 0), "from"), "[2001:db8::1]:58916");
}

static void it_names_packets_cut_by_the_snap_length(void **state)
{
    need_wireshark();
    struct fixture fixture = fixture_open("clean.pcap");
    fixture_add(fixture, FIXTURE_START_NS, 53, "short", 5);
    add_frame(fixture, FIXTURE_START_NS, 1, 0);
    fixture_close(fixture);
    assert_contains(run_ok("editcap -s 60 clean.pcap - | warptrig inspect -").out,
                    "packets cut by the snap length: 4, from packet 2");
}

static void flows_past_the_limit_are_counted_together(void **state)
{
    struct fixture fixture = fixture_open("flows.pcap");
    for (int port = 0; port < FLOWS_MAX; port++)
        fixture_add(fixture, FIXTURE_START_NS, port, "x", 1);
    add_frame(fixture, FIXTURE_START_NS, 1, 0);
    fixture_close(fixture);
    assert_contains(run_ok("warptrig inspect flows.pcap").out,
                    "and 4 datagrams of flows past the first 65536");
}

static void what_no_command_can_mend_is_refused_with_the_cause(void **state)
{
    fixture_random("clean.pcap", 10);
    const char *const cases[][2] = {
        {"warptrig inspect absent.pcap", "absent.pcap: No such file"},
        {"warptrig inspect .", ".: Is a directory"},
        {"warptrig inspect - </dev/null", "standard input is empty"},
        {"(gzip <clean.pcap | head -c -8; echo 1234567) | warptrig inspect -", "cut short or damaged"},
        {"head -c -1 clean.pcap | warptrig inspect -", "Save it as FILE."},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct process refused = run("%s", cases[i][0]);
        assert_int_equal(refused.status, 1);
        assert_string_equal(refused.out, "");
        assert_contains(refused.err, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_counts_frames_gaps_and_what_the_trigger_would_ignore),
        cmocka_unit_test(it_finds_a_known_delay_a_stall_and_lost_answers),
        cmocka_unit_test(it_names_what_only_a_file_can_deliver),
        cmocka_unit_test(it_names_packets_cut_by_the_snap_length),
        cmocka_unit_test(flows_past_the_limit_are_counted_together),
        cmocka_unit_test(what_no_command_can_mend_is_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
