/* The commands as separate processes, over real memif ports. The deadline is long, so that nothing here
 * depends on the host's timing. */
#include "common/base/clock.h"
#include "dpdk-rx/port.h"
#include "formats/wire/board.h"
#include "formats/wire/mtp.h"
#include "formats/wire/route.h"
#include "fpga-sim/settings/models.h"
#include "gpu-pipe/backend/device.h"
#include "tests/support/support.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENT "--backend cpu --priority 0 --set deadline_us=1000000"
#define SLOW "--speed 0.002"

static const char *port_name(const char *which)
{
    return text("memif:chain%d%s", getpid(), which);
}

static struct process start_trigger(const char *flags)
{
    struct process trigger = start("exec warptrig run --port %s " PATIENT " %s", port_name(""), flags);
    await_message(&trigger, "ready on");
    return trigger;
}

/* Its status also tells of late answers, which a busy host may cause. */
static json_t *replay(const char *capture, const char *port, const char *flags)
{
    struct process sender =
        run("warptrig replay %s --port %s --json --priority 0 " SLOW " %s", capture, port, flags);
    if (!sender.out[0])
        fail_msg("replay exited with %d:\n%s", sender.status, sender.err);
    return parse_json(sender.out);
}

static void live_rings_are_the_offline_ones_and_match_the_truth(void **state)
{
    json_t *made =
        parse_json(run_ok("warptrig gen -o spill.pcap --events 6000 --seed 7 --truth truth.csv --json").out);
    struct process trigger = start_trigger(SLOW " --spills 1 -o live.csv --json");
    json_t *heard = replay("spill.pcap", port_name(""), "");
    json_t *summary = finish_ok(&trigger);

    json_t *offline = parse_json(
        run_ok("warptrig rings spill.pcap --backend cpu -o offline.csv --truth truth.csv --json").out);
    run_ok("cut -d, -f-9 live.csv | cmp - offline.csv");
    assert_true(json_at(offline, "quality.efficiency") > 0.95);
    assert_true(json_at(offline, "quality.fakes") < 0.04);

    double events =
        json_at(made, "events_sent") - json_at(made, "events_empty") - json_at(made, "events_merged");
    assert_int_equal(json_at(summary, "books.events_judged"), events);
    assert_int_equal(json_at(summary, "books.packets.used"), json_at(made, "packets"));
    assert_int_equal(json_at(heard, "frames_answered"), json_at(made, "frames"));

    /* The primitives' bits give the ring count. */
    for (int rings = 0; rings < PRIMITIVE_RING_CLASSES; rings++)
        run_ok("awk -F, 'NR > 1 { n[$1] += $5 != \"\" } END { for (e in n) c += (n[e] > 3 ? 3 : n[e]) == %d; "
               "exit c != %lld }' offline.csv",
               rings,
               json_integer_value(json_array_get(json_object_get(heard, "primitives_by_rings"), rings)));
}

static void the_trigger_outlives_its_senders_and_reports_each_spill(void **state)
{
    run_ok("warptrig gen -o spill.pcap --events 300");
    struct process trigger = start_trigger(SLOW);
    for (int i = 0; i < 5; i++)
        assert_int_equal(json_at(replay("spill.pcap", port_name(""), ""), "frames_unanswered"), 0);
    kill(trigger.pid, SIGUSR1);
    run_ok("timeout 60 sh -c 'until grep -qv settings_hash %s; do sleep 0.05; done'", trigger.out);
    interrupt_ok(&trigger);

    write_text("lines", trigger.out);
    json_t *fifth = parse_json(run_ok("grep settings_hash lines | sed -n 5p").out);
    assert_int_equal(json_at(fifth, "last_frame"), 3);
    assert_int_equal(json_at(fifth, "events_judged"), json_at(fifth, "events_in"));
    assert_true(json_is_false(json_object_get(fifth, "lost_anything")));
    assert_contains(trigger.err, "nothing lost");
    assert_true(json_at(parse_json(run_ok("grep -v settings_hash lines").out), "events_in") >
                4 * json_at(fifth, "events_in"));
}

