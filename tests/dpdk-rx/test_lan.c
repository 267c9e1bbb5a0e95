/* The trigger and its senders on a network: links, VLANs, a switch and ARP. */
#include "formats/wire/lan.h"
#include "tests/support/captures.h"
#include "tests/support/network.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define SLOW "--speed 0.0002"
#define AWAIT(condition) "timeout 60 sh -c 'until " condition "; do sleep 0.05; done'"

static int make_capture(void **state)
{
    run_ok("warptrig gen -o gen.pcap --events 500");
    return 0;
}

static struct process start_trigger(const char *flags, const char *awaited)
{
    struct process trigger = start("exec warptrig run --backend cpu --json " SLOW " %s", flags);
    await_message(&trigger, awaited);
    return trigger;
}

static const char *mac_of(const char *interface)
{
    return run_ok("ip -brief link show %s | awk '{ printf $3 }'", interface).out;
}

static struct process observe(const char *interface, const char *filter, int packets)
{
    need_program("tshark");
    struct process observer =
        start("exec timeout 60 dumpcap -i %s -f '%s' -c %d -w seen.pcapng", interface, filter, packets);
    await_message(&observer, "File:");
    return observer;
}

static const char *distinct_seen(struct process *observer, const char *fields)
{
    finish(observer);
    assert_int_equal(observer->status, 0);
    return run_ok("tshark -r seen.pcapng -T fields %s | sort -u", fields).out;
}

static void ready_waits_for_the_link_and_an_outage_is_a_loss(void **state)
{
    network_of_our_own();
    run_ok("ip link set near down && " AWAIT("ip link show far | grep -q NO-CARRIER"));
    struct process trigger = start_trigger("--port far", "waiting for the link of far");
    kill(trigger.pid, SIGINT);
    assert_int_equal(json_at(finish_done(&trigger), "link_outages"), 1);
    assert_int_equal(trigger.status, 3);
    assert_null(strstr(trigger.err, "ready on"));

    trigger = start_trigger("--port far", "waiting for the link of far");
    run_ok("ip link set near up");
    await_message(&trigger, text("ready on far (MAC %s, buffers on ", mac_of("far")));
    assert_int_equal(json_at(interrupt_ok(&trigger), "link_outages"), 0);

    trigger = start_trigger("--port far", "ready on");
    run_ok("ip link set near down");
    await_message(&trigger, "the link of far is down");
    assert_int_equal(json_at(interrupt_done(&trigger), "link_outages"), 1);
    assert_int_equal(trigger.status, 3);
}

static void every_port_is_known_to_the_switch(void **state)
{
    network_of_our_own();
    if (run("ip link add switch up type bridge mcast_snooping 0").status) /* or it sends IGMP */
        skip_because("this kernel has no bridge");
    run_ok("ip link add near2 up master switch type veth peer name far2 && ip link set far2 up && ip link "
           "set near master switch");
    struct process trigger = start_trigger("--port far --port far2", "ready on");
    const char *const ports[] = {"far", "far2"};
    for (size_t i = 0; i < COUNT_OF(ports); i++)
        run_ok(AWAIT("bridge fdb show br switch | grep -q \"^%s .*master\""), mac_of(ports[i]));
    assert_int_equal(json_at(interrupt_ok(&trigger), "books.packets.foreign"), 0); /* each hears the other */
}

static void senders_find_the_trigger_by_arp(void **state)
{
    const char *const senders[][2] = {{"replay gen.pcap", "l0"},
                                      {"sim boards --events 500", "l0"},
                                      {"sim boards --events 500 --trigger-rate 1MHz", "l1"}};
    network_of_our_own();
    for (size_t i = 0; i < COUNT_OF(senders); i++) {
        struct process trigger = start_trigger(text("--port far --level %s", senders[i][1]), "ready on");
        struct process observer = observe("far", "udp and not port 58914", 4);
        run_ok("warptrig %s --port near " SLOW, senders[i][0]);
        assert_string_equal(distinct_seen(&observer, "-e eth.src -e eth.dst"),
                            text("%s\t%s\n", mac_of("near"), mac_of("far")));
        interrupt_done(&trigger);
    }
}

static void given_addresses_are_kept_and_silence_is_told(void **state)
{
    network_of_our_own();
    struct process observer = observe("far", "udp", 4);
    assert_contains(run_ok("warptrig replay gen.pcap --port near --one-way --from-mac 02:00:00:00:00:07").err,
                    "nobody answers ARP for 192.0.2.1");
    assert_string_equal(distinct_seen(&observer, "-e eth.src -e eth.dst"),
                        "02:00:00:00:00:07\t02:57:54:00:00:01\n");
    assert_null(strstr(
        run_ok("warptrig replay gen.pcap --port near --one-way --to-mac 02:00:00:00:00:08").err, "ARP"));
}

