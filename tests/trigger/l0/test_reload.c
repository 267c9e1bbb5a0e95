/* The menu in a running trigger. The deadline is long, so that nothing here depends on the host's timing. */
#include "tests/support/gpu.h"
#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATIENT "--priority 0 --speed 0.002 --set deadline_us=1000000"

/* Between them these lines cut on every quantity, and fill all 16 alternatives. */
static const char full_menu[] =
    "[physics]\naxis_x_mm = 5\n[menu]\n"
    "bit4 = a: hits 20..30 | electrons 2..\nbit5 = b: rings 0 | radius_mm 150..170\n"
    "bit6 = c: ring_hits ..5 | beta 0.999995..\nbit7 = d: slope_x_mrad ..-11 | slope_y_mrad 4..\n"
    "bit8 = e: momentum_gev 15..20 | momentum_gev 75\nbit9 = f: angle_mrad ..2 | angle_mrad 9..\n"
    "bit10 = g: missing_mass2_gev2 0..0.03 | rings 4..\nbit11 = h: rings 1, momentum_gev 20..35 | hits "
    "60..\n";

static struct process start_trigger(const char *flags)
{
    struct process trigger =
        start("exec warptrig run --port memif:reload%d " PATIENT " --backend cpu %s", getpid(), flags);
    await_message(&trigger, "ready on");
    return trigger;
}

static void send_spill(const char *flags)
{
    struct process sender =
        run("warptrig replay spill.pcap --port memif:reload%d --priority 0 --speed 0.002 --json %s", getpid(),
            flags);
    assert_int_equal(json_at(parse_json(sender.out), "frames_unanswered"), 0);
}

/* The spill's line must say what the CPU says offline with those settings. */
static void assert_spill_had(char **lines, const char *settings)
{
    write_text("offline.ini", settings);
    json_t *offline =
        parse_json(run_ok("warptrig trigger spill.pcap --backend cpu --json --settings offline.ini").out);
    json_t *line = parse_json(strsep(lines, "\n"));
    assert_true(json_equal(json_object_get(line, "bit_names"), json_object_get(offline, "bit_names")));
    assert_true(json_equal(json_object_get(line, "events_by_bit"),
                           json_object_get(json_object_get(offline, "books"), "events_by_bit")));
    assert_int_equal(json_at(line, "events_unjudged"), 0);
}

static void assert_reloads(const char *backend_flags, const char *queues_flag)
{
    const char *first = "[menu]\nbit4 = few: hits ..10\n", *last = "[menu]\nbit4 = many: hits 40..\n";
    run_ok("warptrig gen -o spill.pcap --events 1000");
    write_text("run.ini", first);
    struct process trigger =
        start_trigger(text("--settings run.ini --spills 4 %s %s", backend_flags, queues_flag));
    send_spill(queues_flag);
    reload(&trigger, "run.ini", full_menu, "apply from the next spill");
    send_spill(queues_flag);
    reload(&trigger, "run.ini", "[menu]\n\nbit4 = broken: hits 9..1\n", "stay as they were: run.ini:3: bit4");
    send_spill(queues_flag);
    /* The second of these replaces the first before any spill has had it. */
    reload(&trigger, "run.ini", first, "')\nwarptrig: the new settings apply");
    reload(&trigger, "run.ini", last, "run 0\nwarptrig: the new settings apply");
    send_spill(queues_flag);
    finish(&trigger);
    assert_int_equal(trigger.status, 0);

    char *lines = trigger.out;
    assert_spill_had(&lines, first);
    assert_spill_had(&lines, full_menu);
    assert_spill_had(&lines, full_menu);
    assert_spill_had(&lines, last);
}

static void sighup_changes_the_menu_at_the_next_spill_and_a_bad_file_does_not(void **state)
{
    assert_reloads("", "");
}

static void the_gpu_reloads_likewise(void **state)
{
    need_gpu();
    assert_reloads("--backend cuda --mode resident", "");
    assert_reloads("--backend cuda --mode resident", "--queues 8");
    assert_reloads("--backend cuda --mode launch", "");
    assert_reloads("--backend cuda --mode stream", "");
}

static void the_gpu_sets_the_cpus_bits(void **state)
{
    need_gpu();
    write_text("full.ini", full_menu);
    run_ok(
        "warptrig gen -o spill.pcap --events 50000 && for backend in cpu cuda; do "
        "warptrig trigger spill.pcap --settings full.ini --backend $backend -o $backend.csv || exit; done && "
        "cmp cpu.csv cuda.csv");
}

static void what_cannot_change_in_a_run_is_refused_by_name(void **state)
{
    write_text("run.ini", "");
    struct process trigger = start_trigger("--settings run.ini --json");
    reload(&trigger, "run.ini", "[menu]\nbit4 = other:\n[finder]\nradius_min_mm = 80\n",
           "'radius_min_mm' needs a restart");
    assert_string_equal(
        json_string_value(json_object_get(json_object_get(interrupt_ok(&trigger), "bit_names"), "4")), "any");

    trigger = start_trigger("--json");
    reload(&trigger, "run.ini", "", "the same as the old");
    interrupt_ok(&trigger);

    trigger = start_trigger("--settings run.ini --record /dev/null --record-buffer 1 --json");
    reload(&trigger, "run.ini", "[menu]\nbit4 = other:\n", "a recording to a pipe or a device");
    interrupt_ok(&trigger);
}

static void a_change_that_is_not_applied_is_not_confirmed(void **state)
{
    if (!getenv("WARPTRIG_CC"))
        skip_because("there is no compiler for the plugin");
    write_text("map.csv", "channel,disk,x_mm,y_mm\n0,0,0,0\n1,0,18,0\n2,0,9,16\n");
    write_text("run.ini", "");
    run_ok("$WARPTRIG_CC -shared -fPIC -I$WARPTRIG_SOURCE/include $WARPTRIG_SOURCE/examples/kernel.c -o "
           "mine.so -lm");
    struct process trigger = start_trigger("--settings run.ini --geometry map.csv --plugin mine.so --json");
    reload(&trigger, "run.ini", "", "the same as the old");
    reload(&trigger, "run.ini", "[menu]\naccept7 = all:\n", "but for the accept lines");
    reload(&trigger, "map.csv", "channel,disk,x_mm,y_mm\n0,0,0,0\n1,0,18,0\n2,0,9,x\n",
           "as they were: map.csv:4");
    run_ok("cp mine.so new.so && mv new.so mine.so");
    reload(&trigger, "run.ini", "", "as they were: the plugin ./mine.so has changed");
    interrupt_ok(&trigger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sighup_changes_the_menu_at_the_next_spill_and_a_bad_file_does_not),
        cmocka_unit_test(the_gpu_reloads_likewise),
        cmocka_unit_test(the_gpu_sets_the_cpus_bits),
        cmocka_unit_test(what_cannot_change_in_a_run_is_refused_by_name),
        cmocka_unit_test(a_change_that_is_not_applied_is_not_confirmed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
