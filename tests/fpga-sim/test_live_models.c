/* Whatever the host's timing does to the events, the counts at both ends must agree. */
#include "tests/support/mtp_spills.h"

#include <unistd.h>

#define SLOWLY "--speed 0.002"

static struct process start_trigger(const char *flags)
{
    struct process trigger = start("exec warptrig run --backend cpu --json " SLOWLY " %s", flags);
    await_message(&trigger, "ready on");
    return trigger;
}

static void boards_trigger_and_l0tp_run_as_three_processes(void **state)
{
    const char *boards = "--events 6000 --spills 2 --set flip_share=0.05";
    run_ok("warptrig sim boards --primitives others.pcap %s", boards);
    struct process trigger =
        start_trigger(text("--port memif:l0tp%d --port memif:boards%d", getpid(), getpid()));
    write_text("choke", "1\n0\n1\n");
    struct process l0tp =
        start("exec warptrig sim l0tp others.pcap --port memif:l0tp%d " SLOWLY " --spills 2 --json "
              "--set mask3=muv3 --set choke_file=choke",
              getpid());
    await_message(&l0tp, "ready on");
    json_t *sent = json_of("sim boards --port memif:boards%d " SLOWLY " --one-way %s", getpid(), boards);
    finish(&l0tp);
    json_t *matched = parse_json(l0tp.out), *judged = interrupt_done(&trigger);

    assert_int_equal(trigger.status, 3);
    assert_int_equal(l0tp.status, 3);
    assert_true(json_at(sent, "injected.packets_flipped") > 10);
    assert_count(judged, "books.packets.in", json_at(sent, "packets"));
    assert_count(judged, "books.packets.bad_checksum", json_at(sent, "injected.packets_flipped"));
    assert_count(matched, "bursts", 2);
    assert_count(matched, "inputs.rich.packets", json_at(judged, "books.frames_answered"));
    assert_true(json_at(matched, "masks.mask0.matched") >= json_at(judged, "books.events_unjudged"));
    assert_true(json_at(matched, "dropped_choke") > 0);
    assert_count(matched, "triggers", 0);
}

/* Returns the sender's summary. */
static json_t *record(const char *settings)
{
    struct process trigger =
        start_trigger(text("--port memif:boards%d --record run.pcap %s", getpid(), settings));
    json_t *sent =
        json_done("sim boards --port memif:boards%d " SLOWLY " --events 6000 %s", getpid(), settings);
    interrupt_done(&trigger);
    return sent;
}

static void the_settings_that_align_prints_restore_the_coincidences(void **state)
{
    const char *l0tp = "run.pcap others.pcap --set mask3=muv3 --set muv3_skip=2";
    run_ok("warptrig sim boards --primitives others.pcap --events 6000 --set muv3_offset_ns=-900 --set "
           "muv3_delay_frames=5");
    record("--set mtp_offset_ns=7000 --set mtp_delay_frames=1");
    assert_true(json_at(json_done("sim l0tp %s", l0tp), "masks.mask3.matched") < 400);

    json_t *advice = json_of("align %s", l0tp);
    assert_near(json_at(advice, "inputs.rich.late_ns"), 7900, 0.4);
    assert_near(json_at(advice, "use.mtp_offset_ns"), -900, 0.4);
    assert_count(advice, "use.mtp_delay_frames", 3);

    run_ok("warptrig align %s | sed -n '/^\\[/,$p' > aligned.ini", l0tp);
    json_t *sent = record("--settings aligned.ini");
    assert_count(sent, "answers_unexpected", 0);
    assert_count(sent, "frames_answered", json_at(sent, "frames"));
    assert_count(json_of("inspect run.pcap --settings aligned.ini"), "answers.answered",
                 json_at(sent, "frames"));
    json_t *matched = json_done("sim l0tp %s", l0tp);
    assert_count(matched, "inputs.rich.packets", json_at(sent, "frames") + 3);
    assert_count(matched, "inputs.rich.packets_missing", 0);
    assert_true(json_at(matched, "masks.mask3.matched") > 0.3 * json_at(matched, "inputs.rich.primitives"));
}

static void senders_that_get_unjudged_answers_exit_with_3(void **state)
{
    const char *faulty = "--events 1000 --set loss_share=0.2";
    run_ok("warptrig gen -o faulty.pcap %s", faulty);
    struct process trigger = start_trigger(text("--port memif:boards%d", getpid()));
    assert_int_equal(run("warptrig sim boards --port memif:boards%d " SLOWLY " %s", getpid(), faulty).status,
                     3);
    assert_int_equal(run("warptrig replay faulty.pcap --port memif:boards%d " SLOWLY, getpid()).status, 3);
    interrupt_done(&trigger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boards_trigger_and_l0tp_run_as_three_processes),
        cmocka_unit_test(the_settings_that_align_prints_restore_the_coincidences),
        cmocka_unit_test(senders_that_get_unjudged_answers_exit_with_3),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
