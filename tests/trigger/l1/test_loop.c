/* The closed loop: beam, L0 trigger, L0TP, MEPs, L1 and L2, through files and as processes. */
#include "tests/support/mtp_spills.h"

#include <unistd.h>

#define LOOP "--settings loop.ini"
#define SLOWLY "--speed 0.002"

static int write_settings(void **state)
{
    write_text("loop.ini", "[finder]\nbackend = cpu\n"
                           "[kaons]\ndecay = pinunu\nforced_share = 0.2\n"
                           "[l0tp]\nmask1 = rich !muv3 !lkr:8\nmask2 = rich /200\nmask3 =\ncontrol_mask =\n"
                           "[menu]\naccept0 = pion: tracks 1, momentum_gev 15..35, mass_gev 0.13..0.2\n"
                           "accept1 =\naccept2 =\n");
    return 0;
}

static void assert_all_are_built(const json_t *farm, const json_t *l0tp, const json_t *boards)
{
    assert_count(boards, "triggers", json_at(l0tp, "triggers"));
    assert_count(farm, "books.packets.used", json_at(boards, "packets"));
    assert_count(farm, "books.events.in", json_at(boards, "triggers") + json_at(boards, "special_triggers"));
    assert_count(farm, "books.events.special", json_at(boards, "special_triggers"));
    assert_true(json_is_true(json_object_get(farm, "nothing_lost")));
}

/* A fifth of the beam is pi nu nu, of which about 29% are in the acceptance and most of those are kept. */
static void the_loop_closes_through_files(void **state)
{
    const char *beam = LOOP " --events 5000 --seed 9";
    run_ok("warptrig sim boards %s --spills 2 -o boards.pcap --primitives others.pcap", beam);
    assert_string_equal(run_ok("warptrig trigger boards.pcap " LOOP " --mtps rich.pcap").out, "");
    json_t *l0tp = json_of("sim l0tp rich.pcap others.pcap " LOOP " -o triggers.csv");
    json_t *boards = json_of("sim boards %s --triggers triggers.csv -o meps.pcap", beam);
    json_t *farm = json_of("trigger --level l1 meps.pcap " LOOP);
    assert_all_are_built(farm, l0tp, boards);
    assert_count(boards, "bursts", 2);
    assert_count(l0tp, "dropped_late", 0);
    assert_in_range(json_at(farm, "lines.pion"), 0.6 * 0.29 * 2000, 1.3 * 0.29 * 2000);
    assert_true(json_at(farm, "books.events.rejected") > json_at(farm, "lines.pion"));
    assert_near(json_at(farm, "books.events.sample"), json_at(l0tp, "masks.mask2.sent"),
                json_at(farm, "books.events.l0_unjudged") + 8);

    run_ok("warptrig sim l0tp rich.pcap others.pcap " LOOP
           " -o - | warptrig sim boards %s --triggers - -o piped.pcap",
           beam);
    run_ok("cmp meps.pcap piped.pcap");

    struct process other =
        run("warptrig sim boards %s --seed 10 --triggers triggers.csv -o other.pcap", LOOP " --events 5000");
    assert_int_equal(other.status, 1);
    assert_contains(other.err, "most triggers of burst 0 have no particle");
    assert_int_not_equal(access("other.pcap", F_OK), 0);
}

/* Whatever the host's timing does at L0, every trigger that the L0TP sends is built and judged. */
static void the_loop_closes_live(void **state)
{
    const char *beam = LOOP " --events 4000";
    int id = getpid();
    run_ok("warptrig sim boards %s --primitives others.pcap", beam);
    struct process farm =
        start("exec warptrig run --level l1 " LOOP " --json --port memif:farm%d -o kept.mep "
              "--set event_timeout_ms=200000 --set burst_gap_ms=200000",
              id);
    struct process trigger = start(
        "exec warptrig run " LOOP " --json " SLOWLY " --port memif:l0tp%d --port memif:boards%d", id, id);
    await_message(&farm, "ready on");
    await_message(&trigger, "ready on");
    struct process l0tp = start(
        "warptrig sim l0tp others.pcap " LOOP " " SLOWLY " --port memif:l0tp%d --spills 1 --json -o - | "
        "warptrig sim boards %s " SLOWLY " --triggers - --as-live --port memif:farm%d --json",
        id, beam, id);
    await_message(&l0tp, "ready on");
    run_ok("warptrig sim boards %s " SLOWLY " --port memif:boards%d --one-way", beam, id);
    json_t *boards = finish_ok(&l0tp);
    interrupt_ok(&trigger);
    assert_true(json_at(boards, "triggers") > 0);
    assert_all_are_built(interrupt_ok(&farm), parse_json(l0tp.err), boards);
}

