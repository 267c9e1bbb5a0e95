/* `trigger CAPTURE` on made-up captures. */
#include "rt-config/thread.h"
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

/* One worker gives each answer before the next packet is taken. More let the intake run ahead. */
static json_t *books_on_any_threads(const char *capture, const char *flags)
{
    const char *command = text("%s %s --backend cpu", capture, flags);
    json_t *want = json_done("trigger %s --set workers=1 --mtps want.pcap --rings want.csv", command);
    json_t *got = json_done("trigger %s --mtps got.pcap --rings got.csv", command);
    run_ok("cmp want.pcap got.pcap && cmp want.csv got.csv");
    assert_true(json_equal(json_object_get(want, "books"), json_object_get(got, "books")));
    return json_object_get(got, "books");
}

static void the_answers_and_their_times_do_not_depend_on_the_threads(void **state)
{
    if (usable_cores() < 2)
        skip_because("only one core");
    const char *const inputs[] = {"--input boards", "--input tel62"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        run_ok("warptrig sim boards -o faulty.pcap %s --events 30000 --spills 2 --set loss_share=0.01 "
               "--set reorder_share=0.02 --set duplicate_share=0.01 --set down_from_frame=300 "
               "--set down_frames=50",
               inputs[i]);
        json_t *books = books_on_any_threads("faulty.pcap", inputs[i]);
        assert_true(json_at(books, "frames_incomplete") > 50 && json_at(books, "rings") > 10000);
    }

    /* Frames that come ever later make the answerer tell the intake to shed. */
    struct fixture fixture = fixture_open("late.pcap");
    for (uint32_t frame = 0; frame < 3000; frame++)
        for (uint8_t board = 0; board < 4; board++)
            fixture_add_board(fixture, FIXTURE_START_NS + frame * 6387LL + MAX(frame, 1000) * 3000LL, 0,
                              frame, board);
    fixture_close(fixture);
    assert_true(json_at(books_on_any_threads("late.pcap", ""), "events_shed") > 0);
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
        cmocka_unit_test(the_answers_and_their_times_do_not_depend_on_the_threads),
        cmocka_unit_test(refuses_other_traffic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
