/* NA62's own formats: M2EGP, and MEPs with TEL62 payloads. */
#include "common/base/random.h"
#include "formats/csv/geometry_csv.h"
#include "formats/events/m2egp.h"
#include "formats/mep/mep.h"
#include "tests/support/events.h"

#include <string.h>

static void m2egp_has_na62s_layout(void **state)
{
    static const uint8_t want[32] = {0x05, 0x04, 0x03, 0x02,     0x01, 3,    0xff, 0xff, 1,
                                     0,    0,    2,    [16] = 0, 0,    0x01, 0x06, 0x02, 0x06};
    struct hit hits[EVENT_HITS_MAX] = {{.channel = 0x601}, {.channel = 0}, {.channel = 0x602}};
    uint8_t bytes[M2EGP_EVENT_BYTES_MAX];
    assert_int_equal(m2egp_encode(bytes, 0x0102030405, hits, 3), sizeof(want));
    assert_memory_equal(bytes, want, sizeof(want));

    write_file("one.M2EGP", want, sizeof(want));
    assert_int_equal(read_events("one.M2EGP"), 0);
    assert_int_equal(events.time_fine[0], 0x0102030405);
    assert_int_equal(batch_hit_count(&events, 0), 3);
    assert_true(events.hits[0].channel == 0 && events.hits[2].channel == 0x602);

    assert_refused(m2egp_encode(bytes, -1, hits, 3), "times from 0");
    hits[0].channel = 2048;
    assert_refused(m2egp_encode(bytes, 0, hits, 3), "channels from 0 to 2047");
}

static void unknown_channels_are_left_out_and_counted(void **state)
{
    static const struct hit hits[] = {{.channel = 1}, {.channel = 500}, {.channel = 600}, {.channel = 2047}};
    uint8_t bytes[4 * M2EGP_EVENT_BYTES_MAX];
    size_t length = 0;
    for (unsigned count = 1; count <= 4; count++)
        length += m2egp_encode(bytes + length, 0, hits, count);
    write_file("gaps.m2egp", bytes, length);
    assert_int_equal(read_events("gaps.m2egp"), 0);
    assert_memory_equal(events.first_hit, ((uint32_t[]){0, 1, 2, 4, 6}), 5 * sizeof(uint32_t));
    assert_true(events.hits[4].channel == 1 && events.hits[5].channel == 600);
    assert_contains(run_ok("warptrig rings gaps.m2egp").err, "(such as 500; check --geometry): 4\n");
}

static void a_damaged_m2egp_is_refused(void **state)
{
    size_t length;
    write_simulated("long", 5000);
    char *bytes = read_file("long.m2egp", &length);
    assert_int_equal(read_events("long.m2egp"), 0);
    assert_int_equal(events.count, 5000);

    write_file("bad.m2egp", bytes, length - 1);
    assert_refused(read_events("bad.m2egp"), "bad.m2egp: event 4999 at byte ");
    assert_contains(error_message(), "the file ends inside it");
    bytes[8]++;
    write_file("bad.m2egp", bytes, length);
    assert_refused(read_events("bad.m2egp"), "event 0 at byte 0: the header says");
    write_text("bad.m2egp", "event,channel\n0,1\n0,2\n");
    assert_refused(read_events("bad.m2egp"), "not an M2EGP event");
}

/* A file in the making. */
static uint32_t words[1 << 20];
static size_t word_count;

enum { TIMESTAMP = 0x2ffff, PHYSICS = 0x04, END_OF_BURST = 0x8c };

/* A MEP of one event, in which FPGA 1 has a leading and a trailing edge on its channel 37, at `time_fine`
 * after the trigger. */
static void add_mep(unsigned board, uint32_t event, int time_fine, unsigned trigger_type)
{
    uint32_t when_fine = TIMESTAMP * 256 + time_fine, edge = 37 << 19 | (when_fine & 0x7ffff);
    const uint32_t packet[] = {
        MEP_SOURCE_RICH << 24 | event,
        board << 24 | 1 << 16 | 36,
        (event & 0xff) << 16 | 28,
        TIMESTAMP,
        1 << 24 | board << 16 | trigger_type << 8 | 0x02,
        1 << 16 | 1,
        3 << 16 | (when_fine >> 8 & 0xffff),
        4U << 28 | edge,
        5U << 28 | edge,
    };
    memcpy(words + word_count, packet, sizeof(packet));
    word_count += COUNT_OF(packet);
}

static void add_event(uint32_t event)
{
    for (unsigned board = 0; board < 4; board++)
        add_mep(board, event, board, PHYSICS);
}

static int read_meps(void)
{
    write_file("run.mep", words, word_count * sizeof(*words));
    word_count = 0;
    return read_events("run.mep");
}

static void edges_become_timed_hits_across_a_timestamps_wrap(void **state)
{
    for (unsigned board = 0; board < 4; board++)
        add_mep(board, 300, 200 + 30 * board, PHYSICS);
    assert_int_equal(read_meps(), 0);
    assert_int_equal(events.time_fine[0], TIMESTAMP * 256 + 200);
    assert_int_equal(batch_hit_count(&events, 0), 4);
    for (unsigned board = 0; board < 4; board++) {
        assert_int_equal(events.hits[board].channel, 512 * board + 128 + 37);
        assert_int_equal(events.hits[board].time_fine, 30 * board);
    }
}

