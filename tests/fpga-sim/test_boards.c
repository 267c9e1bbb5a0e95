#include "common/base/clock.h"
#include "tests/support/mtp_spills.h"

#include <math.h>

struct outcome {
    json_t *injected, *books;
    double frames;
};

static struct outcome inject(const char *faults)
{
    write_text("faults.ini", faults);
    json_t *sent = json_of("sim boards -o faulty.pcap --events 30000 --settings faults.ini");
    json_t *received = json_done("trigger faulty.pcap --backend cpu --finder fit -o primitives.csv");
    struct outcome outcome = {json_object_get(sent, "injected"), json_object_get(received, "books"),
                              json_at(sent, "frames")};
    assert_count(outcome.books, "packets.in", json_at(sent, "packets"));
    assert_count(outcome.books, "frames_answered", outcome.frames);
    return outcome;
}

static double damaged_frames(struct outcome outcome)
{
    return json_at(outcome.books, "frames_incomplete") + json_at(outcome.books, "frames_missing");
}

static void assert_losses_are_seen(struct outcome outcome, const char *fault, double least)
{
    double lost = json_at(outcome.injected, fault);
    assert_true(lost >= least);
    assert_count(outcome.books, "packets.used", json_at(outcome.injected, "packets_made") - lost);
    assert_count(outcome.injected, "frames_damaged", damaged_frames(outcome));
}

static void lost_packets_make_as_many_frames_incomplete(void **state)
{
    assert_losses_are_seen(inject("[faults]\nloss_share = 0.02"), "packets_lost", 20);
    assert_losses_are_seen(inject("[faults]\nburst_share = 0.005\nburst_packets = 7"),
                           "packets_lost_in_burst", 28);
}

static void flipped_bits_fail_the_checksum(void **state)
{
    struct outcome outcome = inject("[faults]\nflip_share = 0.05");
    assert_losses_are_seen(outcome, "packets_flipped", 60);
    assert_count(outcome.books, "packets.bad_checksum", json_at(outcome.injected, "packets_flipped"));
}

static void a_link_that_goes_down_is_named(void **state)
{
    struct outcome outcome = inject("[faults]\ndown_board = 2\ndown_from_frame = 100\ndown_frames = 20");
    assert_losses_are_seen(outcome, "packets_link_down", 20);
    assert_count(outcome.books, "frames_lacking_board.2", 20);

    outcome = inject("[faults]\ndown_board = 3\ndown_from_frame = 100\ndown_frames = 200");
    assert_count(outcome.injected, "frames_damaged", 200);
    assert_count(outcome.books, "packets.late", 0);
    assert_count(outcome.books, "frames_lacking_board.3", 200);
}

static void duplicates_and_mild_reordering_change_no_primitive(void **state)
{
    inject("");
    const char *clean = read_file("primitives.csv", NULL);

    /* The copy of a packet that completes its frame is late. */
    struct outcome outcome = inject("[faults]\nduplicate_share = 0.05");
    assert_true(json_at(outcome.injected, "packets_duplicated") > 60);
    assert_count(outcome.injected, "packets_duplicated",
                 json_at(outcome.books, "packets.duplicate") + json_at(outcome.books, "packets.late"));
    assert_string_equal(read_file("primitives.csv", NULL), clean);

    outcome = inject("[faults]\nreorder_share = 0.05\nreorder_frames = 5");
    assert_true(json_at(outcome.injected, "packets_reordered") > 60);
    assert_count(outcome.books, "packets.used", json_at(outcome.injected, "packets_made"));
    assert_string_equal(read_file("primitives.csv", NULL), clean);
}

static void packets_held_past_the_lag_are_late(void **state)
{
    struct outcome outcome = inject("[faults]\nreorder_share = 0.02\nreorder_frames = 60");
    assert_true(json_at(outcome.injected, "packets_reordered") > 20);
    assert_count(outcome.books, "packets.late", json_at(outcome.injected, "packets_reordered"));
}

