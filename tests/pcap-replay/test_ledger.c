/* The instrument's arithmetic, on an injected clock. */
#include "common/base/random.h"
#include "pcap-replay/ledger.h"
#include "pcap-replay/numbering.h"
#include "pcap-replay/sweep.h"
#include "tests/support/support.h"

enum { START_NS = 1000000000, STEP_NS = 6400 };

static struct ledger ledger;
static struct replay_result result;

static int begin(void **state)
{
    result = (struct replay_result){.late_ns = LATE_NS};
    ledger_begin(&ledger, &result, NULL);
    return 0;
}

static int64_t due_ns(uint64_t place)
{
    return START_NS + place * STEP_NS;
}

static void expect_run(uint64_t place, uint32_t number, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        ledger_expect(&ledger, place + i, number + i, due_ns(place + i));
}

/* Longer than the ledger, and across the wrap of an MTP's 24 bits. */
static void a_delay_and_a_stall_come_out_exactly(void **state)
{
    enum {
        FRAMES = 1200000,
        FIRST = MTP_FRAME_MASK - 1000,
        DELAY_NS = 200,
        STALLED = 700000,
        STALL_NS = 3000000
    };
    for (uint32_t place = 0; place < FRAMES; place++) {
        expect_run(place, FIRST + place, 1);
        int64_t now_ns = MAX(due_ns(place) + DELAY_NS, place >= STALLED ? due_ns(STALLED) + STALL_NS : 0);
        assert_true(ledger_answer(&ledger, (FIRST + place) & MTP_FRAME_MASK, now_ns));
    }
    ledger_end(&ledger);
    assert_int_equal(result.frames_answered, FRAMES);
    assert_int_equal(histogram_percentile_ns(&result.latency, 99.9), DELAY_NS);
    assert_int_equal(result.latency.max_ns, STALL_NS);
    assert_int_equal(result.frames_late, howmany(STALL_NS - LATE_NS, STEP_NS));
    assert_int_equal(result.course.bin[STALLED >> result.course.shift].max_ns, STALL_NS);
    assert_int_equal(result.course.bin[0].max_ns, DELAY_NS);
    assert_int_equal(result.answers_unexpected, 0);
}

static void each_fault_has_its_counter(void **state)
{
    expect_run(0, 100, 8);
    const uint32_t answers[] = {100, 100, 102, 101, 50, 5000, 104, 105, 107};
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        ledger_answer(&ledger, answers[i], due_ns(9));
    ledger_end(&ledger);
    assert_int_equal(result.frames_sent - result.frames_answered, 2);
    assert_int_equal(result.course.bin[3].missing + result.course.bin[6].missing, 2);
    assert_int_equal(result.answers_duplicate, 1);
    assert_int_equal(result.answers_out_of_order, 1);
    assert_int_equal(result.answers_unexpected, 4);
}

static void a_lost_end_of_spill_does_not_confuse_the_next(void **state)
{
    expect_run(0, 0, 10);
    expect_run(10, 0, 10);
    for (uint32_t place = 0; place < 20; place++)
        if (place != 8 && place != 9)
            assert_true(ledger_answer(&ledger, place % 10, due_ns(place) + 100));
    ledger_end(&ledger);
    assert_int_equal(result.frames_answered, 18);
    assert_int_equal(result.latency.max_ns, 100);
    assert_int_equal(result.answers_unexpected, 0);
}

static void silent_frames_are_owed_and_stragglers_hide_nothing(void **state)
{
    expect_run(0, 0, 1);
    for (uint32_t place = 0; place < 5; place++) /* ahead of the sender */
        ledger_answer(&ledger, place, due_ns(place) + 100);
    expect_run(4, 4, 1);
    ledger_expect(&ledger, 0, 0, due_ns(5));
    ledger_end(&ledger);
    assert_int_equal(result.latency.bin[100], 5);
    assert_false(replay_shows_loss(&result));
}

static uint32_t add_frame(struct numbering *numbering, uint16_t spill, uint32_t frame, uint8_t flags)
{
    uint32_t place = NO_FRAME;
    for (uint8_t board = 0; board < 4; board++)
        place = numbering_place(
            numbering, &(struct board_header){.board = board, .flags = flags, .frame = frame, .spill = spill},
            0);
    return place;
}

static void wild_packets_move_no_frame(void **state)
{
    struct random random = {1};
    struct numbering numbering = {0};
    for (uint32_t frame = 0; frame < 10000; frame++) {
        struct board_header wild = {.board = random_below(&random, 4), .spill = random_below(&random, 2)};
        wild.frame = 1000000 + frame + 5 + (random_below(&random, 1U << 31) >> random_below(&random, 32));
        assert_int_equal(numbering_place(&numbering, &wild, 0), NO_FRAME);
        assert_int_equal(add_frame(&numbering, 0, 1000000 + frame, 0), frame);
    }
    assert_int_equal(numbering.runs, 1);
}

static void gaps_have_places_and_spills_follow_on(void **state)
{
    struct numbering numbering = {0};
    assert_int_equal(add_frame(&numbering, 7, 1, 0), 1);
    assert_int_equal(add_frame(&numbering, 7, 0, 0), 0);
    assert_int_equal(add_frame(&numbering, 7, 100, BOARD_END_OF_BURST), 100);
    assert_int_equal(numbering.runs, 1);
    assert_int_equal(add_frame(&numbering, 7, 0, 0), 101);
    assert_int_equal(add_frame(&numbering, 8, 500, 0), 102);
    assert_int_equal(add_frame(&numbering, 8, 90000000, 0), 103);
    assert_int_equal(numbering.runs, 4);
}

static void the_sweep_closes_in_from_either_side(void **state)
{
    const double highest[] = {0.03, 1, 37, 0.001};
    for (size_t i = 0; i < COUNT_OF(highest); i++) {
        struct sweep sweep = {0};
        for (double speed = 1; speed; speed = sweep_next_speed(&sweep)) {
            result.frames_late = speed > highest[i];
            sweep_add(&sweep, speed, &result);
        }
        if (highest[i] > 0.01)
            assert_near(sweep.best ? sweep.best->speed / highest[i] : 0, 0.99, 0.0101);
        else
            assert_null(sweep.best);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_delay_and_a_stall_come_out_exactly, begin),
        cmocka_unit_test_setup(each_fault_has_its_counter, begin),
        cmocka_unit_test_setup(a_lost_end_of_spill_does_not_confuse_the_next, begin),
        cmocka_unit_test_setup(silent_frames_are_owed_and_stragglers_hide_nothing, begin),
        cmocka_unit_test(wild_packets_move_no_frame),
        cmocka_unit_test(gaps_have_places_and_spills_follow_on),
        cmocka_unit_test_setup(the_sweep_closes_in_from_either_side, begin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
