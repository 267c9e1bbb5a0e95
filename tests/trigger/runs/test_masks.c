/* A new geometry between spills, on every path. */
#include "tests/support/gpu.h"
#include "tests/trigger/runs/level0_shift.h"

/* Each spill after a mask must be what the CPU makes offline of its recording. */
static void assert_masks(const char *state, const char *input, const char *backend)
{
    run_ok("rm -rf run0 && warptrig gen -o short.pcap --events 200 %s", input);
    struct process trigger =
        start_trigger(state, text("%s %s -o run%%r/b%%3b.csv --record run%%r/b%%3b.pcap", input, backend));
    for (unsigned burst = 0; burst < 3; burst++) {
        send_spills(state, 1, input);
        assert_whole(0, burst, line_of(text("%s.log", state), 0, burst));
        ctl(state, "%s 0-300", burst % 2 ? "unmask" : "mask");
    }
    kill(trigger.pid, SIGINT);
    finish(&trigger);
    assert_int_equal(trigger.status, 0);
    run_ok("cut -d, -f-9 run0/b000.csv >a && cut -d, -f-9 run0/b002.csv | cmp - a && ! cut -d, -f-9 "
           "run0/b001.csv | cmp -s - a");
}

static void raw_hits_are_masked_and_recorded_too(void **state)
{
    assert_masks("tel62", "--input tel62", "");
    assert_masks("trb3", "--input trb3 --queues 2", "");
}

static void the_gpu_takes_a_new_geometry(void **state)
{
    need_gpu();
    assert_masks("resident", "--queues 2", "--backend cuda");
    assert_masks("launch", "", "--backend cuda --mode launch");
    assert_masks("builder", "--input tel62", "--backend cuda");
}

static void the_card_takes_a_new_map(void **state)
{
    run_ok("warptrig gen -o short.pcap --events 200");
    const char *card = text("--card day%d", getpid());
    struct process model = start("exec warptrig sim nic --port memif:day%d " SLOW " %s", getpid(), card);
    struct process trigger = start_ready(
        text("warptrig run --path smart-nic %s " PATIENT " --backend cpu --state card >card.log", card));
    send_spills("card", 1, "");
    ctl("card", "mask 0-300");
    send_spills("card", 1, "");
    kill(trigger.pid, SIGINT);
    finish(&trigger);
    kill(model.pid, SIGINT);
    finish(&model);
    assert_int_equal(trigger.status, 0);
    assert_true(json_at(line_of("card.log", 0, 1), "hits_in") <
                0.95 * json_at(line_of("card.log", 0, 0), "hits_in"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(raw_hits_are_masked_and_recorded_too),
        cmocka_unit_test(the_gpu_takes_a_new_geometry),
        cmocka_unit_test(the_card_takes_a_new_map),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