static void write_tagged(const char *path, struct vlan_tags tags)
{
    struct capture_reader *reader;
    struct fixture tagged = fixture_open(path);
    assert_int_equal(capture_open(&reader, "gen.pcap"), 0);
    for (struct capture_packet packet; capture_next_packet(reader, &packet) > 0;) {
        uint8_t frame[UDP_FRAME_BYTES_MAX];
        memcpy(frame, packet.bytes, packet.captured_bytes);
        capture_write(tagged.writer, packet.time_ns, frame, vlan_insert(frame, packet.captured_bytes, tags));
    }
    capture_close(reader);
    fixture_close(tagged);
}

static void answers_and_announcements_keep_the_boards_vlan(void **state)
{
    network_of_our_own();
    write_tagged("vlan.pcap", (struct vlan_tags){{htonl(0x8100a02a)}});
    const char *const cases[][2] = {{"", "42\t5\n"}, {"--set l0tp_vlan=none", "\t\n"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct process trigger = start_trigger(text("--port far %s", cases[i][0]), "ready on");
        struct process observer = observe("near", "udp port 58914", 4);
        run_ok("warptrig replay vlan.pcap --port near " SLOW);
        assert_string_equal(distinct_seen(&observer, "-e vlan.id -e vlan.priority"), cases[i][1]);
        if (!i) {
            observer = observe("near", "rarp", 1);
            assert_string_equal(distinct_seen(&observer, "-e vlan.id"), "42\n");
        }
        interrupt_ok(&trigger);
    }
}

static void a_full_ring_is_counted(void **state)
{
    enum { SENT = 6000 };
    network_of_our_own();
    fixture_random("many.pcap", SENT);
    struct process trigger = start_trigger("--port far", "ready on");
    kill(trigger.pid, SIGSTOP);
    run_ok(AWAIT("! grep -L stopped /proc/%d/task/*/status | grep -q ."), trigger.pid);
    run_ok("warptrig replay many.pcap --port near --rate 100000");
    kill(trigger.pid, SIGCONT);
    assert_int_equal(json_at(interrupt_done(&trigger), "books.packets.port_drops"), SENT - 4096);
    assert_int_equal(trigger.status, 3);
}

static void a_group_address_is_refused(void **state)
{
    network_of_our_own();
    const char *const groups[] = {"224.0.1.9", "255.255.255.255"};
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        struct process trigger = run("timeout 30 warptrig run --port far --backend cpu --ip %s", groups[i]);
        assert_int_equal(trigger.status, 2);
        assert_contains(trigger.err, "is a multicast or broadcast address");
    }
}

/* Datagrams that fill the MTU, but for the last, which may be longer. */
static void write_full(const char *path, unsigned count, struct vlan_tags tags, size_t trailer_bytes,
                       size_t last_excess_bytes)
{
    struct fixture fixture = fixture_open(path);
    for (unsigned i = 1; i <= count; i++) {
        uint8_t frame[2000] = {0};
        struct udp_endpoint end = {{2}, 7000, htonl(0xc0000209)};
        size_t length = udp_wrap(frame, &end, &end, 1472 + (i == count ? last_excess_bytes : 0));
        capture_write(fixture.writer, FIXTURE_START_NS + i * 10000LL, frame,
                      vlan_insert(frame, length, tags) + trailer_bytes);
    }
    fixture_close(fixture);
}

static long packets_at_far(void)
{
    return strtol(run_ok("awk '$1 == \"far:\" { print $3 }' /proc/net/dev").out, NULL, 10);
}

static void sizes_are_checked_before_anything_is_sent(void **state)
{
    network_of_our_own();
    write_full("long.pcap", 2000, (struct vlan_tags){0}, 0, 1);
    assert_contains(run("warptrig replay long.pcap --port near --buffer 1").err,
                    "packet 2000 has 1515 bytes");
    write_full("qinq.pcap", 3, (struct vlan_tags){{htonl(0x88a80001), htonl(0x81000002)}}, 0, 0);
    assert_contains(run("warptrig replay qinq.pcap --port near").err, "raise it to 1508");
    assert_int_equal(packets_at_far(), 0);

    write_full("fcs.pcap", 3, (struct vlan_tags){{htonl(0x81000002)}}, 4, 0);
    assert_int_equal(json_at(json_done("replay fcs.pcap --port near"), "bytes_sent"), 3 * 1518);
    assert_int_equal(packets_at_far(), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ready_waits_for_the_link_and_an_outage_is_a_loss),
        cmocka_unit_test(every_port_is_known_to_the_switch),
        cmocka_unit_test(senders_find_the_trigger_by_arp),
        cmocka_unit_test(given_addresses_are_kept_and_silence_is_told),
        cmocka_unit_test(answers_and_announcements_keep_the_boards_vlan),
        cmocka_unit_test(a_full_ring_is_counted),
        cmocka_unit_test(a_group_address_is_refused),
        cmocka_unit_test(sizes_are_checked_before_anything_is_sent),
    };
    return cmocka_run_group_tests(tests, make_capture, NULL);
}
