/* `replay` against a mock. Slow speeds give the budget seconds, so that a busy host changes no count. */
#include "pcap-replay/verdict.h"
#include "tests/pcap-replay/mock.h"
#include "tests/support/captures.h"

#include <signal.h>
#include <string.h>

static const struct mock prompt;

/* The budget is 5 s, and a frame lasts 1 ms. */
#define PATIENT "--speed 0.0002 --rate 4000"

static json_t *passes(const struct mock *mock, const char *arguments)
{
    struct process replay = mock_replay(mock, "", text("%s --json", arguments));
    if (replay.status)
        fail_msg("replay %s: %s%s", arguments, replay.out, replay.err);
    return parse_json(replay.out);
}

static void add_frames(struct fixture fixture, uint16_t spill, uint32_t first, uint32_t end)
{
    for (uint32_t frame = first; frame < end; frame++)
        for (uint8_t board = 0; board < 4; board++)
            fixture_add_board(fixture, FIXTURE_START_NS + (spill * 100 + frame) * 6387LL, spill, frame,
                              board);
}

static int make_captures(void **state)
{
    struct fixture fixture = fixture_open("boards.pcap");
    add_frames(fixture, 0, 0, 40);
    fixture_close(fixture);
    fixture_random("random.pcap", 3000);
    return 0;
}

static void assert_seen(const char *path, unsigned laps)
{
    struct capture_reader *sent, *seen;
    struct capture_packet want, got;
    assert_int_equal(capture_open(&seen, "seen.pcap"), 0);
    while (laps--) {
        assert_int_equal(capture_open(&sent, path), 0);
        while (capture_next_packet(sent, &want) == 1) {
            assert_int_equal(capture_next_packet(seen, &got), 1);
            assert_int_equal(got.captured_bytes, want.captured_bytes);
            assert_memory_equal(got.bytes, want.bytes, want.captured_bytes);
        }
        capture_close(sent);
    }
    assert_int_equal(capture_next_packet(seen, &got), 0);
    capture_close(seen);
}

static json_t *inspect_seen(void)
{
    return parse_json(run_ok("warptrig inspect seen.pcap --json").out);
}

/* Frames are 32 ms apart, so the stall holds up the last 3 of 40, by 1.5 s or nearly. */
static void reports_a_delay_and_a_stall(void **state)
{
    struct mock mock = {.delay_ns = 100e6, .stalled_frame = 37, .stall_ns = 1500e6};
    run_ok("cp boards.pcap '<b>&.pcap'");
    struct process replay =
        mock_replay(&mock, "", "'<b>&.pcap' --speed 0.0002 --max-latency 1e6 --json --html page.html");
    json_t *result = parse_json(replay.out);
    assert_in_range(json_at(result, "latency_us.p50"), 100e3, 1400e3);
    assert_in_range(json_at(result, "latency_us.max"), 1500e3, 5000e3);
    assert_int_equal(json_at(result, "frames_answered"), 40);
    assert_int_equal(json_at(result, "frames_late"), 0);
    assert_int_equal(replay.status, 1);

    const char *page = read_file("page.html", NULL);
    assert_contains(page, "Failed: the latency was over --max-latency");
    assert_contains(page, "The 1 ms budget was not tested: time was stretched 5000 times");
    assert_contains(page, "frame 37 of spill 1");
    assert_contains(page, ">Detector time into the spill</text>");
    assert_string_equal(text_at(result, "budget"), "not_tested");
    assert_contains(page, "Replay of &#60;b&#62;&#38;.pcap");
    assert_contains(page, "Latency over the spill");
    assert_null(strstr(page, "<b>"));
    assert_null(strstr(page, "nan"));
}

static void any_loss_fails(void **state)
{
    struct mock mock = {.dropped_frame = 5, .repeated_frame = 9, .delay_ns = 2e6};
    struct process replay = mock_replay(&mock, "", "boards.pcap --json --html page.html");
    json_t *result = parse_json(replay.out);
    assert_int_equal(json_at(result, "frames_unanswered"), 1);
    assert_int_equal(json_at(result, "answers_duplicate"), 1);
    assert_int_equal(json_at(result, "frames_late"), 39);
    assert_int_equal(replay.status, 3);

    const char *page = read_file("page.html", NULL);
    assert_contains(page, "The 1 ms budget was missed: of 40 answers, 39 came late and 1 never came.");
    assert_contains(page, "Failed: answers were missing: 1 of 40");
    assert_contains(replay.out, "\"failures\": [\"missing\", \"late\", \"unexpected\"]");
}

