/* What goes wrong on a shift: full disks, names that are taken, and restarts with the old flags. */
#include "tests/trigger/l1/bursts.h"
#include "tests/trigger/runs/level0_shift.h"

#include <sys/wait.h>

static struct process trigger;

static int make_inputs(void **state)
{
    run_ok("warptrig gen -o short.pcap --events 200 && warptrig gen -o long.pcap --events 40000");
    return simulate_burst(state);
}

static struct process start_farm(const char *state, const char *flags)
{
    return start_ready(
        text(FARM "--port memif:farm%d --state %s %s >>%s.log", getpid(), state, flags, state));
}

static void send_burst(void)
{
    run_ok("warptrig replay burst.pcap --priority 0 --speed 0.002 --port memif:farm%d", getpid());
}

static void end_by(int signal_number)
{
    kill(trigger.pid, signal_number);
    finish(&trigger);
}

/* A case that has failed must not keep the port from the next. */
static int end_if_running(void **state)
{
    if (trigger.pid && !waitpid(trigger.pid, NULL, WNOHANG))
        end_by(SIGKILL);
    return 0;
}

static void assert_waits_for(const char *state, unsigned run, unsigned burst)
{
    assert_string_equal(text_at(ctl(state, "status"), "message"),
                        text("waiting for burst %u of run %u", burst, run));
}

/* As systemd does it. */
static void a_restart_with_the_same_flags_gives_no_number_twice(void **state)
{
    trigger = start_trigger("same", "--run 7 --burst 10");
    send_spills("same", 2, "");
    end_by(SIGKILL);
    trigger = start_trigger("same", "--run 7 --burst 10");
    assert_waits_for("same", 7, 12);
    ctl("same", "start");
    send_spills("same", 1, "");
    end_by(SIGKILL);
    trigger = start_trigger("same", "--run 7 --burst 10");
    assert_waits_for("same", 8, 1);
    end_by(SIGINT);

    trigger = start_trigger("same", "--run 7");
    assert_waits_for("same", 7, 12);
    ctl("same", "start 8");
    assert_waits_for("same", 8, 1);
    end_by(SIGINT);
}

static void a_full_disk_spares_the_bursts_that_a_csv_holds(void **state)
{
    trigger = start_trigger("full", "--run 3 -o full%r.csv");
    send_spills("full", 2, "");
    const char *part = text("full3.csv.part%d", trigger.pid);
    run_ok("cp %s before.csv && prlimit --pid %d --fsize=200000", part, trigger.pid);
    run("%s", sender("long.pcap", ""));
    finish(&trigger);
    assert_int_equal(trigger.status, 1);
    assert_contains(trigger.err, text("full3.csv: File too large. What was finished before is in %s", part));
    run_ok("cmp before.csv %s && ! test -e full3.csv", part);
}

static void a_file_that_appears_during_its_burst_is_not_overwritten(void **state)
{
    trigger = start_farm("taken", "-o t%b.mep --tracks t%b.csv");
    send_burst();
    run_ok(AWAIT("test -e t0.mep.part"));
    write_text("t0.mep", "another's");
    write_text("t0.csv", "another's");
    end_by(SIGINT);
    assert_int_equal(trigger.status, 1);
    assert_contains(trigger.err, "t0.mep.part");
    assert_contains(trigger.err, "t0.csv.part");
    assert_string_equal(run_ok("cat t0.mep t0.csv").out, "another'sanother's");
    judge("burst.pcap --tracks whole.csv");
    run_ok("warptrig inspect t0.mep.part && cmp whole.csv t0.csv.part%d", trigger.pid);
}

static void stop_does_not_vouch_for_a_file_that_failed(void **state)
{
    trigger = start_trigger("gone", "--run 4 -o gone%r/rings.csv");
    send_spills("gone", 1, "");
    run_ok("mv gone4 moved");
    struct process stop = run("warptrig ctl --state gone stop");
    finish(&trigger);
    assert_int_equal(stop.status, 1);
    assert_contains(stop.err, "gone4/rings.csv: No such file");
    assert_int_equal(trigger.status, 1);
}

