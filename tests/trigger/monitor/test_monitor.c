/* The monitor of a live trigger, over HTTP. */
#include "fpga-sim/settings/models.h"
#include "tests/trigger/monitor/watching.h"
#include "trigger/monitor/monitor.h"
#include "trigger/monitor/server.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static double metric(const char *metrics, const char *name)
{
    const char *start = text("\nwarptrig_%s ", name);
    assert_contains(metrics, start);
    return atof(strstr(metrics, start) + strlen(start));
}

static void assert_in_manual(const char *metrics)
{
    write_text("metrics", metrics);
    run_ok("awk '/^# TYPE/ { print substr($3, 10) }' metrics | while read -r name; do "
           "grep -qw $name \"$WARPTRIG_SOURCE/docs/monitor.md\" || { echo $name; exit 1; }; done");
}

/* Comes last in a test, as it may skip. */
static void assert_promtool_accepts(const char *metrics)
{
    if (run("command -v promtool").status)
        skip_because("promtool is not installed");
    write_text("metrics", metrics);
    run_ok("promtool check metrics < metrics");
}

static void the_metrics_are_the_books(void **state)
{
    struct watched trigger = watch_run("");
    send_spill("--events 5000 --set duplicate_share=0.1");
    json_t *seen = await_state(&trigger, "spills", 1);
    await_state(&trigger, "latency_us.frames", json_at(seen, "books.frames_answered"));
    await_state(&trigger, "sample.events", 1);
    const char *metrics = fetch(&trigger, "/metrics");
    json_t *books = json_object_get(interrupt_ok(&trigger.process), "books");

    assert_true(json_at(books, "events_in") > 4000 && json_at(books, "packets.duplicate") > 0);
    assert_int_equal(metric(metrics, "events_total"), json_at(books, "events_in"));
    assert_int_equal(metric(metrics, "rings_total"), json_at(books, "rings"));
    assert_int_equal(metric(metrics, "menu_events_total{bit=\"5\",name=\"pion\"}"),
                     json_at(books, "events_by_bit.5"));
    assert_int_equal(metric(metrics, "faulty_packets_total{reason=\"duplicate\",harmless=\"true\"}"),
                     json_at(books, "packets.duplicate"));
    assert_int_equal(metric(metrics, "own_latency_seconds_count"), json_at(books, "frames_answered"));
    assert_true(metric(metrics, "own_latency_seconds_sum") > 0);
    assert_in_range(metric(metrics, "events_sampled_total"), 1, json_at(books, "events_judged"));

    assert_in_manual(metrics);
}

static void promtool_accepts_the_metrics_whatever_a_path_holds(void **state)
{
    const char *path = "a\"b\\c\nd\xe9.csv";
    write_square_geometry(path);
    struct watched trigger = watch_run(text("--geometry '%s'", path));
    send_spill(text("--events 1000 --geometry '%s'", path));
    const char *metrics = await_text(&trigger, "/metrics", "warptrig_spills_total 1");
    interrupt_ok(&trigger.process);
    assert_contains(metrics, "geometry=\"a\\\"b\\\\c\\nd?.csv\"");
    assert_promtool_accepts(metrics);
}

static void the_software_levels_have_metrics_too(void **state)
{
    struct watched levels = watch_run("--level l1");
    send_spill("--beam kaons --trigger-rate 1MHz --events 3000");
    const char *metrics = await_text(&levels, "/metrics", "warptrig_spills_total 1");
    json_t *summary = interrupt_ok(&levels.process);
    assert_true(json_at(summary, "books.events.rejected") > 100);
    assert_int_equal(metric(metrics, "l1_events_total{fate=\"rejected\"}"),
                     json_at(summary, "books.events.rejected"));
    assert_int_equal(metric(metrics, "l2_menu_events_total{name=\"control\"}"),
                     json_at(summary, "lines.control"));
    assert_in_manual(metrics);
    assert_promtool_accepts(metrics);
}

static int status_of(const struct watched *trigger, const char *method, const char *host, const char *path)
{
    return ask((struct request){trigger->port, path, method, host, method ? "x=1" : NULL}).status;
}

