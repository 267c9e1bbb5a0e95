/* The card's model, the trigger and the sender as processes, over memif. */
#include "common/base/clock.h"
#include "dpdk-rx/port.h"
#include "formats/wire/mtp.h"
#include "fpga-sim/settings/models.h"
#include "pcap-replay/capture/capture.h"
#include "tests/support/support.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A deadline of 50 s, so that a busy machine changes nothing. */
#define PATIENT " --speed 0.02 --priority 0 --set deadline_us=1e6 "

static void assert_same_rings(const char *backend)
{
    json_t *summary[2];
    for (int i = 0; i < 2; i++) {
        const char *path = i ? "smart-nic" : "dpdk";
        summary[i] = parse_json(
            run_done("warptrig demo --path %s --backend %s --events 12000 --spills 2 --cycles --json "
                     "-o %s.csv" PATIENT,
                     path, backend, path)
                .out);
        assert_string_equal(text_at(summary[i], "path"), path);
        assert_true(json_at(summary[i], "events_processed") > 20000);
        assert_true(json_at(summary[i], "host_cycles_per_event.answer") > 0);
        assert_int_equal(json_at(summary[i], "host_cycles_per_event.receive") > 0, !i);
    }
    run_ok("cmp dpdk.csv smart-nic.csv");
    assert_true(json_equal(json_object_get(summary[0], "books"), json_object_get(summary[1], "books")));
    assert_int_equal(json_at(summary[1], "card_model.mtps_sent"), json_at(summary[1], "frames_answered"));
}

/* In the last run its links fail now and then. */
static void assert_raw_hits_pass(const char *backend)
{
    for (int i = 0; i < 2; i++) {
        const char *demo =
            text("warptrig demo --input %s --backend %s --events 6000 --spills 2 --json" PATIENT,
                 i ? "trb3" : "tel62", backend);
        const char *card = "--path smart-nic --set pcie_generation=4";
        json_t *plain = parse_json(run_done("%s -o dpdk.csv", demo).out),
               *smart = parse_json(run_done("%s -o card.csv %s", demo, card).out);
        run_ok("cmp dpdk.csv card.csv");
        assert_true(json_at(smart, "events_processed") > 10000);
        assert_true(json_equal(json_object_get(plain, "books"), json_object_get(smart, "books")));
        json_t *lossy = parse_json(
            run_done(
                "%s %s --set card_link_down_chance=0.005 --set card_link_down_us=10 --set deadline_us=2e4",
                demo, card)
                .out);
        assert_true(json_at(lossy, "books.frames_incomplete") > 0 &&
                    json_at(lossy, "books.packets.port_drops") > 0);
        assert_true(json_is_true(json_object_get(json_object_get(lossy, "books"), "balanced")));
    }
}

static struct process start_card(void)
{
    struct process card =
        start("exec warptrig sim nic --card t%d --port memif:t%d --json" PATIENT, getpid(), getpid());
    await_message(&card, "is ready");
    return card;
}

static struct process start_trigger(const char *flags)
{
    struct process trigger = start("exec warptrig run --json %s" PATIENT, flags);
    await_message(&trigger, "ready on");
    return trigger;
}

static void send_capture(struct port *port, const char *path)
{
    struct capture_reader *reader;
    struct capture_packet recorded;
    struct port_packet packet;
    if (capture_open(&reader, path))
        return;
    while (capture_next_packet(reader, &recorded) > 0 && port_allocate(port, &packet)) {
        memcpy(packet.bytes, recorded.bytes, packet.length = recorded.captured_bytes);
        while (!port_send(port, 0, &packet, 1))
            clock_sleep_ns(1000000);
    }
    capture_close(reader);
}

static void write_answers(struct port *port, unsigned count, FILE *file)
{
    struct port_packet packet;
    struct udp_datagram datagram;
    while (count) {
        if (!port_receive(port, 0, &packet, 1)) {
            clock_sleep_ns(1000000);
            continue;
        }
        if (udp_parse_ethernet(packet.bytes, packet.length, true, &datagram) == UDP_OK)
            count -= fwrite(datagram.payload, datagram.length, 1, file);
        port_free(&packet, 1);
    }
}

/* Sends a fresh spill, and keeps its MTPs in a file. In a child, since a process can start DPDK only once. */
static double exchange(const char *mtps_path)
{
    json_t *spill = parse_json(run_ok("warptrig gen -o spill.pcap --events 5000 --json").out);
    fflush(NULL);
    pid_t child = fork();
    if (!child) {
        alarm(100);
        static struct settings settings;
        settings_default(&settings);
        struct port *port;
        FILE *file = fopen(mtps_path, "we");
        if (!file || ports_open(&port, &(struct value_list){1, {text("memif:t%d", getppid())}},
                                &settings.network, PORT_SENDER))
            _exit(1);
        send_capture(port, "spill.pcap");
        write_answers(port, json_at(spill, "frames"), file);
        ports_close(&port, 1);
        _exit(fclose(file));
    }
    int how;
    assert_true(waitpid(child, &how, 0) == child && !how);
    return json_at(spill, "packets");
}

