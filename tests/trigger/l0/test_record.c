/* `run --record`, and what can be done with a recording. The speed gives the deadline more than a second. */
#include "tests/support/support.h"

#define SLOW "--speed 0.0004"

/* Returns the trigger's summary. The file "over" appears when the replay ends. */
static json_t *replay_to_trigger(const char *replay_flags, const char *run_flags)
{
    const char *both = "--port memif:./socket --priority 0 --queues 2";
    struct process trigger =
        start("exec warptrig run %s --backend cpu --json --spills 1 " SLOW " %s", both, run_flags);
    await_message(&trigger, "ready on");
    run_ok("warptrig replay %s %s && touch over", replay_flags, both);
    return finish_ok(&trigger);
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

/* The pipe is not read until the replay is over. */
static void a_stalled_disk_costs_packets_of_the_recording_only(void **state)
{
    run_ok("warptrig gen -o gen.pcap --events 40000 && mkfifo pipe && rm -f over");
    struct process reader = start("exec <pipe; until [ -e over ]; do sleep 0.1; done; cat >piped.pcap");
    json_t *live = replay_to_trigger("gen.pcap " SLOW " --rate 4000", "--record pipe --record-buffer 1");
    finish(&reader);
    double written = json_at(live, "recorded.packets"), missed = json_at(live, "recorded.packets_missed");
    assert_true(missed > 0);
    assert_int_equal(written + missed,
                     json_at(live, "books.packets.in") + json_at(live, "books.frames_answered"));
    assert_int_equal(json_at(parse_json(run_ok("warptrig inspect piped.pcap --json").out), "packets"),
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recording_is_reproduced_offline_and_live),
        cmocka_unit_test(a_stalled_disk_costs_packets_of_the_recording_only),
        cmocka_unit_test(two_signals_together_keep_the_recording),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
