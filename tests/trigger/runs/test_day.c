/* L0 through a day: runs, a file for each burst, and orders. */
#include "tests/trigger/runs/level0_shift.h"

#include <sys/stat.h>

static int make_spills(void **state)
{
    run_ok("warptrig gen -o short.pcap --events 200 && warptrig gen -o long.pcap --events 40000");
    return 0;
}

static void assert_from(const json_t *reply, unsigned run, unsigned burst)
{
    assert_int_equal(json_at(reply, "run"), run);
    assert_int_equal(json_at(reply, "burst"), burst);
}

static void two_hundred_bursts_with_reloads_masks_and_a_kill(void **state)
{
    enum { BURSTS = 200, STRETCH = 20, KILLED = 100 };
    const char *flags = "--settings day.ini -o run%r/b%3b.csv --record run%r/b%3b.pcap";
    write_text("day.ini", "");
    struct process trigger = start_trigger("day", text("%s --run 7", flags));
    for (unsigned burst = 0; burst < BURSTS; burst += STRETCH) {
        if (burst == KILLED) {
            struct process cut = start("%s", sender("long.pcap", ""));
            run_ok(AWAIT("test -s run7/b100.pcap.part"));
            kill(trigger.pid, SIGKILL);
            finish(&trigger);
            kill(cut.pid, SIGKILL);
            finish(&cut);
            trigger = start_trigger("day", flags);
        }
        unsigned next = burst + (burst >= KILLED);
        if (burst / STRETCH % 2) {
            assert_from(ctl("day", "mask %u-%u", burst, burst + STRETCH), 7, next);
        } else if (burst) {
            write_text("day.ini", text("[menu]\nbit7 = from_%u: hits 30..\n", burst));
            assert_from(ctl("day", "reload"), 7, next);
        }
        send_spills("day", STRETCH, "");
    }
    assert_string_equal(text_at(ctl("day", "status"), "masked"), "20-40,60-80,100-120,140-160,180-200");
    kill(trigger.pid, SIGINT);
    finish(&trigger);
    assert_int_equal(trigger.status, 0);
    assert_contains(
        trigger.err,
        "masked 180-200 (21 more, and 1847 are live); from burst 181 of run 7 [run 7, burst 181]");

    const json_t *before = NULL;
    for (unsigned count = 0; count < BURSTS; count++) {
        unsigned burst = count + (count >= KILLED);
        const json_t *line = line_of("day.log", 7, burst);
        assert_whole(7, burst, line);
        bool has_changed = count && count % STRETCH == 0, masks = count / STRETCH % 2;
        assert_int_equal(json_array_size(json_object_get(line, "notes")), has_changed + (count == KILLED));
        if (has_changed)
            assert_contains(item_at(line, "notes", count == KILLED),
                            masks ? "masked" : "the new settings apply");
        if (before) {
            assert_int_equal(strcmp(text_at(line, "settings_hash"), text_at(before, "settings_hash")) != 0,
                             has_changed);
            assert_int_equal(json_at(line, "hits_in") < json_at(before, "hits_in"), has_changed && masks);
        }
        before = line;
    }
    assert_contains(item_at(line_of("day.log", 7, KILLED + 1), "notes", 0), "died in burst 100 of run 7");
    assert_string_equal(run_ok("ls run7/*.csv run7/*.pcap | grep -vc geometry").out, "400\n");
    run_ok("! test -e run7/b100.csv && test -z \"$(cat run7/b100.csv.part* | tail -c 1)\"");
}

static void a_stopped_run_keeps_nothing_and_is_still_answered(void **state)
{
    const char *flags = "-o r%r.csv --record all.pcap";
    struct process trigger = start_trigger("runs", flags);
    assert_from(ctl("runs", "start 3 --burst 10"), 3, 10);
    send_spills("runs", 2, "");
    assert_from(ctl("runs", "stop"), 3, 12);
    assert_string_equal(run_ok("cut -d, -f10- r3.csv | uniq").out, "run,burst\n3,10\n3,11\n");
    send_spills("runs", 1, "");
    kill(trigger.pid, SIGKILL);
    finish(&trigger);

    trigger = start_trigger("runs", flags);
    assert_true(json_is_false(json_object_get(ctl("runs", "status"), "running")));
    assert_from(ctl("runs", "start"), 4, 0);
    send_spills("runs", 1, "");
    kill(trigger.pid, SIGINT);
    finish(&trigger);
    assert_int_equal(trigger.status, 0);
    json_t *outside = parse_json(run_ok("grep -F '\"run\": null' runs.log").out);
    assert_true(json_at(outside, "events_judged") > 150 &&
                !json_array_size(json_object_get(outside, "files")));
    run_ok("warptrig trigger all.pcap --rings again.csv -o /dev/null && cmp again.csv r3.csv");
    run_ok("warptrig trigger all.b0.pcap --rings again.csv -o /dev/null && cmp again.csv r4.csv");
}

