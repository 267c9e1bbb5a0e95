/* The alarms, on readings that the test makes up. */
#include "tests/support/support.h"
#include "trigger/monitor/alarms.h"

#include <string.h>

enum { BUDGET_NS = 1000000, MINUTE = TREND_POINTS, NOW = ALARM_NOW_S * READINGS_A_SECOND };

#define FRAMES(count) .frames_answered = (count), .packets[PACKET_USED] = (count)

static struct trend trend;
static struct latency_counts latency;
static struct reading reading;
static struct alarms alarms;

static const struct books sound = {FRAMES(100), .events_in = 500, .events_judged = 500}, nothing;

/* Each reading comes after `step` more. */
static void read_on(unsigned readings, enum trigger_state state, const struct books *step)
{
    while (readings--) {
        reading.at_ns += NS_PER_S / READINGS_A_SECOND;
        reading.state = state;
        books_add(&reading.books, step, 1);
        trend_add(&trend, &reading, &latency);
    }
    alarms_find(&alarms, &trend, BUDGET_NS);
}

/* The tone, and the first title or "". */
#define assert_shown(wanted_tone, wanted_title)                                     \
    do {                                                                            \
        assert_string_equal(alarms.count ? alarms.alarm->title : "", wanted_title); \
        assert_int_equal(alarms.tone, wanted_tone);                                 \
    } while (0)

static int begin_sound(void **state)
{
    memset(&trend, 0, sizeof(trend));
    memset(&reading, 0, sizeof(reading));
    memset(&latency, 0, sizeof(latency));
    trend.board_mask = 0xf;
    read_on(1, STATE_WAITING, &nothing);
    read_on(2, STATE_SPILL, &sound);
    return 0;
}

static void green_needs_verdicts(void **state)
{
    assert_shown(TONE_GOOD, "");
    read_on(READINGS_A_SECOND, STATE_SPILL, &(struct books){FRAMES(100)});
    assert_shown(TONE_CALM, "");
    read_on(NOW, STATE_SPILL, &(struct books){FRAMES(100)});
    assert_shown(TONE_WARN, "Nothing judged");
    read_on(1, STATE_BETWEEN_SPILLS, &nothing);
    assert_shown(TONE_CALM, "");
}

static void silent_boards_are_named_through_a_choke_and_a_pause(void **state)
{
    read_on(1, STATE_SPILL, &(struct books){FRAMES(100), .frames_incomplete = 100, .lacking[2] = 100});
    assert_shown(TONE_BAD, "Board 2 silent");
    read_on(1, STATE_CHOKED, &(struct books){FRAMES(100), .frames_shed = 100});
    assert_shown(TONE_BAD, "Board 2 silent");
    assert_string_equal(alarms.alarm[1].title, "Choked");
    read_on(2 * MINUTE, STATE_BETWEEN_SPILLS, &nothing);
    assert_shown(TONE_BAD, "Board 2 silent");

    read_on(1, STATE_SPILL, &(struct books){FRAMES(100), .lacking = {100, 0, 100, 100}});
    assert_shown(TONE_BAD, "3 boards silent");
    assert_contains(alarms.alarm->note, "0, 2, 3");
    read_on(1, STATE_SPILL, &(struct books){.frames_answered = 100, .frames_missing = 100});
    assert_shown(TONE_BAD, "All boards silent");
    read_on(1, STATE_SPILL, &(struct books){FRAMES(100), .frames_unsound = 100, .unsound = {100, 100}});
    assert_shown(TONE_BAD, "Boards 0, 1 unsound");
}

static void a_spill_in_which_no_packet_comes_is_silent(void **state)
{
    read_on(READINGS_A_SECOND + 1, STATE_SPILL, &nothing);
    assert_shown(TONE_BAD, "All boards silent");
    read_on(1, STATE_SPILL, &sound);
    assert_shown(TONE_GOOD, "");
}

static void one_lost_frame_is_red_then_amber_and_then_passes(void **state)
{
    read_on(1, STATE_SPILL, &(struct books){.frames_answered = 1, .frames_incomplete = 1, .lacking[1] = 1});
    assert_shown(TONE_BAD, "Losing data");
    assert_contains(alarms.alarm->note, "gaps on board 1");
    read_on(NOW, STATE_SPILL, &sound);
    assert_shown(TONE_WARN, "Data was lost");
    read_on(MINUTE, STATE_SPILL, &sound);
    assert_shown(TONE_GOOD, "");
    read_on(NOW, STATE_SPILL, &(struct books){FRAMES(100), .events_timed_out = 500});
    assert_shown(TONE_BAD, "Nothing judged");
}

static void what_the_books_do_not_count_is_told_too(void **state)
{
    reading.links = (struct link_states){.count = 1, .link = {{"eth7", .has_been_up = true, .outages = 1}}};
    read_on(1, STATE_FAULT, &nothing);
    assert_shown(TONE_BAD, "Link down");
    assert_contains(alarms.alarm->note, "eth7");
    reading.links.link->is_up = true;
    read_on(1, STATE_SPILL, &sound);
    assert_shown(TONE_WARN, "Link was down");
    reading.packets_unrecorded = 5;
    read_on(1, STATE_SPILL, &sound);
    assert_shown(TONE_BAD, "Recording has gaps");
    read_on(MINUTE, STATE_SPILL, &sound);
    assert_shown(TONE_GOOD, "");
    latency_add(&latency, 2 * (int64_t)BUDGET_NS);
    read_on(1, STATE_SPILL, &sound);
    assert_shown(TONE_WARN, "Late answers");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(green_needs_verdicts, begin_sound),
        cmocka_unit_test_setup(silent_boards_are_named_through_a_choke_and_a_pause, begin_sound),
        cmocka_unit_test_setup(a_spill_in_which_no_packet_comes_is_silent, begin_sound),
        cmocka_unit_test_setup(one_lost_frame_is_red_then_amber_and_then_passes, begin_sound),
        cmocka_unit_test_setup(what_the_books_do_not_count_is_told_too, begin_sound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