/* Answers leave by the first port, where nobody listens. */
static void boards_may_use_any_port_and_a_dead_link_is_reported(void **state)
{
    run_ok("warptrig gen -o spill.pcap --events 300");
    struct process trigger =
        start_trigger(text("--speed 1 --set deadline_us=100000 --spills 1 --port %s", port_name("b")));
    replay("spill.pcap", port_name("b"), "--one-way --speed 1");
    finish_done(&trigger);
    assert_int_equal(trigger.status, 3);
    assert_contains(trigger.err, "16 in = 16 used");
    assert_contains(trigger.err, "LOST");
    assert_contains(trigger.err, "4 answers could not be sent");
}

/* Its 20 deadlines would take hours. */
static void ctrl_c_does_not_wait_for_a_dead_link(void **state)
{
    run_ok("warptrig gen -o spill.pcap --events 300");
    struct process trigger = start_trigger(text(SLOW " --port %s", port_name("b")));
    replay("spill.pcap", port_name("b"), "--one-way");
    interrupt_done(&trigger);
    assert_contains(trigger.err, "4 answers could not be sent");
}

static json_t *demo(const char *flags)
{
    json_t *summary = parse_json(run_done("warptrig demo --json " PATIENT " --speed 0.01 %s", flags).out);
    assert_true(json_at(summary, "events_processed") > 0);
    assert_int_equal(json_at(summary, "events_lost") + json_at(summary, "events_unjudged"), 0);
    assert_true(json_is_true(json_object_get(json_object_get(summary, "books"), "balanced")));
    return summary;
}

static void the_demos_books_balance_against_the_generators_truth(void **state)
{
    json_t *summary = demo("--events 5000 --rate 30MHz --spills 2 --pause 0 --queues 2 --workers 2 --stages");
    assert_int_equal(json_at(summary, "events_sent"), 10000);
    assert_near(json_at(summary, "events_merged") / 10000, 0.18 / 1.18, 0.03);
    assert_int_equal(json_at(summary, "events_processed"), json_at(summary, "books.events_judged"));
    assert_true(json_at(summary, "stages_us.build.p50") > 0);
    assert_true(json_at(summary, "latency_us.p50") <= json_at(summary, "latency_us.max"));
}

static void jumbo_and_chained_buffers_give_the_same_rings(void **state)
{
    const char *traffic = "--events 3000 --rate 30MHz";
    json_t *plain = demo(text("%s -o plain.csv", traffic));
    json_t *jumbo = demo(text("%s -o jumbo.csv --mtu 9000", traffic));
    assert_true(json_at(jumbo, "books.packets.used") < json_at(plain, "books.packets.used"));

    run_ok("warptrig gen -o jumbo.pcap %s --mtu 9000", traffic);
    struct process trigger =
        start_trigger(SLOW " --spills 1 -o chained.csv"); /* its buffers hold 2048 bytes */
    replay("jumbo.pcap", port_name(",zero-copy=no"), "--mtu 9000");
    finish_ok(&trigger);
    run_ok("cmp plain.csv jumbo.csv && cmp plain.csv chained.csv");
}

static void real_events_pass_as_they_do_offline(void **state)
{
    const char *events = data_file("rich/na62-events.m2egp"), *map = data_file("rich/channels.csv");
    json_t *summary =
        demo(text("--from %s --geometry %s --events 128 --rate 20kHz --speed 0.05 -o live.csv", events, map));
    assert_int_equal(json_at(summary, "events_empty"), 4);
    run_ok(
        "warptrig rings %s --geometry %s --backend cpu | tail -n +2 | cut -d, -f3-6 | grep -v ,,, >once && "
        "cat once once >twice && tail -n +2 live.csv | cut -d, -f3-6 | grep -v ,,, | cmp - twice",
        events, map);
}

