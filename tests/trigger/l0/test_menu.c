#include "common/base/error.h"
#include "fpga-sim/settings/models.h"
#include "tests/support/l0_rig.h"

#include <string.h>

/* A menu of that one line. */
static struct menu menu_of(const char *line)
{
    static struct settings settings;
    settings_default(&settings);
    memset(&settings.menu, 0, sizeof(settings.menu));
    struct menu menu = {0};
    if (settings_set(&settings, "bit6", line) || settings_menu(&menu, &settings, MENU_L0))
        fail_msg("%s", error_message());
    return menu;
}

static bool admits(const char *line, unsigned hit_count, struct event_rings rings)
{
    struct menu menu = menu_of(line);
    uint32_t lines = menu_lines_of_rings(&menu, hit_count, &rings);
    assert_int_equal(lines & ~(1U << 2), 0);
    return lines;
}

static const struct event_rings no_ring,
    pion = {1, .ring = {{-237.9F, 101.5F, 165.7F, .hits = 9}}},
    pion_and_electron = {2, .ring = {{-237.9F, 101.5F, 165.7F, .hits = 9}, {0, 0, 190, .hits = 14}}};

static void ranges_include_their_ends_and_may_be_open(void **state)
{
    assert_true(admits("a: hits 4..9", 4, pion) && admits("a: hits 4..9", 9, pion));
    assert_false(admits("a: hits 4..9", 3, pion) || admits("a: hits 4..9", 10, pion));
    assert_true(admits("a: hits 4..", 255, pion) && admits("a: hits ..4", 0, no_ring));
    assert_true(admits("a: radius_mm 165.7", 9, pion));
    assert_true(admits("a: momentum_gev 25..25.5, missing_mass2_gev2 0.018..0.0185, slope_x_mrad -14..-13.9",
                       9, pion));
    assert_true(admits("a:", 1, no_ring));
    assert_false(admits("", 9, pion));
}

static void one_ring_must_meet_all_ranges_of_an_alternative(void **state)
{
    assert_true(admits("a: radius_mm ..170, ring_hits 9, electrons 1, rings 2", 23, pion_and_electron));
    assert_true(admits("a: radius_mm 180.., ring_hits 14", 23, pion_and_electron));
    assert_false(admits("a: radius_mm ..170, ring_hits 14", 23, pion_and_electron));
    assert_true(admits("a: rings 5 | ring_hits 14", 23, pion_and_electron));
}

static void an_event_without_a_ring_meets_no_range_of_a_ring(void **state)
{
    assert_false(admits("a: momentum_gev ..40", 4, no_ring));
    assert_true(admits("a: momentum_gev ..40 | rings 0", 4, no_ring));
}

static void a_line_as_people_type_it_reads_as_a_clean_one(void **state)
{
    static const char *const lines[] = {"  a :rings\t1 ,HITS  4 .. 9.0 , ", "a: Rings 1..1,hits +4..9e0"};
    struct menu clean = menu_of("a: rings 1, hits 4..9");
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct menu typed = menu_of(lines[i]);
        assert_int_equal(typed.clause_count, 1);
        assert_memory_equal(typed.clause[0].range, clean.clause[0].range, sizeof(clean.clause[0].range));
    }
}

