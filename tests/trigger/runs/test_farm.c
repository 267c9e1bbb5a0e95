/* L1 on one host and on several: bursts, orders, shares, and `join`. */
#include "formats/mep/sources.h"
#include "tests/support/network.h"
#include "tests/trigger/l1/bursts.h"
#include "tests/trigger/runs/shift.h"

#include <signal.h>
#include <unistd.h>

static void a_share_counts_the_numbers_that_it_is_dealt(void **state)
{
    for (unsigned shares = 1; shares <= 5; shares++)
        for (int64_t first = -20; first < 1 << 25; first += (1 << 24) - 3) {
            struct mep_deal deal = {2, shares / 2, shares, 1};
            uint64_t count = 0;
            for (int64_t last = first; last < first + 100; last++)
                assert_int_equal(mep_share_events(deal, first, last), count += mep_is_of_share(deal, last));
        }
}

static void assert_join(const char *words, int status, const char *said)
{
    struct process join = run("warptrig join %s 2>&1", words);
    assert_contains(join.out, said);
    assert_int_equal(join.status, status);
}

static void assert_same_events(const char *a, const char *b)
{
    judge("%s --tracks a.csv", a);
    judge("%s --tracks b.csv", b);
    run_ok("cut -d, -f2- a.csv | sed 's/,[0-9]*$//' | sort >a && cut -d, -f2- b.csv | sed 's/,[0-9]*$//' | "
           "sort | cmp - a && test $(wc -l <a) -gt 10");
}

static void shares_join_to_the_whole_or_say_what_they_lack(void **state)
{
    json_t *whole = judge("burst.pcap -o whole.mep");
    run_ok(SIMULATE "other.pcap --seed 2");
    double events = 0;
    for (int share = 1; share <= 3; share++)
        events += json_at(judge("burst.pcap --share %d/3 -o s%d.mep", share, share), "books.events.in");
    assert_int_equal(events, json_at(whole, "books.events.in"));
    assert_join("s3.mep s1.mep s2.mep -o joined.mep", 0, "is complete");
    assert_same_events("whole.mep", "joined.mep");
    assert_join("joined.mep", 0, "is complete");

    assert_join("s1.mep s3.mep -o part.mep", 3, "share 2/3 is missing");
    inspect_lossy("part.mep");
    assert_join("s1.mep s2.mep s3.mep -o joined.mep", 1, "never overwritten");
    run_ok("cp s1.mep twin.mep && head -c -3000 s2.mep >cut.mep");
    assert_join("s1.mep twin.mep s2.mep", 1, "the same share");
    assert_join("s1.mep cut.mep s3.mep", 3, "cut.mep: ");
    for (int seed = 2; seed < 10; seed++) {
        run_ok(SIMULATE "other%d.pcap --seed %d", seed, seed);
        judge("other%d.pcap --share 2/3 -o stranger%d.mep", seed, seed);

        assert_join(text("s1.mep stranger%d.mep s3.mep -o never.mep", seed), 1, "not shares of one burst");
    }
    run_ok("! ls never.mep*");
    judge("burst.pcap --share 2/3 --set 'accept7=more: tracks 2' -o menu.mep");
    assert_join("s1.mep menu.mep s3.mep", 1, "another 'accept7'");
    judge("s2.mep -o again.mep");
    assert_join("s1.mep again.mep s3.mep", 3, "before judging them again");
    assert_join("s1.mep s1.mep s2.mep s3.mep", 2, "named twice");
    assert_join("s1.mep s3.mep /dev/null", 3, "/dev/null: it holds no such burst");
    assert_contains(run("warptrig trigger burst.pcap --level l1 --share 4/3").err, "not a share");
}

/* The host cannot know that it has missed its last events. */
static void join_finds_a_tail_that_one_host_never_got(void **state)
{
    int last = json_at(judge("burst.mep"), "books.events.in") - 1, holder = last / 8 % 2;
    run_ok("warptrig trigger burst.mep " LEVEL1 " --share %d/2 -o t1.mep", holder);
    run_ok("editcap -r burst.pcap start.pcap 1-$((37 * 10)) || exit 0");
    if (access("start.pcap", F_OK))
        skip_because("editcap is not installed");
    run_done("warptrig trigger start.pcap " LEVEL1 " --share %d/2 -o t2.mep", !holder);
    assert_join("t1.mep t2.mep", 3, "events reached no host");
}

static void joined_files_keep_their_bursts_apart(void **state)
{
    judge("burst.pcap -o one.mep");
    judge("other.pcap --set 'accept7=all:' -o two.mep");
    run_ok("cat one.mep two.mep >both.mep");
    assert_int_equal(
        json_array_size(json_object_get(json_object_get(inspect("both.mep"), "stored"), "burst_list")), 2);
    assert_same_events("both.mep --burst 1", "two.mep");
    run_ok("warptrig rings one.mep >one.csv && warptrig rings both.mep --burst 0:0 | cmp - one.csv");
    judge("both.mep -o apart%%b.mep");
    assert_same_events("apart1.mep", "two.mep");
    assert_contains(run("warptrig rings both.mep --burst 2").err, "no such burst");
    assert_contains(run("warptrig rings burst.pcap --burst 0").err, "among accepted events");
}