static void overload_raises_choke_and_lowers_it(void **state)
{
    run_ok("warptrig gen -o spill.pcap --events 30000");
    /* Twenty times what this finder can do. */
    struct process trigger = start_trigger(
        "--speed 0.05 --set deadline_us=2000 --finder hough --workers 1 --set choke_file=choke --json");
    json_t *heard = replay("spill.pcap", port_name(""), "--speed 0.05");
    run_ok("timeout 60 sh -c 'until tail -n 1 choke | grep -q 0; do sleep 0.05; done'");
    kill(trigger.pid, SIGTERM);
    json_t *summary = finish_done(&trigger);
    assert_int_equal(trigger.status, 3);
    assert_memory_equal(read_file("choke", NULL), "0\n1\n0\n", 6);
    assert_true(json_at(summary, "books.frames_shed") > 0);
    assert_int_equal(json_at(heard, "frames_unanswered"), 0);
}

static void send_empty_frame(struct port *port, const struct route *route, uint32_t frame, bool last)
{
    for (uint8_t board = 0; board < 4; board++) {
        struct board_header header = {BOARD_FORMAT_VERSION, 0x1c, board,
                                      BOARD_LAST_PACKET | (last ? BOARD_END_OF_BURST : 0), .frame = frame};
        struct port_packet packet;
        while (!port_allocate(port, &packet))
            clock_sleep_ns(100000);
        memcpy(packet.bytes + UDP_FRAME_HEADER_BYTES, &header, sizeof(header));
        packet.length = route_wrap(route, frame, packet.bytes, sizeof(header));
        while (!port_send(port, 0, &packet, 1))
            clock_sleep_ns(100000);
    }
}

/* Reads no answer until it has sent more frames than the port has room for answers. */
static bool be_slow_reader(const char *name, uint32_t frames)
{
    static struct settings settings;
    settings_default(&settings);
    struct route route = route_of(&settings.network);
    struct port *port;
    if (ports_open(&port, &(struct value_list){1, {name}}, &settings.network, PORT_SENDER))
        return false;
    for (uint32_t frame = 0; frame < frames; frame++)
        send_empty_frame(port, &route, frame, frame + 1 == frames);

    for (uint32_t frame = 0; frame < frames;) {
        struct port_packet packet;
        if (!port_receive(port, 0, &packet, 1))
            continue;
        struct udp_datagram datagram;
        struct mtp_header header;
        struct primitive primitives[MTP_PRIMITIVES_MAX];
        if (udp_parse_ethernet(packet.bytes, packet.length, true, &datagram) != UDP_OK ||
            !mtp_decode(datagram.payload, datagram.length, &header, primitives) || header.frame != frame++ ||
            header.count)
            return false;
        port_free(&packet, 1);
    }
    return true;
}

static void a_full_transmit_queue_delays_answers_and_skips_none(void **state)
{
    struct process trigger = start_trigger(SLOW " --spills 1 --json");
    const char *name = port_name(",zero-copy=no,rsize=6");
    pid_t reader = fork();
    if (!reader) {
        alarm(120);
        _exit(!be_slow_reader(name, 900));
    }
    int how;
    waitpid(reader, &how, 0);
    assert_int_equal(how, 0);
    json_t *summary = finish_ok(&trigger);
    assert_true(json_at(summary, "books.mtps_delayed") > 0);
    assert_int_equal(json_at(summary, "books.mtps_unsent"), 0);
}

static void ctrl_c_drains_reports_and_leaves_nothing_behind(void **state)
{
    struct process process =
        start("exec warptrig demo " PATIENT " --speed 0.0001 --events 100000 -o rings.csv "
              "--port memif:$PWD/socket --sender-port memif:$PWD/socket");
    run_ok("timeout 100 sh -c 'until [ -s rings.csv.part%d ]; do sleep 0.05; done'", process.pid);
    char *children = read_file(text("/proc/%d/task/%d/children", process.pid, process.pid), NULL);
    kill(process.pid, SIGINT);
    finish(&process);
    assert_int_equal(process.status, 0);
    assert_contains(process.out, " + 0 unjudged + 0 lost");
    assert_null(strstr(process.out, "100,000 sent"));
    assert_int_not_equal(access(text("/proc/%s", strsep(&children, " ")), F_OK), 0);
    assert_string_equal(run("ls socket rings.csv*").out, "rings.csv\n");
}