static void events_trigger_at_a_given_rate(void **state)
{
    json_t *boards = json_of(
        "sim boards --beam kaons --events 10000 --trigger-rate 1MHz --spills 2 --mep-events 4 -o all.mep");
    assert_near(json_at(boards, "triggers"), 2000, 4);
    assert_near(json_at(boards, "rate_hz"), 1e6, 1e4);
    assert_near(json_at(boards, "packets"), 37 * 2004 / 4.0, 3 * 37);
    assert_count(json_of("trigger --level l1 all.mep --backend cpu"), "books.events.in",
                 json_at(boards, "triggers") + 4);
}

/* Live as in a capture, each spill has particles of its own. */
static void as_live_gives_each_spill_its_own_particles(void **state)
{
    run_ok("warptrig sim boards --events 2000 --spills 2 --primitives two.pcap");
    run_ok(
        "warptrig sim l0tp two.pcap --reference talk --set mask0=talk --set mask1= --set mask2= --set mask3= "
        "--set control_mask= -o two.csv && sed '/^1,/d; s/^0,/1,/' two.csv > moved.csv");
    run_ok("warptrig sim boards --events 2000 --triggers two.csv --as-live -o two.mep");
    assert_contains(run("warptrig sim boards --events 2000 --triggers moved.csv --as-live -o moved.mep").err,
                    "have no particle");
}

static void a_trigger_file_needs_only_times_and_bad_ones_are_refused(void **state)
{
    write_text("few.csv", "\xef\xbb\xbf"
                          "Fine time;Timestamp\r\n7;100\r\n0x20;250\r\n");
    assert_count(json_of("sim boards --events 100 --triggers few.csv -o few.mep"), "triggers", 2);

    static const char *const bad[][2] = {
        {"", "bad.csv holds no trigger"},
        {"0,5,256,1\n", "bad.csv:2: fine_time '256'"},
        {"0,5.5,0,1\n", "bad.csv:2: timestamp '5.5'"},
        {"0,5,0,0x100\n", "bad.csv:2: word '0x100'"},
        {"1,5,0,1\n0,6,0,1\n", "bad.csv:3: "},
        {"0,900000,0,1\n0,5,0,1\n", "bad.csv:3: timestamp 5 is out of order"},
        {"0,5,0,0x23\n0,6,0,1\n", "bad.csv:3: burst 0 has ended"},
    };
    for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++) {
        write_text("bad.csv", text("burst,timestamp,fine_time,word\n%s", bad[i][0]));
        struct process refused = run("warptrig sim boards --events 100 --triggers bad.csv -o bad.mep");
        assert_int_equal(refused.status, 1);
        assert_contains(refused.err, bad[i][1]);
        assert_int_not_equal(access("bad.mep", F_OK), 0);
    }
    static const char *const misuse[] = {"--triggers few.csv --trigger-rate 1kHz", "--trigger-rate 11MHz",
                                         "--as-live", "--trigger-rate 1MHz --primitives p.pcap",
                                         "--trigger-rate 1MHz --queues 2 --mep-events 3"};
    for (size_t i = 0; i < sizeof(misuse) / sizeof(*misuse); i++)
        assert_int_equal(run("warptrig sim boards -o bad.mep %s", misuse[i]).status, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_loop_closes_through_files),
        cmocka_unit_test(the_loop_closes_live),
        cmocka_unit_test(events_trigger_at_a_given_rate),
        cmocka_unit_test(as_live_gives_each_spill_its_own_particles),
        cmocka_unit_test(a_trigger_file_needs_only_times_and_bad_ones_are_refused),
    };
    return cmocka_run_group_tests(tests, write_settings, NULL);
}
