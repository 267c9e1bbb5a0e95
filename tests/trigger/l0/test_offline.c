/* `trigger CAPTURE` on made-up captures. */
#include "tests/support/captures.h"
#include "tests/support/support.h"

static void finds_the_rings_that_rings_does(void **state)
{
    run_ok("warptrig gen -o gen.pcap --events 5000 && warptrig rings gen.pcap --backend cpu -o want.csv");
    for (int queues = 1; queues <= 4; queues *= 4)
        run_ok("warptrig trigger gen.pcap --backend cpu --queues %d --rings got.csv >%d.csv && cut -d, -f-9 "
               "got.csv | cmp - want.csv",
               queues, queues);
    run_ok("cmp 1.csv 4.csv");
    assert_contains(read_file("1.csv", NULL), "spill,frame,time_fine,id,run,burst\n0,0,");
}

/* The capture's clock runs the timeouts: without it the silent frames would never be answered. */
static void answers_for_silent_boards_as_a_live_trigger_does(void **state)
{
    struct fixture fixture = fixture_open("silent.pcap");
    for (uint32_t frame = 0; frame < 20; frame++)
        for (uint8_t board = frame == 7; board < 4; board++)
            fixture_add_board(fixture, FIXTURE_START_NS + frame * 6387LL, 0, frame, board);
    fixture_add_mtp(fixture, FIXTURE_START_NS + 1000 * NS_PER_S, 0, SOURCE_RICH);
    fixture_add(fixture, FIXTURE_START_NS + 1000 * NS_PER_S, 7, "later", 5);
    fixture_close(fixture);

    json_t *result = json_done("trigger silent.pcap --set spill_s=0.001 --backend cpu");
    assert_int_equal(json_at(result, "books.frames_answered"), 157);
    assert_int_equal(json_at(result, "books.frames_missing"), 137);
    assert_int_equal(json_at(result, "books.frames_incomplete"), 1);
    assert_int_equal(json_at(result, "answers_recorded"), 1);
    assert_int_equal(json_at(result, "answers_reproduced"), 0);
}

static void refuses_other_traffic(void **state)
{
    fixture_random("random.pcap", 10);
    struct process process = run("warptrig trigger random.pcap --backend cpu -o out.csv --rings rings.csv");
    assert_int_equal(process.status, 1);
    assert_contains(process.err, "none of its 10 packets is of the board stream");
    run_ok("! ls out.csv* && ! ls rings.csv*");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_rings_that_rings_does),
        cmocka_unit_test(answers_for_silent_boards_as_a_live_trigger_does),
        cmocka_unit_test(refuses_other_traffic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
