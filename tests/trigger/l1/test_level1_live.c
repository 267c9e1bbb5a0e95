/* `run --level l1` behind `replay`. Mostly, timeouts are far too long to come into play, so a burst ends when
 * the next begins or at Ctrl-C. */
#include "tests/support/captures.h"
#include "tests/trigger/l1/bursts.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define FARM "exec warptrig run " LEVEL1 " --priority 0 --set farm_buffer_mb=64 --set event_timeout_ms=1e6 "

static const char *port(void)
{
    return text("--port memif:warptrig-test-l1-%d", getpid());
}

static struct process start_farm(const char *flags)
{
    struct process farm = start(FARM "%s %s", port(), flags);
    await_message(&farm, "ready on");
    return farm;
}

static void replay(const char *flags)
{
    run_ok("warptrig replay burst.pcap --priority 0 --speed 0.002 %s %s", port(), flags);
}

static json_t *spill_line(const struct process *farm, int spill)
{
    const char *line = strstr(farm->err, text("{\"spill\": %d,", spill));
    assert_non_null(line);
    return parse_json(text("%.*s\n", (int)strcspn(line, "\n"), line));
}

static void live_decisions_are_the_offline_ones(void **state)
{
    json_t *offline = judge("burst.pcap -o offline.mep --tracks offline.csv");
    struct process farm = start_farm("-o live.mep --tracks live.csv");
    replay("");
    kill(farm.pid, SIGUSR1);
    await_message(&farm, text("{\"packets\": {\"in\": %.0f,", json_at(offline, "books.packets.in")));
    json_t *live = interrupt_ok(&farm);
    assert_true(json_equal(json_object_get(live, "books"), json_object_get(offline, "books")));
    run_ok("cmp live.csv offline.csv && warptrig rings live.mep -o live.rings && warptrig rings offline.mep "
           "| cmp - live.rings");
    assert_true(json_is_true(json_object_get(spill_line(&farm, 0), "saw_end_of_burst")));
}

static void meps_may_come_in_ip_fragments(void **state)
{
    json_t *offline = judge("burst.pcap");
    const char *pieces = disguise_capture(&(struct disguise){"pieces", .fragment_bytes = 256}, "burst.pcap");
    struct process farm = start_farm("--ip 192.0.2.2");
    json_t *sent = parse_json(
        run_ok("warptrig replay %s --fix-checksums --priority 0 --speed 0.002 --json %s", pieces, port())
            .out);
    assert_true(json_at(sent, "packets_sent") > 1.2 * json_at(offline, "books.packets.in"));
    assert_true(json_equal(json_object_get(interrupt_ok(&farm), "books"), json_object_get(offline, "books")));
}

static void queues_and_workers_share_looped_spills(void **state)
{
    json_t *offline = judge("burst.pcap");
    long events = json_at(offline, "books.events.in"), lap = (events + 7) / 8 * 8;
    struct process farm = start_farm("--queues 2 --set farm_workers=3 -o queues.mep");
    replay("--queues 2 --loop 3 --spills 2");
    json_t *live = interrupt_done(&farm); /* each lap begins a MEP, which leaves numbers out */
    assert_near(json_at(live, "spills"), 2, 0);
    assert_near(json_at(live, "books.fragments.built"), 6 * 37 * events, 0);
    assert_near(json_at(inspect_lossy("queues.mep"), "stored.events"), json_at(live, "books.events_stored"),
                0);
    for (int spill = 0; spill < 2; spill++) {
        json_t *line = spill_line(&farm, spill);
        assert_near(json_at(line, "events.in"), 3 * events, 0);
        assert_near(json_at(line, "events.incomplete"), 0, 0);
        assert_near(json_at(line, "packets.in"), 3 * json_at(offline, "books.packets.in"), 0);
        assert_near(json_at(line, "last_event"), 2 * lap + events - 1, 0);
        assert_near(json_at(line, "events_absent"), 2 * (lap - events), 0);
    }
}

/* Only one queue gets the mark, and no silence would be long enough for the other. */
static void the_end_of_burst_ends_the_spill_in_every_queue(void **state)
{
    struct process farm =
        start_farm("--queues 2 --spills 1 --set event_timeout_ms=100 --set burst_gap_ms=1e6");
    run("warptrig replay burst.pcap --priority 0 --queues 2 %s", port()); /* which may outlast the farm */
    finish_ok(&farm);
    assert_true(json_is_true(json_object_get(spill_line(&farm, 0), "saw_end_of_burst")));
}

static void a_new_menu_applies_from_the_next_spill(void **state)
{
    write_text("menu.ini", "[menu]\naccept7 = few: tracks 3..\n");
    struct process farm = start_farm("--settings menu.ini -o menus.mep");
    replay("");
    reload(&farm, "menu.ini", "[menu]\naccept7 = bad: trucks 1\n", "stay as they were");
    reload(&farm, "menu.ini", "[menu]\naccept7 = many: tracks 1..\n", "apply from the next spill");
    replay("");
    interrupt_ok(&farm);

    double few = json_at(spill_line(&farm, 0), "lines.few"),
           many = json_at(spill_line(&farm, 1), "lines.many");
    assert_near(many, json_at(judge("burst.pcap --settings menu.ini"), "lines.many"), 0);
    assert_true(many > few);
    assert_near(json_at(inspect("menus.mep"), "stored.lines.many"), many, 0);

    json_t *again = judge("menus.mep");
    assert_near(json_at(again, "lines.few"), few, 0);
    assert_near(json_at(again, "lines.many"), many, 0);
}

