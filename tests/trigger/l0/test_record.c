/* `run --record`, and what can be done with a recording. The speed gives the deadline more than a second. */
#include "tests/support/captures.h"

#include <signal.h>

#define SLOW "--speed 0.0004"

/* Returns the trigger's summary. The file "over" appears when the replay ends. */
static json_t *replay_to_trigger(const char *replay_flags, const char *run_flags)
{
    const char *both = "--port memif:./socket --priority 0 --queues 2";
    struct process trigger =
        start("exec warptrig run %s --backend cpu --json --spills 1 " SLOW " %s", both, run_flags);
    await_message(&trigger, "ready on");
    run_ok("warptrig replay %s %s && touch over", replay_flags, both);
    json_t *summary = finish_done(&trigger);
    assert_int_equal(trigger.status, json_is_true(json_object_get(summary, "nothing_lost")) ? 0 : 3);
    return summary;
}

static void a_recording_is_reproduced_offline_and_live(void **state)
{
    run_ok("awk 'BEGIN { print \"channel,disk,x_mm,y_mm,t0_ns\"; for (c = 0; c < 1600; c++) print c \",0,\" "
           "c %% 40 * 18.1 - 350 \",\" int(c / 40) * 18.1 - 350 \",\" c %% 3 / 10 }' >map.csv");
    run_ok("mkdir kept && warptrig gen -o gen.pcap --events 3000 --geometry map.csv");
    json_t *live = replay_to_trigger(
        "gen.pcap " SLOW,
        "--geometry map.csv --set merge_window_ns=4 --record kept/r.pcap --record-buffer 8 -o live.csv");
    double frames = json_at(live, "books.frames_answered");
    assert_true(frames > 40);
    assert_int_equal(json_at(live, "recorded.packets"), json_at(live, "books.packets.in") + frames);
    assert_int_equal(json_at(live, "recorded.packets_missed"), 0);
    run_ok("rm map.csv && mv kept moved");

    json_t *inspected =
        parse_json(run_ok("warptrig inspect moved/r.pcap --settings moved/r.pcap.ini --json").out);
    assert_int_equal(json_at(inspected, "answers.answered"), frames);
    assert_int_equal(json_at(inspected, "answers.unmatched"), 0);

    json_t *offline = parse_json(run_ok("warptrig trigger moved/r.pcap --rings offline.csv --json").out);
    assert_int_equal(json_at(offline, "answers_reproduced"), frames);
    run_ok("cmp live.csv offline.csv");
    offline = parse_json(
        run_ok("warptrig trigger moved/r.pcap --settings moved/r.pcap.ini --set merge_window_ns=9 --json")
            .out);
    assert_true(json_at(offline, "answers_reproduced") < frames);

    replay_to_trigger("moved/r.pcap", "--settings moved/r.pcap.ini -o again.csv");
    run_ok("cmp live.csv again.csv");
}

static void raw_hits_are_replayed_and_recorded_too(void **state)
{
    run_ok("warptrig gen -o gen.pcap --events 3000 --input trb3");
    json_t *live = replay_to_trigger("gen.pcap --input trb3 " SLOW,
                                     "--input trb3 --record raw.pcap --record-buffer 8 -o live.csv");
    json_t *offline = parse_json(run_ok("warptrig trigger raw.pcap --rings offline.csv --json").out);
    assert_true(json_at(live, "books.events_judged") > 2500);
    assert_int_equal(json_at(offline, "answers_reproduced"), json_at(live, "books.frames_answered"));
    run_ok("cmp live.csv offline.csv");
}

static void raw_hits_may_reach_a_port_in_ip_fragments(void **state)
{
    run_ok("warptrig gen -o gen.pcap --events 2000 --input tel62 && warptrig trigger gen.pcap --input tel62 "
           "--rings offline.csv -o /dev/null");
    const char *pieces = disguise_capture(&(struct disguise){"pieces", .fragment_bytes = 1480}, "gen.pcap");
    struct process trigger = start(
        "exec warptrig run --port memif:./socket --priority 0 --backend cpu --json --spills 1 --input tel62 "
        "--ip 192.0.2.2 -o live.csv --speed 0.001");
    await_message(&trigger, "ready on");
    run_done("warptrig replay %s --fix-checksums --port memif:./socket --priority 0 --speed 0.001", pieces);
    finish_done(&trigger); /* the sender takes no answers to these */
    run_ok("cmp live.csv offline.csv");
}

