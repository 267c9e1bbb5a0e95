/* The live path on a GPU. */
#include "tests/support/gpu.h"
#include "tests/support/support.h"

#include "common/base/clock.h"

#include <signal.h>
#include <unistd.h>

/* `traffic` goes to gen and demo alike, `finding` to rings and demo, and `live` to demo alone. */
static void assert_same_rings_as_cpu(const char *traffic, const char *finding, const char *live)
{
    run_done("warptrig gen -o spill.pcap %s && warptrig rings spill.pcap --backend cpu -o cpu.csv %s",
             traffic, finding);
    assert_demo_gives("cpu.csv", text("--backend cuda --speed 0.05 %s %s %s", traffic, finding, live));
}

/* Enough events to go round the frame ring several times. */
static void every_mode_gives_the_cpus_rings(void **state)
{
    need_gpu();
    assert_same_rings_as_cpu("--events 70000", "", "--mode resident");
    assert_same_rings_as_cpu("--events 70000", "", "--mode launch");
    assert_same_rings_as_cpu("--events 70000", "", "--mode stream");
}

static void events_of_several_cells_and_too_large_ones_pass(void **state)
{
    need_gpu();
    assert_same_rings_as_cpu("--events 30000 --stray-hits 90 --rate 5MHz", "", "");
}

static void pipes_share_a_device(void **state)
{
    need_gpu();
    assert_same_rings_as_cpu("--events 70000 --rate 20MHz", "", "--queues 2 --gpus 0,0");
    assert_same_rings_as_cpu("--events 90000 --rate 30MHz", "", "--queues 4"); /* with narrower blocks */
}

static void raw_hits_are_built_on_the_gpu(void **state)
{
    need_gpu();
    assert_same_rings_as_cpu("--events 70000 --input tel62", "--input tel62", "");
    assert_same_rings_as_cpu("--events 70000 --input tel62", "--input tel62", "--mode launch");
    assert_same_rings_as_cpu("--events 70000 --input trb3 --rate 20MHz", "--input trb3", "--queues 4");
}

static void another_finder_runs_live(void **state)
{
    need_gpu();
    assert_same_rings_as_cpu("--events 5000 --rate 1MHz", "--finder domh", "");
}

static void the_software_levels_decide_as_on_the_cpu(void **state)
{
    need_gpu();
    run_ok("warptrig sim boards --beam kaons --events 100k --trigger-rate 1MHz -o meps.pcap");
    run_ok("warptrig trigger meps.pcap --level l1 --backend cpu --tracks cpu.csv && grep -q pinunu cpu.csv");
    run_ok("warptrig trigger meps.pcap --level l1 --backend cuda --tracks gpu.csv && cmp cpu.csv gpu.csv");
}

static void a_kernel_without_heartbeat_ends_and_the_run_fails_open(void **state)
{
    need_gpu();
    struct process trigger = start("exec warptrig run --backend cuda --port memif:heartbeat%d", getpid());
    await_message(&trigger, "ready on");
    kill(trigger.pid, SIGSTOP);
    clock_sleep_ns(4 * NS_PER_S);
    kill(trigger.pid, SIGCONT);
    finish(&trigger);
    assert_int_equal(trigger.status, 1);
    assert_contains(trigger.err, "no heartbeat");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_mode_gives_the_cpus_rings),
        cmocka_unit_test(events_of_several_cells_and_too_large_ones_pass),
        cmocka_unit_test(pipes_share_a_device),
        cmocka_unit_test(raw_hits_are_built_on_the_gpu),
        cmocka_unit_test(another_finder_runs_live),
        cmocka_unit_test(the_software_levels_decide_as_on_the_cpu),
        cmocka_unit_test(a_kernel_without_heartbeat_ends_and_the_run_fails_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
