#include "common/base/clock.h"
#include "rt-config/jitter.h"
#include "tests/rt-config/hosts.h"

#include <signal.h>

#define JITTER "warptrig rt jitter --priority 0 --tasks 1 --json"

static void every_delay_is_in_its_row(void **state)
{
    static struct jitter_core core;
    for (int i = 0; i < 1000; i++)
        histogram_add(&core.gaps, i < 500 ? 300 : i < 998 ? 7500 : 54000000);
    json_t *report = jitter_core_json(&core),
           *rows = json_object_get(json_object_get(report, "gap_us"), "histogram");
    assert_int_equal(json_array_size(rows), 11);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        double from_us = json_at(json_array_get(rows, i), "from_us");
        assert_int_equal(json_at(json_array_get(rows, i), "count"), !from_us          ? 500
                                                                    : from_us == 5    ? 498
                                                                    : from_us == 1000 ? 2
                                                                                      : 0);
    }
    json_decref(report);
}

static void interrupts_are_counted_by_core(void **state)
{
    put("/proc/interrupts",
        "      CPU0  CPU2\n 24:  1  20  IO-APIC 5-edge\nLOC:  300  4000  Local timer\nERR:  9");
    int64_t count[CPU_SETSIZE] = {0};
    jitter_add_interrupts(count, HOST, 1);
    assert_true(count[0] == 301 && count[1] == 0 && count[2] == 4020);
}

static void the_verdict_follows_the_budget(void **state)
{
    const json_t *report = parse_json(run_ok(JITTER " --seconds 0.02 --budget-us 1e9").out);
    const json_t *core = json_array_get(json_object_get(report, "cores"), 0);
    assert_true(json_at(core, "gap_us.samples") > 0 && json_at(core, "wakeup_us.samples") > 0);
    struct process strict = run("warptrig rt jitter --priority 0 --tasks 1 --seconds 0.02 --budget-us 0.001");
    assert_int_equal(strict.status, 1);
    assert_contains(strict.out, "fail: the longest gap");
}

static void a_stall_is_seen_and_ctrl_c_ends_with_a_report(void **state)
{
    struct process jitter = start("exec " JITTER " --seconds 200");
    run_ok("for attempt in $(seq 3000); do" /* until the polling thread has used some time: field 14 */
           "  awk '$2 == \"(jitter)\" && $14 > 1 {seen = 1} END {exit !seen}' /proc/%d/task/*/stat && exit; "
           "sleep 0.02;"
           "done; exit 1",
           jitter.pid);
    kill(jitter.pid, SIGSTOP);
    run_ok("while grep -q '^State:.[^T]' /proc/%d/task/*/status; do sleep 0.01; done", jitter.pid);
    clock_sleep_ns(NS_PER_S / 20);
    kill(jitter.pid, SIGINT);
    kill(jitter.pid, SIGCONT);
    finish(&jitter);
    assert_int_equal(jitter.status, 1);
    assert_true(json_at(parse_json(jitter.out), "max_gap_us") >= 50000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_delay_is_in_its_row),
        cmocka_unit_test(interrupts_are_counted_by_core),
        cmocka_unit_test(the_verdict_follows_the_budget),
        cmocka_unit_test(a_stall_is_seen_and_ctrl_c_ends_with_a_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