static void only_every_answer_in_time_meets_the_budget(void **state)
{
    static struct replay_result result = {.late_ns = LATE_NS};
    assert_int_equal(replay_budget(&result), BUDGET_NOT_TESTED);
    result.frames_sent = 2;
    result.frames_answered = 1;
    assert_int_equal(replay_budget(&result), BUDGET_MISSED);
    result.frames_answered = 2;
    assert_int_equal(replay_budget(&result), BUDGET_MET);
    result.frames_late = 1;
    assert_int_equal(replay_budget(&result), BUDGET_MISSED);
}

static void no_older_verdict_outlives_a_death(void **state)
{
    write_text("page.html", "Passed");
    struct process replay = mock_replay(&(struct mock){.last_frame = 50}, "",
                                        "boards.pcap --loop 100000 --html page.html " PATIENT);
    assert_int_equal(replay.status, 1);
    assert_contains(replay.err, "the port stopped taking packets");
    assert_contains(read_file("page.html", NULL), "Failed: the replay did not finish: the port stopped");

    write_text("page.html", "Passed");
    run_ok("mkfifo never.pcap");
    replay = start("exec warptrig replay never.pcap --port memif:none --html page.html");
    FILE *capture = fopen("never.pcap", "we"); /* waits until the replay reads it */
    kill(replay.pid, SIGKILL);
    finish(&replay);
    fclose(capture);
    assert_contains(read_file("page.html", NULL), "it is still running, or was killed");
}

static void laps_make_one_spill_held_or_streamed(void **state)
{
    run_ok("warptrig gen -o gen.pcap --events 25000");
    double frames = json_at(parse_json(run_ok("warptrig inspect gen.pcap --json").out), "frames.count");
    for (int streams = 0; streams < 2; streams++) {
        json_t *result =
            passes(&prompt, text("gen.pcap --loop 3 --spills 2 --speed 0.0002 --rate 20000 --buffer %d",
                                 streams ? 1 : 64));
        assert_int_equal(json_is_true(json_object_get(result, "streamed")), streams);
        assert_int_equal(json_at(result, "frames_answered"), 6 * frames);
        json_t *seen = inspect_seen();
        assert_int_equal(json_at(seen, "frames.count"), 6 * frames);
        assert_int_equal(json_at(seen, "frames.spills"), 2);
    }
}

static void every_limit_ends_on_a_whole_frame(void **state)
{
    assert_int_equal(json_at(passes(&prompt, "boards.pcap --packets 400 " PATIENT), "packets_sent"), 400);
    assert_int_equal(json_at(passes(&prompt, "boards.pcap --seconds 1e-4 " PATIENT), "packets_sent"), 4 * 16);
    assert_int_equal(json_at(passes(&prompt, "random.pcap --packets 77 --flat-out"), "packets_sent"), 77);
    assert_int_equal(json_at(passes(&prompt, "random.pcap --seconds 0.0040005"), "packets_sent"), 4001);
    json_t *result = passes(&(struct mock){.queues_log2 = 2}, "boards.pcap --packets 401 --one-way");
    assert_int_equal(json_at(result, "packets_sent"), 404);
}

static void no_packet_leaves_before_it_is_due(void **state)
{
    assert_true(json_at(passes(&prompt, "random.pcap --speed 0.01"), "elapsed_s") >= 0.2999);
    assert_true(json_at(passes(&prompt, "random.pcap --rate 15kHz"), "elapsed_s") >= 0.1999);
    assert_contains(mock_replay(&prompt, "", "random.pcap --loop 10 --rate 1GHz").out, "COULD NOT KEEP UP");
}

static void any_traffic_arrives_as_recorded(void **state)
{
    passes(&prompt, "random.pcap --flat-out --loop 2 --buffer 1");
    assert_seen("random.pcap", 2);
    assert_int_equal(mock_replay(&prompt, "gzip -c random.pcap |", "- --buffer 1").status, 0);
    assert_seen("random.pcap", 1);
    json_t *result = passes(&prompt, "random.pcap --filter 'greater 700'");
    assert_in_range(json_at(result, "packets_filtered"), 1000, 2000);
    assert_int_equal(json_at(inspect_seen(), "packets"), 3000 - json_at(result, "packets_filtered"));
}

