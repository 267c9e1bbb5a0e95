/* The page in a real browser, during a live run. */
#include "tests/trigger/monitor/browser.h"
#include "tests/trigger/monitor/watching.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define RING_PIXELS "pixels('#event canvas', 0x4c, 0xb8, 0xff)"
#define HIT_PIXELS "pixels('#event canvas', 0xff, 0xc2, 0x47)"
#define EVENTS_SHOWN "parseInt(text('#tile-events p').replaceAll(',', ''))"

static void load(const struct watched *trigger)
{
    browser_go(text("http://127.0.0.1:%u/", trigger->port));
    browser_await("text('#state') == 'Waiting'");
}

static void await_spills(const struct watched *trigger, unsigned spills)
{
    double events = json_at(await_state(trigger, "spills", spills), "books.events_in");
    assert_true(events > 3000 * spills);
    browser_await(text(EVENTS_SHOWN " == %.0f && text('#state') == 'Between spills'", events));
}

static void rings_are_drawn_and_counters_rise(void **state)
{
    browser_open();
    struct watched trigger = watch_run("");
    load(&trigger);
    assert_true(json_is_true(browser_value(RING_PIXELS " + " HIT_PIXELS " + " EVENTS_SHOWN " === 0")));

    send_spill("--events 4000");
    await_spills(&trigger, 1);
    browser_await(RING_PIXELS " > 100 && " HIT_PIXELS " > 100 && /radius [0-9.]+ mm/.test(text('#rings'))");
    browser_await("['#radius', '#latency'].every(panel => pixels(panel + ' canvas', 0x4c, 0xb8, 0xff))");
    browser_await("text('#bits').includes('multi_track') && text('#boards').includes('3: ok')");
    browser_await("text('#losses .rows') == 'None'");
    send_spill("--events 4000 --seed 2");
    await_spills(&trigger, 2);

    send_spill("--events 8000 --set down_board=2 --set down_frames=1M");
    browser_await("text('#boards').includes('2: silent') && text('#boards').includes('3: ok')");
    browser_await("text('#losses').includes('frames')");
    assert_true(json_is_true(browser_value(
        "performance.getEntriesByType('resource').every(entry => entry.name.startsWith(location.origin))")));

    interrupt_done(&trigger.process);
    browser_await("text('#state') == 'No connection' && document.body.classList.contains('stale')");
}

static void a_trigger_that_hangs_is_not_shown_as_live(void **state)
{
    browser_open();
    struct watched trigger = watch_run("");
    load(&trigger);
    kill(trigger.process.pid, SIGSTOP);
    browser_await("text('#state') == 'No connection'");
    kill(trigger.process.pid, SIGCONT);
    browser_await("text('#state') == 'Waiting' && !document.body.classList.contains('stale')");
    interrupt_ok(&trigger.process);
}

static void one_whose_output_is_blocked_goes_on(void **state)
{
    browser_open();
    char bytes[4096] = "";
    assert_int_equal(mkfifo("full", 0600), 0);
    int full = open("full", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    while (write(full, bytes, sizeof(bytes)) > 0)
        continue;
    struct watched trigger = watch_run(">full");
    load(&trigger);
    kill(trigger.process.pid, SIGUSR1);
    send_spill("--events 4000");
    await_spills(&trigger, 1);
    while (read(full, bytes, sizeof(bytes)) > 0)
        continue;
    kill(trigger.process.pid, SIGINT);
    finish(&trigger.process);
    assert_int_equal(trigger.process.status, 0);
    close(full);
}

static void a_path_with_html_in_it_stays_text(void **state)
{
    browser_open();
    write_square_geometry("<img src=x><b id=made>&amp;.csv");
    struct watched trigger = watch_run("--geometry '<img src=x><b id=made>&amp;.csv'");
    load(&trigger);
    browser_await("text('#run').includes('<img src=x><b id=made>&amp;.csv')");
    assert_true(json_is_null(browser_value("document.querySelector('img, #made')")));
    assert_int_equal(json_integer_value(browser_value("document.querySelectorAll('.board').length")), 2);
    interrupt_ok(&trigger.process);

    /* A menu's names cannot hold any. */
    struct process refused = run("warptrig run --port memif:none --monitor --set 'bit7=<b>x</b>: rings 1'");
    assert_int_not_equal(refused.status, 0);
    assert_contains(refused.err, "name");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rings_are_drawn_and_counters_rise),
        cmocka_unit_test(a_trigger_that_hangs_is_not_shown_as_live),
        cmocka_unit_test(one_whose_output_is_blocked_goes_on),
        cmocka_unit_test(a_path_with_html_in_it_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, browser_close);
}