static void new_physics_applies_to_tracks_and_rings(void **state)
{
    write_text("physics.ini", "[physics]\n");
    struct process farm = start_farm("--settings physics.ini --tracks reloaded.csv");
    reload(&farm, "physics.ini", "[physics]\nkick_gev = 0\n", "stay as they were: kick_gev is 0");
    reload(&farm, "physics.ini", "[physics]\nkick_gev = -0.3\naxis_x_mm = 4\n", "apply from the next spill");
    replay("");
    interrupt_ok(&farm);
    judge("burst.pcap --settings physics.ini --tracks restarted.csv");
    run_ok("cmp reloaded.csv restarted.csv");
}

/* The sender opens its triggers once it has connected. */
static void a_sender_waits_for_a_farm_that_is_held_up(void **state)
{
    struct process farm = start_farm("");
    run_ok("mkfifo triggers");
    struct process boards =
        start("exec warptrig sim boards --events 100 --triggers triggers --json %s", port());
    run_ok("{ kill -STOP %d; printf 'timestamp,fine_time\\n100,7\\n'; } > triggers; sleep 1.5", farm.pid);
    char *early = read_file(boards.out, NULL);
    kill(farm.pid, SIGCONT);
    double packets = json_at(finish_ok(&boards), "packets");
    assert_near(json_at(interrupt_ok(&farm), "books.packets.used"), packets, 0);
    assert_string_equal(early, "");
}

static void a_kill_leaves_every_reported_spill_readable(void **state)
{
    double stored = json_at(judge("burst.pcap -o spared.mep"), "books.events_stored");
    struct process farm = start_farm("-o killed.mep");
    replay("--spills 2");
    await_message(&farm, "{\"spill\": 0,");
    kill(farm.pid, SIGKILL);
    finish(&farm);
    assert_near(json_at(inspect_lossy("killed.mep"), "stored.bursts.0"), stored, 0);
    assert_contains(run("warptrig rings killed.mep").err,
                    "has not closed it, so whatever was accepted after event ");
}

static void the_file_of_a_run_that_stops_inside_a_burst_says_so(void **state)
{
    struct process farm = start_farm("-o stopped.mep");
    replay("--filter 'udp[8] < 128 and udp[9] = 0'"); /* the events below 128 */
    assert_near(json_at(interrupt_ok(&farm), "books.bursts_cut"), 0, 0);
    assert_near(json_at(inspect_lossy("stopped.mep"), "stored.bursts_cut"), 1, 0);
}

static void a_full_disk_fails_the_run_and_spares_the_file(void **state)
{
    double all = json_at(judge("burst.pcap"), "books.events.in");
    struct process farm = start_farm("--set 'accept7=all: tracks 0..' -o full.mep");
    run_ok("prlimit --pid %d --fsize=200000", farm.pid); /* only now: DPDK's memory is a file too */
    replay("");
    kill(farm.pid, SIGINT);
    finish(&farm);
    assert_int_equal(farm.status, 1);
    json_t *about = inspect_lossy("full.mep");
    double lacking = all - json_at(about, "stored.events");
    assert_near(json_at(about, "stored.events_unstored"), lacking, 0);
    assert_contains(farm.err, text("whole events, and lacks %.0f, from event", lacking));
}

static void the_benchmark_sends_its_events_through_a_port(void **state)
{
    json_t *levels = json_object_get(
        parse_json(run_ok("warptrig bench levels --backend cpu --events 256 --json --set priority=0 "
                          "--set farm_buffer_mb=64 --set event_timeout_ms=1e6")
                       .out),
        "levels");
    assert_near(json_at(levels, "packets_per_event"), 37.0 / 8, 0.1);
    assert_near(json_at(levels, "live.books.fragments.built"), 37 * 256, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_decisions_are_the_offline_ones),
        cmocka_unit_test(meps_may_come_in_ip_fragments),
        cmocka_unit_test(queues_and_workers_share_looped_spills),
        cmocka_unit_test(the_end_of_burst_ends_the_spill_in_every_queue),
        cmocka_unit_test(a_new_menu_applies_from_the_next_spill),
        cmocka_unit_test(new_physics_applies_to_tracks_and_rings),
        cmocka_unit_test(a_sender_waits_for_a_farm_that_is_held_up),
        cmocka_unit_test(a_kill_leaves_every_reported_spill_readable),
        cmocka_unit_test(the_file_of_a_run_that_stops_inside_a_burst_says_so),
        cmocka_unit_test(a_full_disk_fails_the_run_and_spares_the_file),
        cmocka_unit_test(the_benchmark_sends_its_events_through_a_port),
    };
    return cmocka_run_group_tests(tests, simulate_burst, NULL);
}