static void boards_are_joined_in_any_order(void **state)
{
    for (unsigned board = 0; board < 4; board++)
        for (int event = 99; event >= 0; event--)
            if (event != 50 || board != 2)
                add_mep(board, event, event, PHYSICS);
    assert_int_equal(read_meps(), 0);
    assert_int_equal(events.count, 100);
    for (unsigned event = 0; event < 100; event++) {
        assert_int_equal(events.time_fine[event], TIMESTAMP * 256 + event);
        assert_int_equal(events.flaw[event], event == 50 ? EVENT_INCOMPLETE : EVENT_WHOLE);
    }
}

static void bursts_follow_each_other(void **state)
{
    static const uint32_t bursts[][2] = {
        {20, 1}, {10000, 1}, {20, 100000}, {20, 1}}; /* events, and their step */
    for (size_t burst = 0; burst < COUNT_OF(bursts); burst++) {
        for (uint32_t event = 0; event < bursts[burst][0]; event++)
            add_event(event * bursts[burst][1]);
        add_mep(0, bursts[burst][0], 0, END_OF_BURST);
    }
    assert_int_equal(read_meps(), 0);
    assert_int_equal(events.count, 10060);
    assert_int_equal(events.first_hit[events.count], 4 * 10060);
}

static void what_is_left_out_is_reported(void **state)
{
    for (unsigned board = 0; board < 5; board++)
        add_mep(board, 0, board == 1 ? -400 : 10, PHYSICS);
    add_mep(0, 1, 0, END_OF_BURST);
    add_mep(0, 2, 0, PHYSICS);
    words[word_count - 9] ^= 0x08 << 24; /* the straws' source ID */
    assert_int_equal(read_meps(), 0);
    assert_int_equal(events.count, 1);
    assert_int_equal(batch_hit_count(&events, 0), 3);
    const char *messages = run_ok("warptrig rings run.mep").err;
    assert_contains(messages, "(such as 2213; check --geometry): 1\n");
    assert_contains(messages, "too far from their trigger's time: 1\n");
    assert_contains(messages, "other detectors passed over: 1\n");
    assert_contains(messages, "special triggers passed over: 1\n");
}

static void a_damaged_mep_is_refused(void **state)
{
    static const struct {
        unsigned word;
        uint32_t flipped;
        const char *message;
    } cases[] = {
        {1, 0x40, "the file ends inside it"},
        {1, 0x24, "its header states a wrong length"},
        {1, 1 << 16, "leave 28 bytes"},
        {2, 0x20, "fragment 0 does not fit"},
        {2, 1 << 16, "not numbered as event 0"},
        {4, 1 << 24, "TEL62 format 0"},
        {4, 0x01, "ends before an FPGA"},
        {4, 0x02, "4 words follow"},
        {5, 1 << 24, "error block of FPGA 1"},
        {6, 3 << 16, "a slot of FPGA 1"},
        {7, 4U << 28, "no TDC word"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        add_event(0);
        words[27 + cases[i].word] ^= cases[i].flipped;
        assert_refused(read_meps(), "run.mep: packet 4 at byte 108: ");
        assert_contains(error_message(), cases[i].message);
    }
}

static void flipped_bits_are_refused_or_give_known_channels(void **state)
{
    struct random random = {1};
    for (int round = 0; round < 100; round++) {
        add_event(0);
        add_event(1);
        words[random_below(&random, word_count)] ^= 1U << random_below(&random, 32);
        if (read_meps())
            assert_contains(error_message(), "run.mep: packet ");
        for (size_t hit = 0; hit < events.first_hit[events.count]; hit++)
            assert_int_equal(geometry.tube[events.hits[hit].channel].state, TUBE_LIVE);
    }
}

static void na62s_events_are_the_same_in_both_formats(void **state)
{
    const char *map = data_file("rich/channels.csv"), *mep = data_file("rich/na62-events.mep");
    assert_int_equal(geometry_load(&geometry, map), 0);
    assert_int_equal(read_events(mep), 0);
    assert_int_equal(events.count, 64);
    assert_int_equal(events.first_hit[64], 3178 / 2); /* NA62's decoder counts both edges */

    const char *rings = text("warptrig rings --no-hit-times --geometry %s", map),
               *untimed = "cut -d, -f1,3-7";
    const char *want = run_ok("%s %s | %s", rings, data_file("rich/na62-events.m2egp"), untimed).out;
    assert_contains(want, "\n63,");
    assert_string_equal(run_ok("%s %s | %s", rings, mep, untimed).out, want);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(m2egp_has_na62s_layout),
        cmocka_unit_test(unknown_channels_are_left_out_and_counted),
        cmocka_unit_test(a_damaged_m2egp_is_refused),
        cmocka_unit_test(edges_become_timed_hits_across_a_timestamps_wrap),
        cmocka_unit_test(boards_are_joined_in_any_order),
        cmocka_unit_test(bursts_follow_each_other),
        cmocka_unit_test(what_is_left_out_is_reported),
        cmocka_unit_test(a_damaged_mep_is_refused),
        cmocka_unit_test(flipped_bits_are_refused_or_give_known_channels),
        cmocka_unit_test(na62s_events_are_the_same_in_both_formats),
    };
    return cmocka_run_group_tests(tests, use_defaults, NULL);
}