static void faulty_board_packets_go_too_and_are_owed_nothing(void **state)
{
    struct fixture fixture = fixture_open("faulty.pcap");
    fixture_add_board(fixture, FIXTURE_START_NS, 0, 0xdeadbeef, 1);
    add_frames(fixture, 0, 0, 10);
    fixture_add_board(fixture, 0, 0, 5000, 2);
    fixture_add(fixture, 0, PORT_BOARDS, "garbage", 7);
    fixture_add_board(fixture, 0, 0, 3, 0);
    add_frames(fixture, 0, 10, 20);
    add_frames(fixture, 1, 0, 5);
    fixture_close(fixture);
    assert_int_equal(json_at(passes(&prompt, "faulty.pcap --verbatim " PATIENT), "frames_answered"), 25);
    assert_seen("faulty.pcap", 1);
    assert_int_equal(json_at(passes(&prompt, "faulty.pcap --spills 2 " PATIENT), "frames_answered"), 50);
}

static void rewriting_keeps_checksums_right(void **state)
{
    const char *cooked = disguise_capture(disguise_named("cooked-v2"), "boards.pcap");
    json_t *result = passes(&prompt, text("%s --fix-checksums --to-ip 198.51.100.7 " PATIENT, cooked));
    assert_int_equal(json_at(result, "frames_answered"), 40);

    passes(&prompt, "random.pcap --packets 1 --to-ip 198.51.100.7 --from-ip 198.51.100.8 --to-port 7 "
                    "--to-mac 02:00:00:00:00:77 --from-mac 02:00:00:00:00:88");
    struct capture_reader *seen;
    struct capture_packet packet;
    struct udp_datagram datagram;
    assert_int_equal(capture_open(&seen, "seen.pcap"), 0);
    assert_int_equal(capture_next_packet(seen, &packet), 1);
    assert_int_equal(udp_parse_ethernet(packet.bytes, packet.captured_bytes, true, &datagram), UDP_OK);
    assert_true(datagram.to.ip == htonl(0xc6336407) && datagram.from.ip == htonl(0xc6336408));
    assert_true(datagram.to.port == 7 && datagram.to.mac[5] == 0x77 && datagram.from.mac[5] == 0x88);
    capture_close(seen);
}

/* A trial lasts as long at any speed, so a limit on its frames is one on the rate: 20 frames in 80 ms. */
static void the_sweep_finds_the_limit(void **state)
{
    json_t *result = passes(&(struct mock){.frames_max = 20},
                            "boards.pcap --sweep --speed 0.001 --seconds 8e-5 --pause 0");
    assert_near(json_at(result, "sweep.best.speed"), 0.0015, 0.00004);
}

static void refuses_what_it_cannot_do(void **state)
{
    struct fixture fixture = fixture_open("jumbo.pcap");
    fixture_add(fixture, 0, 7, (char[4000]){0}, 4000);
    fixture_close(fixture);
    run_ok("head -c 1500000 random.pcap >cut.pcap");
    const char *const cases[][2] = {
        {"jumbo.pcap", "packet 1 has 4042 bytes"},
        {"random.pcap --filter tcp", "no packet to send that the filter matches"},
        {"random.pcap --max-latency 5", "no board packets"},
        {"random.pcap --rate 5 --flat-out", "give one"},
        {"cut.pcap --buffer 1", "editcap"},
        {"- --buffer 1 --loop 2 <random.pcap", "cannot be read twice"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct process replay = mock_replay(&prompt, "", text("%s --html refused.html", cases[i][0]));
        assert_in_range(replay.status, 1, 2);
        assert_contains(replay.err, cases[i][1]);
        if (replay.status == 1)
            run_ok("grep -q 'Failed: the replay did not finish' refused.html && rm refused.html");
        run_ok("! ls refused.html*");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reports_a_delay_and_a_stall),
        cmocka_unit_test(any_loss_fails),
        cmocka_unit_test(only_every_answer_in_time_meets_the_budget),
        cmocka_unit_test(no_older_verdict_outlives_a_death),
        cmocka_unit_test(laps_make_one_spill_held_or_streamed),
        cmocka_unit_test(every_limit_ends_on_a_whole_frame),
        cmocka_unit_test(no_packet_leaves_before_it_is_due),
        cmocka_unit_test(any_traffic_arrives_as_recorded),
        cmocka_unit_test(faulty_board_packets_go_too_and_are_owed_nothing),
        cmocka_unit_test(rewriting_keeps_checksums_right),
        cmocka_unit_test(the_sweep_finds_the_limit),
        cmocka_unit_test(refuses_what_it_cannot_do),
    };
    return cmocka_run_group_tests(tests, make_captures, NULL);
}
