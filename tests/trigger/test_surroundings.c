/* The live trigger among careless neighbours: readers that leave or stall, files left over, senders that are
 * set up wrongly. The deadline is long, so that nothing here depends on the host's timing. */
#include "common/base/base.h"
#include "tests/support/support.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINK "--port memif:./socket --priority 0 --speed 0.002"
#define RUN "exec warptrig run " LINK " --backend cpu --set deadline_us=1000000 "

/* A full named pipe. Returns its reading end. */
static int blocked_pipe(const char *path)
{
    unlink(path);
    assert_int_equal(mkfifo(path, 0600), 0);
    int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    while (write(fd, "\n", 1) > 0)
        continue;
    return fd;
}

static struct process start_trigger(const char *flags)
{
    struct process trigger = start(RUN "%s", flags);
    await_message(&trigger, "ready on");
    return trigger;
}

static void send_two_spills(void)
{
    run_done("warptrig gen -o spill.pcap --events 300 && warptrig replay spill.pcap --spills 2 " LINK);
}

static void assert_two_lines_dropped(struct process *trigger)
{
    send_two_spills();
    finish(trigger);
    assert_int_equal(trigger->status, 3);
    assert_contains(trigger->err, "2 lines were dropped, as standard output");
    assert_contains(trigger->err, "Recorded  40 packets, and missed 0");
    assert_int_equal(json_at(parse_json(run_ok("warptrig inspect run.pcap --json").out), "packets"), 40);
}

static void standard_output_may_be_blocked_broken_or_closed(void **state)
{
    const char *flags = "--spills 2 --record run.pcap --record-buffer 1";
    int reader = blocked_pipe("pipe");
    struct process trigger = start_trigger(text("%s >pipe", flags));
    assert_two_lines_dropped(&trigger);

    trigger = start_trigger(text("%s >pipe", flags));
    close(reader);
    assert_two_lines_dropped(&trigger);

    trigger = start_trigger(text("%s >&-", flags));
    assert_two_lines_dropped(&trigger);
}

static void l1_goes_on_storing_while_standard_error_is_blocked(void **state)
{
    int reader = blocked_pipe("pipe");
    struct process farm =
        start(RUN "--level l1 --set event_timeout_ms=4 --spills 2 -o kept.mep --json 2>pipe");
    run_ok("timeout 60 sh -c 'until [ -S socket ]; do sleep 0.05; done'");
    run_ok("warptrig sim boards --beam kaons --trigger-rate 1MHz --events 2000 --spills 2 --pause 1 " LINK);
    json_t *summary = finish_done(&farm);
    close(reader);
    assert_int_equal(farm.status, 3);
    assert_int_equal(json_at(summary, "spills"), 2);
    assert_true(json_at(summary, "lines_dropped.stderr") >= 3);
    assert_true(json_at(summary, "books.events_stored") > 0);
}

static void only_a_stale_socket_is_removed(void **state)
{
    struct process killed = start_trigger("");
    kill(killed.pid, SIGKILL);
    finish(&killed);
    run_ok("test -S socket");

    struct process trigger = start_trigger("--spills 2 --json");
    assert_contains(run(RUN).err, "another process is listening");
    send_two_spills();
    finish_ok(&trigger);

    write_text("socket", "mine");
    assert_contains(run(RUN).err, "is no socket");
    assert_string_equal(read_file("socket", NULL), "mine");
    unlink("socket");
}

static void packets_of_which_none_can_be_used_are_a_loss_with_a_cause(void **state)
{
    static const char *const cases[][3] = {
        {"--set ip=10.0.0.5", "", "the address 10.0.0.5, but --ip is 192.0.2.1"},
        {"--set udp_port=4000", "", "UDP port 4000, but 'udp_port' is 58916"},
        {"", "--level l1", "not in this level's format"},
        {"--set flip_share=1", "", "checksums are wrong"},
        {"--set source_id=7", "", "unknown boards"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct process trigger = start_trigger(cases[i][1]);
        run_ok(
            "warptrig gen -o odd.pcap --events 300 %s && warptrig replay odd.pcap --verbatim --one-way " LINK,
            cases[i][0]);
        await_message(&trigger, cases[i][2]);
        kill(trigger.pid, SIGINT);
        finish(&trigger);
        assert_int_equal(trigger.status, 3);
        assert_null(strstr(strstr(trigger.err, "none can be used") + 1, "none can be used"));
        assert_contains(strstr(trigger.err, "Result    DATA WAS LOST"), cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(standard_output_may_be_blocked_broken_or_closed),
        cmocka_unit_test(l1_goes_on_storing_while_standard_error_is_blocked),
        cmocka_unit_test(only_a_stale_socket_is_removed),
        cmocka_unit_test(packets_of_which_none_can_be_used_are_a_loss_with_a_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
