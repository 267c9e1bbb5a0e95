/* Captures whose timestamps leap forward. */
#include "common/base/clock.h"
#include "fpga-sim/settings/models.h"
#include "pcap-replay/feed.h"
#include "tests/support/captures.h"

#include <string.h>
#include <unistd.h>

static const int64_t leap_ns = 3 * 3600LL * NS_PER_S;

/* From packet `first` on, counted from 1, the times are later. A foreign packet may be the first to show it.
 */
static void write_leaping(const char *path, const char *original, uint64_t first, bool with_foreign)
{
    struct capture_reader *reader;
    struct fixture fixture = fixture_open(path);
    assert_int_equal(capture_open(&reader, original), 0);
    for (struct capture_packet packet; capture_next_packet(reader, &packet) > 0;) {
        int64_t time_ns = FIXTURE_START_NS + packet.time_ns + (packet.number >= first ? leap_ns : 0);
        if (with_foreign && packet.number == first)
            fixture_add(fixture, time_ns, 53, "?", 1);
        capture_write(fixture.writer, time_ns, packet.bytes, packet.captured_bytes);
    }
    capture_close(reader);
    fixture_close(fixture);
}

static int64_t length_ns_of(const char *path)
{
    static struct settings settings;
    static struct feed feed;
    settings_default(&settings);
    memset(&feed, 0, sizeof(feed));
    struct feed_config config = {.paths = {1, (const char *[]){path}},
                                 .settings = &settings,
                                 .mep_port = PORT_MEP,
                                 .buffer_bytes = 1 << 26};
    assert_int_equal(feed_open(&feed, &config), 0);
    int64_t length_ns = feed.tape.last_ns;
    feed_close(&feed);
    return length_ns;
}

static void a_step_within_a_spill_changes_no_answer(void **state)
{
    run_ok("warptrig gen -o clean.pcap --events 2000");
    const char *answers = run_ok("warptrig trigger clean.pcap --backend cpu").out;
    for (uint64_t first = 41; first <= 44; first++) { /* between frames, and within one */
        write_leaping("step.pcap", "clean.pcap", first, first % 2);
        struct process trigger = run_ok("warptrig trigger step.pcap --backend cpu");
        assert_string_equal(trigger.out, answers);
        assert_contains(trigger.err, "its clock was set forward");
        assert_in_range(length_ns_of("step.pcap"), 1, length_ns_of("clean.pcap"));
    }
}

static void a_step_among_meps_is_left_out_too(void **state)
{
    run_ok("warptrig sim boards -o meps.pcap --events 2000 --trigger-rate 1MHz");
    write_leaping("step.pcap", "meps.pcap", 100, false);
    assert_in_range(length_ns_of("step.pcap"), 1, length_ns_of("meps.pcap"));
}

static void a_pause_between_spills_is_kept(void **state)
{
    struct fixture fixture = fixture_open("two.pcap");
    for (int packet = 0; packet < 2 * 10 * 4; packet++)
        fixture_add_board(fixture, packet / 4 * 6387LL, packet / 40, packet / 4 % 10, packet % 4);
    fixture_close(fixture);
    write_leaping("pause.pcap", "two.pcap", 41, true);
    assert_int_equal(length_ns_of("pause.pcap"), leap_ns + length_ns_of("two.pcap"));
}

static void replay_says_that_it_waits(void **state)
{
    fixture_random("random.pcap", 4);
    write_leaping("pause.pcap", "random.pcap", 3, false);
    struct process trigger = start("exec warptrig run --port memif:t%d --backend cpu --json", getpid());
    await_message(&trigger, "ready on");
    struct process replay = start("exec warptrig replay pause.pcap --port memif:t%d --json", getpid());
    await_message(&replay, "the next packet is due in 10,");
    assert_int_equal(json_at(interrupt_ok(&replay), "packets_sent"), 2);
    interrupt_done(&trigger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_within_a_spill_changes_no_answer),
        cmocka_unit_test(a_step_among_meps_is_left_out_too),
        cmocka_unit_test(a_pause_between_spills_is_kept),
        cmocka_unit_test(replay_says_that_it_waits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
