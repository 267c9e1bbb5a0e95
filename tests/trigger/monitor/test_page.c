/* The page in a real browser, during a live run. */
#include "common/base/base.h"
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

    assert_true(json_is_true(browser_value(
        "performance.getEntriesByType('resource').every(entry => entry.name.startsWith(location.origin))")));

    interrupt_ok(&trigger.process);
    browser_await("text('#state') == 'No connection' && document.body.classList.contains('stale')");
}

/* Nothing is under 11 px, wider than its box, or in need of a scroll bar, but for an event's many rings. */
static void assert_legible(void)
{
    static const int sizes_px[][2] = {{390, 844}, {1280, 720}, {1920, 1080}};
    for (size_t i = 0; i < COUNT_OF(sizes_px); i++) {
        browser_resize(sizes_px[i][0], sizes_px[i][1]);
        const char *faulty = json_string_value(browser_value(
            "[...document.querySelectorAll('html, body :not(#rings)')].filter(e => e.offsetWidth && ("
            "parseFloat(getComputedStyle(e).fontSize) < 11 || e.scrollWidth > e.clientWidth + 1 || "
            "(getComputedStyle(e).overflowY != 'visible' && e.scrollHeight > e.clientHeight + 1)))"
            ".map(e => e.outerHTML.slice(0, 80)).join('\\n')"));
        if (faulty[0])
            fail_msg("at %d px:\n%s", sizes_px[i][0], faulty);
    }
}

static void assert_red_alarm(const char *title)
{
    browser_await(text("text('#state') == '%s' && document.title.startsWith('%s')", title, title));
    browser_await("['#state', '#tile-events', '#tile-boards'].every(id => "
                  "document.querySelector(id).dataset.tone == 'bad') && "
                  "decodeURIComponent(document.querySelector('#icon').href).includes('rgb(255, 92, 92)')");
    browser_await("[...document.querySelectorAll('body *')].map(e => getComputedStyle(e))"
                  ".every(style => ![style.color, style.backgroundColor].includes('rgb(61, 220, 132)'))");
}

/* At so low a rate the unjudged events raise no choke, which would turn the banner red by itself. */
static void a_silent_board_is_named_and_leaves_nothing_green(void **state)
{
    browser_open();
    struct watched trigger = watch_run("");
    load(&trigger);
    send_spill("--events 1000 --rate 300kHz --set down_board=2 --set down_frames=1M");
    assert_red_alarm("Board 2 silent");
    browser_await("text('#tile-boards p') == 'board 2' && text('#boards').includes('3: ok')");
    browser_await(
        "/^2: silent.00[0-9]+$/.test(text('#boards [data-tone=bad]'))"); /* dead and hot still show */
    browser_await("text('#losses').includes('frames lacked')");
    assert_legible();
    assert_int_equal(json_at(interrupt_done(&trigger.process), "books.chokes"), 0);
}

static void every_bad_channel_is_listed_and_a_tube_answers_a_tap(void **state)
{
    browser_open();
    struct watched trigger = watch_run("--set monitor_sample_hz=100k");
    load(&trigger);
    send_spill(
        "--events 3000 --rate 1MHz --set hot_channels=100,101,102,103,104,105,1700 --set hot_share=0.3");
    browser_await("text('#bad-channels') == 'Board 0: hot 100, 101, 102, 103, 104, 105Board 3: hot 1700'");
    assert_legible();
    browser_resize(390, 844);
    browser_await("document.querySelector('#map canvas').width < 390");
    browser_tap("#map canvas", 0.2, 0.5);
    browser_await("/^Channel [0-9]+, board [01]: [0-9]+ hit/.test(text('#map-note'))");
    browser_tap("#list", 0.5, 0.5);
    browser_await("!document.querySelector('#map canvas').offsetWidth");
    browser_resize(1600, 1000);
    interrupt_ok(&trigger.process);
}

static void hold_ends_with_the_run(void **state)
{
    browser_open();
    struct watched trigger = watch_run("");
    load(&trigger);
    browser_tap("#hold", 0.5, 0.5);
    browser_await("document.querySelector('#hold').ariaPressed == 'true'");
    interrupt_ok(&trigger.process);
    browser_await("text('#state') == 'No connection'");
    struct process next =
        start("exec warptrig run --port memif:hold%d --json " PATIENT " --monitor --monitor-port %u",
              getpid(), trigger.port);
    browser_await("text('#state') == 'Waiting' && document.querySelector('#hold').ariaPressed == 'false'");
    await_message(&next, "ready on");
    interrupt_ok(&next);
}

static void the_software_levels_have_a_page_that_names_a_silent_board(void **state)
{
    browser_open();
    struct watched levels = watch_run("--level l1");
    load(&levels);
    send_spill("--beam kaons --trigger-rate 1MHz --events 3000");
    double accepted = json_at(await_state(&levels, "spills", 1), "books.events.accepted");
    assert_true(accepted > 0);
    browser_await(
        text("text('#tile-accepted p') == '%.0f in the run' && text('#tile-boards strong') == 'All ok'",
             accepted));
    browser_await("text('#bits').includes('pinunu') && !document.querySelector('#map').offsetWidth");
    interrupt_ok(&levels.process);

    levels = watch_run("--level l1 --sources 'rich straw:0-32 l0tp' --set event_timeout_ms=5");
    load(&levels);
    send_spill("--beam kaons --trigger-rate 1MHz --events 1000");
    assert_red_alarm("Board straw:32 silent");
    assert_legible();
    interrupt_done(&levels.process);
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
    assert_int_equal(
        json_integer_value(browser_value("document.querySelectorAll('#boards tbody tr').length")), 2);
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
        cmocka_unit_test(a_silent_board_is_named_and_leaves_nothing_green),
        cmocka_unit_test(every_bad_channel_is_listed_and_a_tube_answers_a_tap),
        cmocka_unit_test(hold_ends_with_the_run),
        cmocka_unit_test(the_software_levels_have_a_page_that_names_a_silent_board),
        cmocka_unit_test(a_trigger_that_hangs_is_not_shown_as_live),
        cmocka_unit_test(one_whose_output_is_blocked_goes_on),
        cmocka_unit_test(a_path_with_html_in_it_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, browser_close);
}