static void an_ordinary_user_can_run_the_demo(void **state)
{
    const char *as_user = geteuid() ? "" : "setpriv --reuid=65534 --regid=65534 --clear-groups";
    /* By its descriptor, as the folders above it may be closed to that user. */
    struct process process = run_done("%s /proc/self/fd/3 demo --json " PATIENT
                                      " --priority 10 --events 2000 3<\"$(command -v warptrig)\"",
                                      as_user);
    assert_int_equal(json_at(parse_json(process.out), "events_lost"), 0);
    assert_contains(process.err, "so at speed");
    const char *notice = strstr(process.err, "going on without");
    assert_null(notice ? strstr(notice + 1, "going on without") : NULL);
}

static void the_benchmarks_run_the_demo_with_the_users_settings(void **state)
{
    write_text("my $map.csv", "channel,disk,x_mm,y_mm\n0,0,0,0\n1,0,18,0\n512,0,9,16\n");
    json_t *results = parse_json(
        run_ok("warptrig bench latency --json --backend cpu --set priority=0 --set finder=fit").out);
    json_t *resident = json_array_get(json_object_get(results, "latency"), 0);
    assert_string_equal(json_string_value(json_object_get(resident, "finder")), "fit");
    assert_true(json_at(resident, "latency_us.p50") > 0);

    results = parse_json(
        run_ok("warptrig bench rates --json --backend cpu --set priority=0 --geometry 'my $map.csv'").out);
    json_t *slowest = json_array_get(json_object_get(results, "rates"), 0);
    assert_int_equal(json_at(slowest, "packets_sent"), 2 * json_at(slowest, "frames_sent"));
}

static void a_failed_start_says_why_in_one_line_and_writes_nothing(void **state)
{
    write_text("short.m2egp", "too short");
    struct gpu_device device;
    const char *const cases[][2] = {
        {"demo --speed 0.01 --from short.m2egp -o out", "short.m2egp"},
        {"gen --from short.m2egp -o out", "short.m2egp"},
        {"gen -o out --truth no/such/folder", "no/such/folder: No such file"},
        {"gen -o out --rate 150MHz --stray-hits 100", "lower the rate"},
        {"run --port memif:x -o out --finder best", "\"best\""},
        {"run --port nowhere0 -o out --backend cpu", "there is no interface 'nowhere0'"},
        {"run --port memif:x -o out --gpus 0,1", "needs a queue of its own"},
        {"run --port memif:x -o out --backend cuda --gpus 200", "--backend cuda: "},
        {gpu_select(&device, 0) ? "demo -o out --backend cuda" : NULL, "--backend cuda: "},
    };
    for (size_t i = 0; i < COUNT_OF(cases) && cases[i][0]; i++) {
        struct process process = run("warptrig %s", cases[i][0]);
        assert_int_equal(process.status, 1);
        assert_contains(process.err, cases[i][1]);
        assert_ptr_equal(strchr(process.err, '\n'), process.err + strlen(process.err) - 1);
        assert_string_equal(run("ls out*").out, "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_rings_are_the_offline_ones_and_match_the_truth),
        cmocka_unit_test(the_trigger_outlives_its_senders_and_reports_each_spill),
        cmocka_unit_test(boards_may_use_any_port_and_a_dead_link_is_reported),
        cmocka_unit_test(ctrl_c_does_not_wait_for_a_dead_link),
        cmocka_unit_test(the_demos_books_balance_against_the_generators_truth),
        cmocka_unit_test(jumbo_and_chained_buffers_give_the_same_rings),
        cmocka_unit_test(real_events_pass_as_they_do_offline),
        cmocka_unit_test(overload_raises_choke_and_lowers_it),
        cmocka_unit_test(a_full_transmit_queue_delays_answers_and_skips_none),
        cmocka_unit_test(ctrl_c_drains_reports_and_leaves_nothing_behind),
        cmocka_unit_test(an_ordinary_user_can_run_the_demo),
        cmocka_unit_test(the_benchmarks_run_the_demo_with_the_users_settings),
        cmocka_unit_test(a_failed_start_says_why_in_one_line_and_writes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