static void a_link_carries_its_line_rate_and_drops_the_rest(void **state)
{
    assert_count(inject("[boards]\nboard_link_gbps = 10").injected, "frames_damaged", 0);
    struct outcome outcome = inject("[boards]\nboard_link_gbps = 0.5\nboard_buffer_bytes = 4000");
    assert_losses_are_seen(outcome, "packets_overflowed", 300);

    /* All four links are full; each packet takes 24 more bytes on the line, and the buffers drain at the end.
     */
    json_t *capture = json_of("inspect faulty.pcap");
    double bytes = json_at(capture, "bits_per_s") / 8 * json_at(capture, "duration_s") +
                   24 * json_at(capture, "packets");
    assert_near(bytes, 4 * (0.5 / 8 * outcome.frames * FRAME_NS + 3000), 4 * 1000);
}

static void seeds_repeat_and_spills_differ(void **state)
{
    const char *command = "warptrig sim boards --events 2000 --set loss_share=0.1";
    run_ok("%s -o a.pcap && %s -o b.pcap --primitives p.pcap && cmp a.pcap b.pcap", command, command);
    run_ok("%s -o c.pcap --set fault_seed=2 && ! cmp a.pcap c.pcap", command);
    run_ok("warptrig gen --events 2000 --set loss_share=0.1 -o d.pcap && cmp a.pcap d.pcap");

    json_t *one = json_of("sim boards -o e.pcap --events 2000");
    json_t *sent = json_of("sim boards -o e.pcap --events 2000 --spills 3");
    json_t *received = json_of("trigger e.pcap --backend cpu --finder fit");
    assert_count(received, "spills", 3);
    assert_count(received, "books.events_judged",
                 6000 - json_at(sent, "events_empty") - json_at(sent, "events_merged"));
    assert_int_not_equal(json_at(sent, "events_merged"), 3 * json_at(one, "events_merged"));
}

static void the_classic_primitive_counts_hits(void **state)
{
    write_text("hits.csv",
               "event,channel\n0,1\n1,1\n1,2\n2,1\n2,2\n2,3\n2,4\n2,5\n2,600\n2,601\n2,602\n2,603\n");
    run_ok("warptrig sim boards --from hits.csv --events 30 --rate 10kHz --primitives classic.pcap");
    json_t *result = json_of("sim l0tp classic.pcap --reference talk --set mask0=talk --set mask1=talk:0 "
                             "--set mask2=talk:1 --set mask3=");
    assert_count(result, "masks.mask0.sent", 20);
    assert_count(result, "masks.mask1.sent", 10);
    assert_count(result, "masks.mask2.sent", 0);
}

static void settings_that_cannot_be_modelled_are_refused(void **state)
{
    const char *const cases[][2] = {
        {"hot_channels=500", "hot_channels: the geometry has no channel 500"},
        {"board_offsets_ns=0,0,0,0,1", "the geometry has no board 4"},
        {"down_board=9 --set down_frames=1", "the geometry has no board 9"},
        {"spot_offsets_mm=3", "an x and a y"},
        {"dead_channels=1.5", "'1.5' is not a whole number"},
        {"board_offsets_ns=1,,2", "'' is not a number"},
        {"board_offsets_ns=0,-2", "-2 is outside 0 to 100000"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct process process = run("warptrig sim boards -o none.pcap --set %s", cases[i][0]);
        assert_int_not_equal(process.status, 0);
        assert_contains(process.err, cases[i][1]);
    }
    assert_int_not_equal(run("ls none.pcap*").status, 0);
}

static void clashing_files_and_flags_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {"gen --from - -o kept.pcap <kept.pcap", "kept.pcap is named twice"},
        {"sim boards --from - --primitives kept.pcap <kept.pcap", "kept.pcap is named twice"},
        {"gen -o /dev/stderr --truth /dev/stderr", "named twice"},
        {"sim boards -o new.pcap --primitives new.pcap", "named twice"},
        {"run --port memif:unused -o new.pcap --record new.pcap", "named twice"},
        {"trigger kept.pcap -o new.csv --rings new.csv", "named twice"},
        {"trigger kept.pcap -o kept.pcap.ini", "the recording's settings"},
        {"sim l0tp kept.pcap ./kept.pcap", "would count twice"},
        {"sim l0tp kept.pcap --spills 1", "are for a --port"},
        {"sim boards -o new.pcap --speed 0.1", "are for a --port"},
        {"gen -o - --truth -", "standard output"},
        {"gen -o /dev/stdout --json", "standard output"},
        {"sim boards -o /dev/stdout", "standard output"},
    };
    run_ok("warptrig gen -o kept.pcap --events 100 && cp kept.pcap copy.pcap");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct process refused = run("warptrig %s", cases[i][0]);
        assert_contains(refused.err, cases[i][1]);
        assert_int_equal(refused.status, 2);
    }
    run_ok("cmp kept.pcap copy.pcap && ! ls new.* && warptrig gen --from - -o other.pcap <kept.pcap");
}