static void it_is_read_only_and_for_this_host(void **state)
{
    struct watched trigger = watch_run("");
    const char *const own[] = {"localhost", "LocalHost:9000", "127.0.0.1:8062", "[::1]:80"};
    const char *const foreign[] = {"example.org", "localhost.example.org", "127.0.0.1.example.org:8062", ""};
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(status_of(&trigger, NULL, own[i], "/metrics"), 200);
        assert_int_equal(status_of(&trigger, NULL, foreign[i], "/metrics"), 403);
    }
    assert_int_equal(status_of(&trigger, "POST", NULL, "/state.json"), 405);
    assert_int_equal(status_of(&trigger, NULL, NULL, "/settings.ini"), 404);
    assert_contains(fetch(&trigger, "/"), "<title>warptrig</title>");

    struct process second =
        run("warptrig run --port memif:none%d --monitor --monitor-port %u", getpid(), trigger.port);
    assert_int_equal(second.status, 1);
    assert_contains(second.err, "choose another --monitor-port");
    interrupt_ok(&trigger.process);
    assert_int_equal(run("warptrig demo --idle --monitor").status, 2);
}

static void a_client_that_stalls_holds_nobody_up(void **state)
{
    struct watched trigger = watch_run("");
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(trigger.port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int stalled = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(connect(stalled, (struct sockaddr *)&address, sizeof(address)), 0);
    for (int i = 0; i < 100; i++) /* and none of the answers is read */
        assert_true(dprintf(stalled, "GET /detector.json HTTP/1.1\r\nHost: localhost\r\n\r\n") > 0);

    send_spill("--events 2000");
    await_state(&trigger, "spills", 1);
    json_t *books = json_object_get(interrupt_ok(&trigger.process), "books");
    assert_true(json_is_false(json_object_get(books, "lost_anything")));
    close(stalled);
}

static void the_names_follow_a_reloaded_menu(void **state)
{
    write_text("menu.ini", "[menu]\nbit7 = before: rings 1\n");
    struct watched trigger = watch_run("--settings menu.ini");
    assert_contains(fetch(&trigger, "/state.json"), "\"before\"");
    reload(&trigger.process, "menu.ini", "[menu]\nbit7 = after: rings 2\n", "next spill");
    send_spill("--events 1000");
    assert_null(strstr(await_text(&trigger, "/metrics", "name=\"after\""), "name=\"before\""));
    interrupt_ok(&trigger.process);
}

static void the_demo_goes_on_and_shows_bad_channels_on_either_path(void **state)
{
    const char *const paths[] = {"--queues 2", "--path smart-nic"};
    for (size_t i = 0; i < 2; i++) {
        struct watched demo = watch_command(text("demo --json " PATIENT
                                                 " --speed 0.002 --events 15000 --set monitor_sample_hz=100k "
                                                 "--set dead_channels=1300 --set hot_channels=700 %s",
                                                 paths[i]));
        await_state(&demo, "spills", 2);
        await_text(&demo, "/state.json", "\"dead\":[1300],\"hot\":[700]");
        await_state(&demo, "latency_us.frames", 1);
        json_t *summary = interrupt_done(&demo.process); /* a busy host may not hold the rate */
        assert_int_equal(json_at(summary, "books.events_judged"), json_at(summary, "books.events_in"));
    }
}

static void a_new_geometry_replaces_the_old(void **state)
{
    static struct settings settings;
    static struct geometry geometry;
    settings_default(&settings);
    geometry_default(&geometry);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int holder = server_bind(&address); /* keeps the port from others */
    struct watched watched = {.port = settings.monitor.monitor_port = ntohs(address.sin_port)};
    struct monitor_config config = {&settings, "", "", 1, &geometry, (struct frame_ring *[QUEUES_MAX]){0},
                                    NULL};
    struct monitor *monitor;
    assert_int_equal(monitor_open(&monitor, &config), 0);
    monitor_post(monitor, &(struct reading){.at_ns = clock_ns()});
    assert_null(strstr(fetch(&watched, "/detector.json"), "\"masked\":true"));

    for (unsigned channel = 0; channel < BOARD_CHANNELS; channel++)
        if (geometry.tube[channel].state == TUBE_LIVE)
            geometry.tube[channel].state = TUBE_MASKED;
    geometry_finish(&geometry);
    assert_int_equal(monitor_set_geometry(monitor, &geometry), 0);
    geometry_release(&geometry);
    assert_int_equal(json_array_size(json_object_get(await_state(&watched, "detector", 2), "boards")), 3);
    assert_contains(fetch(&watched, "/detector.json"), "\"masked\":true");
    monitor_close(monitor);
    close(holder);
}

/* Against the capture of the same spills, each of which has its own events and faults. */
static void each_live_spill_is_new(void **state)
{
    const char *traffic = "--events 1000 --spills 3 --pause 0.01 --set duplicate_share=0.2";
    json_t *written = json_done("sim boards -o three.pcap %s", traffic);
    json_t *wanted = json_done("trigger three.pcap --backend cpu");
    struct watched trigger = watch_run("");
    json_t *sent = send_spill(traffic);
    await_state(&trigger, "spills", 3);
    json_t *live[] = {interrupt_ok(&trigger.process),
                      json_done("demo " PATIENT " %s", "--events 1000 --spills 3 --pause 0.01")};
    assert_true(json_equal(json_object_get(sent, "injected"), json_object_get(written, "injected")));
    assert_int_equal(json_at(live[0], "books.packets.duplicate") + json_at(live[0], "books.packets.late"),
                     json_at(written, "injected.packets_duplicated"));
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(json_at(live[i], "books.hits_in"), json_at(wanted, "books.hits_in"));
    assert_int_equal(json_at(live[1], "events_merged"), json_at(written, "events_merged"));

    json_t *one = json_done("demo " PATIENT " --events 1000"),
           *same = json_done("demo " PATIENT " --events 1000 --spills 3 --same-spills");
    assert_int_equal(json_at(same, "books.hits_in"), 3 * json_at(one, "books.hits_in"));
    assert_int_not_equal(json_at(same, "books.hits_in"), json_at(wanted, "books.hits_in"));
}

/* `script` gives a command a terminal. */
static void the_status_line_is_for_a_terminal_alone(void **state)
{
    const char *demo = "warptrig demo " PATIENT " --events 2000";
    assert_null(strchr(run_done("TERM=xterm %s", demo).err, '\033'));
    const char *shown = run_done("TERM=xterm SHELL=/bin/sh script -qec '%s' /dev/null", demo).out;
    assert_contains(shown, " events/s | ");
    assert_contains(shown, "\033[JChain ");
}

static void the_benchmark_has_a_client_poll(void **state)
{
    json_t *results = parse_json(
        run_ok("warptrig bench monitor --json --backend cpu --set priority=0 --events 2500 --spills 8").out);
    json_t *rows = json_object_get(results, "monitor");
    assert_int_equal(json_array_size(rows), 6);
    assert_true(count_at(json_array_get(rows, 1), "client_answers") > 0);
    assert_true(json_at(results, "monitor_p99_9_us.without") > 0 &&
                json_at(results, "monitor_p99_9_us.polled") > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_metrics_are_the_books),
        cmocka_unit_test(promtool_accepts_the_metrics_whatever_a_path_holds),
        cmocka_unit_test(the_software_levels_have_metrics_too),
        cmocka_unit_test(it_is_read_only_and_for_this_host),
        cmocka_unit_test(a_client_that_stalls_holds_nobody_up),
        cmocka_unit_test(the_names_follow_a_reloaded_menu),
        cmocka_unit_test(the_demo_goes_on_and_shows_bad_channels_on_either_path),
        cmocka_unit_test(a_new_geometry_replaces_the_old),
        cmocka_unit_test(each_live_spill_is_new),
        cmocka_unit_test(the_status_line_is_for_a_terminal_alone),
        cmocka_unit_test(the_benchmark_has_a_client_poll),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