static void orders_that_are_not_saved_or_that_lapse_are_told(void **state)
{
    write_text("own.ini", "[menu]\naccept7 = mine: tracks 2\n");
    trigger = start_farm("orders", "--settings own.ini");
    run_ok("ln -s /dev/full orders/state.json.part");
    assert_contains(text_at(ctl("orders", "downscale control 5"), "message"), "a restart would not know it");
    run_ok("rm orders/state.json.part");
    assert_null(strstr(text_at(ctl("orders", "downscale mine 5"), "message"), "restart"));
    write_text("own.ini", "[menu]\naccept7 = mine: tracks 2\naccept2 = control: /50\n");
    assert_contains(text_at(ctl("orders", "reload"), "message"), "end 1 of the masks and downscales");
    end_by(SIGINT);

    trigger = start_farm("orders", "");
    end_by(SIGINT);
    assert_contains(trigger.err, "end 1 of the masks and downscales");
}

static void a_masked_board_that_still_sends_is_no_loss_at_l1(void **state)
{
    trigger = start_farm("board", "--json");
    ctl("board", "mask 0-511");
    send_burst();
    end_by(SIGINT);
    json_t *packets =
        json_object_get(json_object_get(parse_json(read_file("board.log", NULL)), "books"), "packets");
    assert_true(count_at(packets, "foreign") > 0);
    assert_int_equal(count_at(packets, "foreign") + count_at(packets, "used"), count_at(packets, "in"));
}

static void a_new_run_has_a_file_of_its_own_from_its_first_burst(void **state)
{
    for (int number = 1; number <= 2; number++) {
        trigger = start_farm("two", text("--run %d -o two%%r-%%b.mep", number));
        send_burst();
        run_ok(AWAIT("test -e two%d-0.mep.part"), number);
        end_by(SIGINT);
    }
    run_ok("cat two1-0.mep two2-0.mep >runs.mep");
    judge("runs.mep -o again%%r.mep --tracks again%%r.csv");
    assert_int_equal(json_at(inspect("again2.mep"), "stored.bursts.2:0"),
                     json_at(inspect("two2-0.mep"), "stored.bursts.2:0"));
    assert_string_equal(run_ok("sed 's/.*,//' again1.csv | uniq").out, "run\n1\n");
}

static void a_killed_burst_stays_cut_when_joined_files_are_split(void **state)
{
    trigger = start_farm("killed", "-o k%b.mep");
    send_burst();
    run_ok(AWAIT("warptrig inspect --json k0.mep.part | grep -q accepted"));
    end_by(SIGKILL);
    judge("burst.pcap -o sound.mep");
    run_ok("cat k0.mep.part sound.mep >both.mep");
    judge_lossy("both.mep -o split%%b.mep");
    inspect_lossy("split0.mep");
}

static void a_line_break_in_a_name_does_not_spoil_the_stored_settings(void **state)
{
    judge("burst.pcap -o 'line\nbreak.mep'");
    judge("'line\nbreak.mep' -o second.mep");
    judge("second.mep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_restart_with_the_same_flags_gives_no_number_twice, end_if_running),
        cmocka_unit_test_teardown(a_full_disk_spares_the_bursts_that_a_csv_holds, end_if_running),
        cmocka_unit_test_teardown(a_file_that_appears_during_its_burst_is_not_overwritten, end_if_running),
        cmocka_unit_test_teardown(stop_does_not_vouch_for_a_file_that_failed, end_if_running),
        cmocka_unit_test_teardown(orders_that_are_not_saved_or_that_lapse_are_told, end_if_running),
        cmocka_unit_test_teardown(a_masked_board_that_still_sends_is_no_loss_at_l1, end_if_running),
        cmocka_unit_test_teardown(a_new_run_has_a_file_of_its_own_from_its_first_burst, end_if_running),
        cmocka_unit_test_teardown(a_killed_burst_stays_cut_when_joined_files_are_split, end_if_running),
        cmocka_unit_test_teardown(a_line_break_in_a_name_does_not_spoil_the_stored_settings, end_if_running),
    };
    return cmocka_run_group_tests(tests, make_inputs, NULL);
}
