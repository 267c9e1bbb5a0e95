/* Linux interfaces: a veth pair in a network namespace of this test's own. */
#include "tests/support/network.h"

#include <stdlib.h>
#include <string.h>

#define SLOW "--speed 0.0004 --priority 0"

static double frames;

static void link_up(void)
{
    network_of_our_own();
    frames = json_at(parse_json(run_ok("warptrig gen -o gen.pcap --events 2000 --json").out), "frames");
}

static struct process start_trigger(const char *flags)
{
    struct process trigger = start("exec warptrig run --backend cpu --json --spills 1 " SLOW " %s", flags);
    await_message(&trigger, "ready on");
    return trigger;
}

/* The kernel asks for the trigger's address from "near", which it owns in all other respects. */
static void assert_answers_arp(void)
{
    run_ok("ip address add 192.0.2.9/24 dev near && ip neighbour add 192.0.2.1 dev near nud none use");
    run_ok("timeout 30 sh -c 'until ip neighbour show 192.0.2.1 | grep lladdr; do sleep 0.05; done'");
    assert_contains(run_ok("ip neighbour show 192.0.2.1").out,
                    run_ok("ip -brief link show far | awk '{ printf $3 }'").out);
}

static void replay_through(const char *prefix)
{
    struct process trigger = start_trigger(text("--port %sfar", prefix));
    assert_answers_arp();
    json_t *result = parse_json(run_ok("warptrig replay gen.pcap --port %snear --json " SLOW, prefix).out);
    assert_int_equal(json_at(result, "frames_answered"), frames);
    finish(&trigger);
    assert_int_equal(json_at(parse_json(trigger.out), "books.frames_answered"), frames);
}

static void af_packet_carries_a_spill_and_arp(void **state)
{
    link_up();
    replay_through("");
}

static void af_xdp_carries_a_spill_and_arp(void **state)
{
    link_up();
    setenv("LSAN_OPTIONS", "detect_leaks=0", true); /* DPDK's driver does not free what libxdp gave it */
    if (strstr(run("warptrig replay gen.pcap --port af_xdp:near --one-way --priority 0").err,
               "warptrig: port af_xdp:near"))
        skip_because("af_xdp is missing from this kernel or DPDK, or is not permitted");
    link_up();
    replay_through("af_xdp:");
    unsetenv("LSAN_OPTIONS");
}

static void af_xdp_refuses_queues_that_it_would_not_read(void **state)
{
    link_up();
    run_ok("ip link add wide up numrxqueues 4 numtxqueues 4 type veth peer name other");
    struct process trigger = run("timeout 30 warptrig run --port af_xdp:wide --backend cpu");
    assert_int_equal(trigger.status, 1);
    assert_contains(trigger.err, "receives on 4 queues");
    assert_contains(trigger.err, "'ethtool -L wide rx 1'");
}

static void tcpreplay_drives_the_trigger_and_tshark_reads_the_answers(void **state)
{
    need_program("tcpreplay");
    need_program("tshark");
    link_up();
    struct process trigger = start_trigger("--port far");
    struct process observer =
        start("exec timeout 60 dumpcap -i near -f 'udp port 58914' -c %.0f -w answers.pcapng", frames);
    await_message(&observer, "File:");
    run_ok("tcpreplay --intf1 near --pps 1000 gen.pcap");
    finish(&observer);
    finish(&trigger);
    assert_int_equal(observer.status, 0);

    run_ok("tshark -X lua_script:$WARPTRIG_SOURCE/pcap-replay/dissector/warptrig.lua -r answers.pcapng -T "
           "fields -e na62mtp.id | tr , '\\n' | grep . >live.txt");
    run_ok("warptrig trigger gen.pcap --backend cpu | tail -n +2 | cut -d, -f4 | cmp - live.txt");
}

static void an_unfit_interface_is_named(void **state)
{
    link_up();
    assert_contains(run("warptrig replay gen.pcap --port near --mtu 9000").err, "MTU is 1500");
    if (!run("ip tuntap add bare mode tun && ip link set bare up").status)
        assert_contains(run("warptrig replay gen.pcap --port bare").err, "carries no Ethernet frames");
    run_ok("ip link set near down");
    assert_contains(run("warptrig replay gen.pcap --port near").err, "the interface is down");
}

static void the_benchmark_scripts_name_a_missing_tool(void **state)
{
    const char *const cases[][2] = {{"compare-tcpreplay", "tcpdump"},
                                    {"compare-jitter", "jq"},
                                    {"latency-under-load", "jq"},
                                    {"memif-rate", "perl"}};
    run_ok("mkdir few && ln -s $(command -v bash) $(command -v dirname) few");
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        struct process script = run("PATH=$PWD/few $WARPTRIG_SOURCE/bench/scripts/%s", cases[i][0]);
        assert_int_equal(script.status, 1);
        assert_string_equal(script.err, text("%s: %s is not installed\n", cases[i][0], cases[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(af_packet_carries_a_spill_and_arp),
        cmocka_unit_test(af_xdp_carries_a_spill_and_arp),
        cmocka_unit_test(af_xdp_refuses_queues_that_it_would_not_read),
        cmocka_unit_test(tcpreplay_drives_the_trigger_and_tshark_reads_the_answers),
        cmocka_unit_test(an_unfit_interface_is_named),
        cmocka_unit_test(the_benchmark_scripts_name_a_missing_tool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