static void an_order_in_a_spill_holds_from_the_next(void **state)
{
    struct process trigger = start_trigger("wait", "-o w%b.csv --spills 2");
    struct process spill = start("%s", sender("long.pcap", ""));
    run_ok(AWAIT("ls w0.csv*"));
    assert_from(ctl("wait", "mask 0-400"), 0, 1);
    assert_int_equal(access("w0.csv", F_OK), 0);
    finish(&spill);
    run_done("%s", sender("short.pcap", ""));
    finish(&trigger);
    assert_int_equal(trigger.status, 0);
    assert_true(json_at(line_of("wait.log", 0, 0), "events_judged") > 35000);
}

static void without_a_state_numbers_go_on_from_the_files(void **state)
{
    const char *command =
        text("warptrig run --port memif:day%d " PATIENT " --backend cpu --spills 1 -o n%%r-%%b.csv --run 2",
             getpid());
    write_text("n2-41.csv", "mine\n");
    write_text("n20-77.csv", "another run's\n");
    struct process refused = run("%s --burst 41", command), trigger = start_ready(command);
    assert_int_equal(refused.status, 2);
    assert_contains(refused.err, "n2-41.csv exists");
    run_done("%s", sender("short.pcap", ""));
    assert_int_equal(json_at(finish_ok(&trigger), "burst"), 42);
    assert_string_equal(read_file("n2-41.csv", NULL), "mine\n");
    assert_contains(run("warptrig run --port memif:none -o nowhere/%%b.csv").err, "No such file");
}

static void assert_refused_by(const char *state, const char *words, int status, const char *cause)
{
    struct process refused = run("warptrig ctl --state %s %s", state, words);
    assert_int_equal(refused.status, status);
    assert_contains(refused.err, cause);
}

static void a_refusal_names_its_cause_and_changes_nothing(void **state)
{
    run_ok(
        "warptrig gen -o some.pcap --events 2000 --rate 100kHz && warptrig calibrate some.pcap -o map.csv");
    struct process trigger = start_trigger("refusing", "--geometry map.csv");
    const char *hash = text_at(ctl("refusing", "status"), "settings_hash");
    assert_refused_by("refusing", "mask 5,9999", 1, "no channel 9999");
    assert_refused_by("refusing", "mask 9-5", 1, "'9-5' is not a channel");
    assert_refused_by("refusing", "mask 0-2047", 1, "mask is refused");
    assert_refused_by("refusing", "downscale control 10", 1, "for --level l1");
    assert_refused_by("refusing", "mask", 2, "expected status");
    assert_refused_by("elsewhere", "status", 1, "No trigger is running");
    /* This one fails only once the trigger is being built anew. */
    run_ok("awk -F, -v OFS=, 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == \"t0_ns\") t0 = i } NR > 1 && $1 "
           "< 512 { $t0 = 50 } 1' map.csv >late.csv && mv late.csv map.csv");
    assert_refused_by("refusing", "reload", 1, "stay as they were");
    assert_string_equal(text_at(ctl("refusing", "status"), "settings_hash"), hash);
    send_spills("refusing", 1, "");

    struct stat socket;
    assert_true(!stat("refusing/control", &socket) && (socket.st_mode & 0777) == 0660);
    assert_contains(run("warptrig run --port memif:other --state refusing").err,
                    "another trigger that is running");
    kill(trigger.pid, SIGINT);
    finish(&trigger);
    assert_int_equal(trigger.status, 0);
    assert_refused_by("refusing", "status", 1, "No trigger is running");
}

static void a_continuous_beam_has_a_file_for_each_interval(void **state)
{
    const char *beam = "--input tel62 --set continuous=yes --set spill_s=0.0001";
    run_ok("warptrig gen -o beam.pcap --events 5000 %s && warptrig trigger beam.pcap %s --rings whole.csv -o "
           "/dev/null",
           beam, beam);
    struct process trigger = start_trigger("beam", text("%s -o c%%b.csv", beam));
    struct process sending = start("%s", sender("beam.pcap", beam));
    await_status("beam", "\"spills\": 5,");
    finish(&sending);
    kill(trigger.pid, SIGINT);
    finish(&trigger);
    for (unsigned burst = 1; burst < 4; burst++)
        assert_int_equal(json_at(line_of("beam.log", 0, burst), "first_frame"),
                         json_at(line_of("beam.log", 0, burst - 1), "last_frame") + 1);
    run_ok("tail -qn +2 c?.csv | cut -d, -f2- >rows && tail -n +2 whole.csv | cut -d, -f2- | cmp - rows");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_hundred_bursts_with_reloads_masks_and_a_kill),
        cmocka_unit_test(a_stopped_run_keeps_nothing_and_is_still_answered),
        cmocka_unit_test(an_order_in_a_spill_holds_from_the_next),
        cmocka_unit_test(without_a_state_numbers_go_on_from_the_files),
        cmocka_unit_test(a_refusal_names_its_cause_and_changes_nothing),
        cmocka_unit_test(a_continuous_beam_has_a_file_for_each_interval),
    };
    return cmocka_run_group_tests(tests, make_spills, NULL);
}