static void a_fault_that_never_occurred_is_said(void **state)
{
    const char *const cases[][2] = {
        {"gen --set loss_share=1e-9", "loss_share"},
        {"sim boards --set flip_share=1e-9", "flip_share"},
        {"sim boards --set reorder_share=1 --set reorder_frames=500", "reorder_share"},
        {"sim boards --set down_from_frame=9000 --set down_frames=5", "down_from_frame"},
        {"sim boards --set down_board=2", "down_board"},
        {"sim boards --set hot_channels=3 --set hot_share=0", "hot_channels"},
        {"sim boards --trigger-rate 1MHz --set loss_share=0.5", "loss_share"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(run_ok("warptrig %s --events 500 -o unmet.pcap", cases[i][0]).err,
                        text("'%s' was asked for, but never occurred", cases[i][1]));
    assert_string_equal(
        run_ok("warptrig sim boards --events 500 -o met.pcap --set loss_share=0.5 --set down_frames=1").err,
        "");
}

static void a_name_that_promises_another_format_is_refused(void **state)
{
    const char *const commands[] = {
        "gen -o odd.pcap.gz",
        "gen -o odd.pcapng",
        "gen -o /dev/null --truth odd.parquet",
        "sim boards --primitives odd.pcap.ZST",
        "sim boards --trigger-rate 1MHz -o odd.mep.xz",
        "sim l0tp some.pcap -o odd.pcap",
        "rings some.pcap -o odd.csv.gz",
        "rings some.pcap --plot odd.png",
        "trigger some.pcap -o odd.parquet",
        "trigger some.pcap --mtps odd.pcap.gz",
        "calibrate some.pcap -o odd.xlsx",
        "replay some.pcap --port memif:unused --html odd.pdf",
        "run --port memif:unused -o odd.root",
        "run --port memif:unused --record odd.pcap.lz4",
        "run --port memif:unused --level l1 -o odd.mep.gz",
    };
    run_ok("warptrig gen -o some.pcap --events 100 --truth some.txt");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        struct process refused = run("timeout 20 warptrig %s", commands[i]);
        assert_contains(refused.err, " would not be ");
        assert_int_equal(refused.status, 2);
        assert_string_equal(run("ls odd*").out, "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lost_packets_make_as_many_frames_incomplete),
        cmocka_unit_test(flipped_bits_fail_the_checksum),
        cmocka_unit_test(a_link_that_goes_down_is_named),
        cmocka_unit_test(duplicates_and_mild_reordering_change_no_primitive),
        cmocka_unit_test(packets_held_past_the_lag_are_late),
        cmocka_unit_test(a_link_carries_its_line_rate_and_drops_the_rest),
        cmocka_unit_test(seeds_repeat_and_spills_differ),
        cmocka_unit_test(the_classic_primitive_counts_hits),
        cmocka_unit_test(settings_that_cannot_be_modelled_are_refused),
        cmocka_unit_test(clashing_files_and_flags_are_refused),
        cmocka_unit_test(a_fault_that_never_occurred_is_said),
        cmocka_unit_test(a_name_that_promises_another_format_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