static void a_crash_leaves_its_file_and_the_next_one_begins_beside_it(void **state)
{
    const char *port = text("--port memif:farm%d", getpid()),
               *farm =
                   text(FARM "%s --state one --run 5 -o all.mep --set event_timeout_ms=2000 >>one.log", port),
               *burst = text("warptrig replay burst.pcap --priority 0 --speed 0.002 %s", port);
    struct process trigger = start_ready(farm);
    run_ok("%s", burst);
    assert_int_equal(json_at(ctl("one", "downscale control 1"), "burst"), 1);
    assert_contains(run("warptrig ctl --state one downscale none 2").err, "no accept line 'none'");
    assert_contains(run("warptrig ctl --state one downscale control 0").err, "downscale is refused");
    await_status("one", "\"spills\": 1,");
    kill(trigger.pid, SIGKILL);
    finish(&trigger);

    trigger = start_ready(farm);
    run_ok("%s", burst);
    assert_int_equal(json_at(ctl("one", "mask 7"), "burst"), 2);
    run_ok("%s", burst);
    kill(trigger.pid, SIGINT);
    finish(&trigger);
    assert_int_equal(trigger.status, 0);
    assert_int_equal(json_at(inspect_lossy("all.mep"), "stored.bursts.5:0"),
                     json_at(line_of("one.log", 5, 0), "events_stored"));
    assert_true(json_at(inspect("all.b1.mep"), "stored.bursts.5:1") >
                3 * json_at(line_of("one.log", 5, 0), "events_stored"));
    assert_contains(run_ok("warptrig inspect --json all.b2.mep").out, "control: /1\\n");
    assert_string_equal(item_at(line_of("one.log", 5, 2), "files", 0), "all.b2.mep");
}

enum { HOSTS = 3 };

static struct host {
    struct process space, trigger;
} hosts[HOSTS];

static void start_host(int host, const char *flags)
{
    hosts[host].trigger =
        start_ready(text("nsenter -n -t %d " FARM "--port eth --ip 192.0.2.%d --share %d/3 --state host%d "
                         "-o host%d/r%%r-b%%b.mep %s >>host%d.log",
                         hosts[host].space.pid, 11 + host, host + 1, host, host, flags, host));
}

/* Each host is sent all, as from a mirror port. */
static void send_to(int host, const char *capture)
{
    run_ok("warptrig replay %s --port to%d --to-ip 192.0.2.%d --priority 0 --speed 0.001", capture, host,
           11 + host);
}

static void three_hosts_take_their_shares_and_one_is_killed(void **state)
{
    network_of_our_own();
    for (int host = 0; host < HOSTS; host++) {
        pid_t space =
            (hosts[host].space = start("exec unshare -n sh -c 'echo made >&2; exec sleep 600'")).pid;
        await_message(&hosts[host].space, "made");
        run_ok("ip link add to%d up type veth peer name eth netns %d && nsenter -n -t %d ip link set eth up",
               host, space, space);
        start_host(host, "--run 9");
    }
    const char *captures[] = {"burst.pcap", "other.pcap", "burst.pcap"};
    for (int burst = 0; burst < 3; burst++) {
        for (int host = 0; host < HOSTS; host++)
            send_to(host, captures[burst]);
        if (burst != 1)
            continue;
        run_ok(AWAIT("test -e host1/r9-b1.mep.part"));
        kill(hosts[1].trigger.pid, SIGKILL);
        finish(&hosts[1].trigger);
        start_host(1, "");
    }
    for (int host = 0; host < HOSTS; host++) {
        run_ok(AWAIT("test -e host%d/r9-b2.mep.part"), host);
        kill(hosts[host].trigger.pid, SIGINT);
        finish(&hosts[host].trigger);
        assert_int_equal(hosts[host].trigger.status, 0);
        kill(hosts[host].space.pid, SIGKILL);
        finish(&hosts[host].space);
    }
    assert_join("host?/r9-b0.mep -o b0.mep", 0, "Burst 0 of run 9 is complete");
    assert_join("host?/r9-b1.mep", 3, "share 2/3 is missing");
    assert_join("host?/r9-b1.mep*", 3, "has not closed it");
    assert_join("host?/r9-b2.mep -o b2.mep", 0, "Burst 2 of run 9 is complete");
    assert_join("host0/r9-b0.mep host[12]/r9-b2.mep", 1, "--any-numbers");
    assert_join("host0/r9-b0.mep host[12]/r9-b2.mep --any-numbers", 0, "Burst 0 of run 9 is complete");
    assert_same_events("b0.mep", "whole.mep");
    assert_same_events("b2.mep", "whole.mep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_share_counts_the_numbers_that_it_is_dealt),
        cmocka_unit_test(shares_join_to_the_whole_or_say_what_they_lack),
        cmocka_unit_test(join_finds_a_tail_that_one_host_never_got),
        cmocka_unit_test(joined_files_keep_their_bursts_apart),
        cmocka_unit_test(a_crash_leaves_its_file_and_the_next_one_begins_beside_it),
        cmocka_unit_test(three_hosts_take_their_shares_and_one_is_killed),
    };
    return cmocka_run_group_tests(tests, simulate_burst, NULL);
}