static void assert_same_primitives(const char *backend)
{
    struct process trigger = start_trigger(text("--backend %s --port memif:t%d", backend, getpid()));
    exchange("dpdk.mtp");
    interrupt_ok(&trigger);

    struct process card = start_card();
    trigger = start_trigger(text("--backend %s --path smart-nic --card t%d", backend, getpid()));
    exchange("card.mtp");
    json_t *summary = interrupt_ok(&trigger);
    interrupt_ok(&card);
    run_ok("cmp dpdk.mtp card.mtp");
    size_t length;
    read_file("card.mtp", &length);
    assert_true(json_at(summary, "books.events_judged") > 4000 && length > 4UL * 4000);
}

static void both_paths_give_the_same_on_the_cpu(void **state)
{
    assert_same_rings("cpu");
    assert_same_primitives("cpu");
    assert_raw_hits_pass("cpu");
}

static void both_paths_give_the_same_on_the_gpu(void **state)
{
    if (run("warptrig demo --backend cuda --events 100").status == 1)
        skip_because("no GPU");
    assert_same_rings("cuda");
    assert_same_primitives("cuda");
    assert_raw_hits_pass("cuda");
}

static void trigger_and_card_outlive_each_other(void **state)
{
    struct process card = start_card();
    struct process trigger = start_trigger(text("--backend cpu --path smart-nic --card t%d", getpid()));
    double packets = exchange("first.mtp");
    kill(card.pid, SIGKILL);
    finish(&card);
    await_message(&trigger, "it has gone");

    card = start_card();
    await_message(&trigger, "': running");
    exchange("second.mtp");
    json_t *summary = interrupt_ok(&trigger);
    run_ok("cmp first.mtp second.mtp");
    assert_int_equal(json_at(summary, "card.outages"), 1);
    assert_int_equal(json_at(summary, "books.packets.used"), 2 * packets);

    trigger = start_trigger(text("--backend cpu --path smart-nic --card t%d", getpid()));
    exchange("third.mtp");
    assert_int_equal(json_at(interrupt_ok(&trigger), "books.packets.in"), packets);
    assert_int_equal(json_at(interrupt_ok(&card), "packets_parsed"), 2 * packets);
    run_ok("cmp first.mtp third.mtp");
}

static void the_host_counts_the_faults_that_were_injected(void **state)
{
    struct process demo = run_done(
        "warptrig demo --path smart-nic --backend cpu --events 30000 --speed 0.005 --priority 0 --json "
        "--set card_link_down_chance=0.005 --set card_link_down_us=20 "
        "--set card_stall_chance=0.02 --set card_reset_chance=0.01");
    json_t *summary = parse_json(demo.out);
    assert_true(json_at(summary, "card_model.resets") && json_at(summary, "card_model.dma_stalls"));
    assert_contains(demo.err, "it has reset itself");
    assert_int_equal(json_at(summary, "card.resets_noticed"), json_at(summary, "card_model.resets"));
    assert_true(json_at(summary, "card_model.packets_dropped") > 0);
    assert_int_equal(json_at(summary, "books.packets.port_drops"),
                     json_at(summary, "card_model.packets_dropped"));
    assert_int_equal(json_at(summary, "books.packets.in"), json_at(summary, "packets_sent"));
    assert_true(json_is_true(json_object_get(json_object_get(summary, "books"), "balanced")));
    assert_true(json_is_false(json_object_get(summary, "nothing_lost")));
}

static void wrong_uses_are_named(void **state)
{
    assert_contains(run("warptrig run --path smart-nic --port memif:x").err, "give --port to 'sim nic'");
    assert_contains(run("warptrig demo --path smart-nic --queues 2 --events 100").err, "one queue");
    assert_contains(run("warptrig demo --path smart-nic --card-cores 999 --events 100").err, "no core 999");
    assert_int_equal(run("warptrig sim nic --port memif:x --limit").status, 2);
    struct process card = start_card();
    assert_contains(run("warptrig sim nic --card t%d --port memif:u%d", getpid(), getpid()).err,
                    "running already");
    interrupt_ok(&card);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_paths_give_the_same_on_the_cpu),
        cmocka_unit_test(both_paths_give_the_same_on_the_gpu),
        cmocka_unit_test(trigger_and_card_outlive_each_other),
        cmocka_unit_test(the_host_counts_the_faults_that_were_injected),
        cmocka_unit_test(wrong_uses_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