static void a_mistake_is_named_with_its_line(void **state)
{
    static const char *const cases[][2] = {
        {"bit7 = rings 1", "begins with a name"},
        {"bit7 = <b>: rings 1", "begins with a name"},
        {"bit7 = a: ring 1", "'ring' is not one of hits rings"},
        {"bit7 = a: rings", "rings needs a range"},
        {"bit7 = a: rings 1-2", "rings: '1-2' is not a number"},
        {"bit7 = a: radius_mm 100,5..120", "'5..120' is not one of"},
        {"bit7 = a: rings 1 hits 4", "is not a number"},
        {"bit7 = a: rings 1...2", "two dots"},
        {"bit7 = a: rings nan", "outside"},
        {"bit7 = a: rings 2..1", "ends before it begins"},
        {"bit7 = a: rings 1, rings 2", "two ranges"},
        {"bit7 = a: rings 1 |", "would admit every event"},
        {"bit7 = a: rings 1|rings 2|rings 3|rings 4|rings 5", "more than 4 alternatives"},
        {"bit7 = a: tracks 1", "needs tracks"},
        {"bit7 = a: rings 1 /10", "downscaled by the mask"},
        {"accept7 = a: /0", "outside"},
        {"bit3 = a: rings 1", "unknown setting"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_text("menu.ini", text("[menu]\n%s\n", cases[i][0]));
        struct process process = run("warptrig demo --settings menu.ini");
        assert_int_equal(process.status, 1);
        assert_contains(process.err, "menu.ini:2: ");
        assert_contains(process.err, cases[i][1]);
    }
}

static void a_menu_with_a_name_twice_or_too_many_alternatives_is_refused(void **state)
{
    assert_contains(run("warptrig demo --backend cpu --set bit10=twin: --set bit11=Twin:").err,
                    "named 'Twin'");
    const char *flags = "";
    for (int bit = 7; bit <= 11; bit++)
        flags = text("%s --set 'bit%d=b%d: hits 1|hits 2|hits 3|hits 4'", flags, bit, bit);
    assert_contains(run("warptrig demo --backend cpu %s", flags).err, "more than 16 alternatives");
}

static void offer(struct rig *rig, const char *line)
{
    struct menu menu = menu_of(line);
    assert_int_equal(pipe_set_menu(rig->level0->pipe, !rig->answerer->stream.log.menu_slot, &menu), 0);
    rig->answerer->menu_offered_ns = rig->level0->offline_now_ns - 1;
}

static unsigned primitives_in(const struct rig *rig, size_t first_answer, size_t end)
{
    unsigned count = 0;
    for (size_t i = first_answer; i < end; i++)
        count += rig->answers[i].judged;
    return count;
}

static void a_menu_offered_during_a_spill_waits_for_the_next(void **state)
{
    struct rig *rig = rig_open(2, 40, 10e6);
    rig_play(rig, 0, 20, NULL);
    offer(rig, "busy: hits 30..");
    rig_play(rig, 20, 40, NULL);
    for (size_t i = 0; i < rig->packet_count; i++)
        rig->packets[i].header.spill++;
    rig_play(rig, 0, 40, NULL);
    struct books books = rig_settle(rig);

    unsigned events = rig->truth.sent - rig->truth.empty - rig->truth.merged,
             busy = primitives_in(rig, 40, 80);
    assert_answers(rig, 40, 0, 40);
    assert_int_equal(primitives_in(rig, 0, 40), events);
    assert_in_range(busy, events / 10, events / 2);
    assert_int_equal(books.events_rejected, events - busy);
    assert_int_equal(books.lines[0], events);
    assert_false(books_show_loss(&books));
}

static void a_spill_whose_first_frame_came_before_the_offer_keeps_the_old_menu(void **state)
{
    struct rig *rig = rig_open(1, 20, 10e6);
    offer(rig, "none: hits 255");
    rig->answerer->menu_offered_ns = rig->level0->offline_now_ns + 1;
    assert_int_equal(BOOKED(rig_run(rig, NULL), events_rejected), 0);
    assert_true(rig->answerer->menu_offered_ns);
}

static void a_frame_of_too_many_events_does_not_overflow_if_few_are_admitted(void **state)
{
    struct rig *rig = rig_open(1, 10, 90e6);
    assert_int_equal(BOOKED(rig_run(rig, NULL), frames_overflowed), 10);

    rig = rig_open(1, 10, 90e6);
    offer(rig, "quiet: hits ..20");
    struct books books = rig_run(rig, NULL);
    assert_int_equal(books.frames_overflowed, 0);
    assert_true(books.events_judged > 10 * MTP_PRIMITIVES_MAX);
    assert_int_equal(books.lines[2], primitives_in(rig, 0, 10));
}

/* Worked out again from the CSV of rings. */
static void primitives_carry_the_bits_that_the_rings_call_for(void **state)
{
    run_ok(
        "warptrig gen -o spill.pcap --events 3000 && warptrig rings spill.pcap --backend cpu -o rings.csv");
    run_ok("warptrig trigger spill.pcap --backend cpu -o primitives.csv --set 'bit11=small: rings 2, "
           "radius_mm ..150'");
    char *wanted =
        run_ok("awk -F, 'NR > 1 { n[$1] += $5 != \"\"; small[$1] += $5 != \"\" && $5 <= 150; last = $1 } "
               "END { for (e = 0; e <= last; e++) print n[e] == 2 && small[e] ? 1 : 0 }' rings.csv")
            .out;
    assert_contains(wanted, "1");
    assert_string_equal(run_ok("awk -F, 'NR > 1 { print $4 ~ /^0x.[89a-f]/ ? 1 : 0 }' primitives.csv").out,
                        wanted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_include_their_ends_and_may_be_open),
        cmocka_unit_test(one_ring_must_meet_all_ranges_of_an_alternative),
        cmocka_unit_test(an_event_without_a_ring_meets_no_range_of_a_ring),
        cmocka_unit_test(a_line_as_people_type_it_reads_as_a_clean_one),
        cmocka_unit_test(a_mistake_is_named_with_its_line),
        cmocka_unit_test(a_menu_with_a_name_twice_or_too_many_alternatives_is_refused),
        cmocka_unit_test(a_menu_offered_during_a_spill_waits_for_the_next),
        cmocka_unit_test(a_spill_whose_first_frame_came_before_the_offer_keeps_the_old_menu),
        cmocka_unit_test(a_frame_of_too_many_events_does_not_overflow_if_few_are_admitted),
        cmocka_unit_test(primitives_carry_the_bits_that_the_rings_call_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