/* The pipe is not read until the replay is over. */
static void a_stalled_disk_costs_packets_of_the_recording_only(void **state)
{
    run_ok("warptrig gen -o gen.pcap --events 40000 && mkfifo pipe && rm -f over");
    struct process reader = start("exec <pipe; until [ -e over ]; do sleep 0.1; done; cat >piped.pcap");
    json_t *live = replay_to_trigger("gen.pcap " SLOW " --rate 4000", "--record pipe --record-buffer 1");
    finish(&reader);
    double written = json_at(live, "recorded.packets"), missed = json_at(live, "recorded.packets_missed");
    assert_true(missed > 0);
    assert_true(json_is_false(json_object_get(live, "nothing_lost")));
    assert_int_equal(written + missed,
                     json_at(live, "books.packets.in") + json_at(live, "books.frames_answered"));
    assert_int_equal(json_at(parse_json(run_done("warptrig inspect piped.pcap --json").out), "packets"),
                     written);
}

/* As timeout(1) sends them: one to the process, one to its group. */
static void two_signals_together_keep_the_recording(void **state)
{
    struct process trigger = start(
        "exec warptrig run --port memif:./socket --priority 0 --backend cpu --json --record twice.pcap");
    await_message(&trigger, "ready on");
    run_ok("kill -STOP %d; kill -TERM %d; kill -INT %d; kill -CONT %d", trigger.pid, trigger.pid, trigger.pid,
           trigger.pid);
    finish_ok(&trigger);
    run_ok("test -s twice.pcap");
}

#define PATIENT "--port memif:./socket --priority 0 --speed 0.002"

static struct process start_recorder(const char *path)
{
    struct process trigger =
        start("exec warptrig run " PATIENT
              " --set deadline_us=1e6 --backend cpu --json --record-buffer 8 --record %s",
              path);
    await_message(&trigger, "ready on");
    return trigger;
}

static void send_spill(void)
{
    run_done("warptrig gen -o gen.pcap --events 3000 && warptrig replay gen.pcap " PATIENT);
}

static void a_full_disk_is_reported_at_once_and_what_was_written_stays(void **state)
{
    struct process trigger = start_recorder("full.pcap");
    run_ok("prlimit --fsize=50000 --pid %d", trigger.pid);
    send_spill();
    await_message(&trigger, "full.pcap: File too large");
    json_t *live = interrupt_done(&trigger);
    assert_int_equal(trigger.status, 3);
    double written = json_at(live, "recorded.packets"), missed = json_at(live, "recorded.packets_missed");
    assert_true(written > 20);
    assert_int_equal(written + missed,
                     json_at(live, "books.packets.in") + json_at(live, "books.frames_answered"));
    assert_int_equal(json_at(json_done("inspect full.pcap"), "packets"), written);

    struct process offline = run_done("warptrig trigger full.pcap --backend cpu");
    assert_contains(offline.err, text("full.pcap lacks %.0f packets", missed));
    assert_contains(offline.err, "the recording is not whole");
}

static void a_killed_run_leaves_its_recording_and_the_next_keeps_it(void **state)
{
    struct process trigger = start_recorder("killed.pcap");
    run_ok("grep -q 'geometry = killed.pcap.geometry.csv' killed.pcap.ini");
    assert_contains(run("warptrig run --port memif:./other --record killed.pcap").err, "by another run");
    send_spill();
    run_ok("timeout 60 sh -c 'until warptrig inspect killed.pcap --json | grep -q \"answered.: 46\"; do "
           "sleep 0.1; done'");
    kill(trigger.pid, SIGKILL);
    finish(&trigger);
    struct process offline = run_done("warptrig trigger killed.pcap --backend cpu --json");
    assert_contains(offline.err, "its run was killed");
    assert_int_equal(json_at(parse_json(offline.out), "answers_reproduced"), 46);
    run_ok("mkdir copy && cp killed.pcap* copy");

    /* One run fails to start, one records nothing, and one records. The second finds the socket left over. */
    const char *is_in_place = "for f in killed.pcap*; do cmp $f copy/$f || exit; done; test -s killed.pcap";
    assert_int_equal(
        run("warptrig run --port nowhere0 --backend cpu --record-buffer 1 --record killed.pcap").status, 1);
    run_ok("%s", is_in_place);
    trigger = start_recorder("killed.pcap");
    interrupt_ok(&trigger);
    run_ok("%s", is_in_place);
    trigger = start_recorder("killed.pcap");
    send_spill();
    interrupt_ok(&trigger);
    assert_contains(trigger.err, "killed.pcap.old1/");
    run_ok("diff -r copy killed.pcap.old1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recording_is_reproduced_offline_and_live),
        cmocka_unit_test(raw_hits_are_replayed_and_recorded_too),
        cmocka_unit_test(raw_hits_may_reach_a_port_in_ip_fragments),
        cmocka_unit_test(a_stalled_disk_costs_packets_of_the_recording_only),
        cmocka_unit_test(two_signals_together_keep_the_recording),
        cmocka_unit_test(a_full_disk_is_reported_at_once_and_what_was_written_stays),
        cmocka_unit_test(a_killed_run_leaves_its_recording_and_the_next_keeps_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
