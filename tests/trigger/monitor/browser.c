#include "tests/trigger/monitor/browser.h"

#include "common/base/clock.h"
#include "tests/trigger/monitor/watching.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char helpers[] =
    "const text = selector => document.querySelector(selector)?.textContent ?? '';"
    "function pixels(selector, ...colour) {"
    "  const canvas = document.querySelector(selector);"
    "  const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);"
    "  let found = 0;"
    "  for (let i = 0; i < data.length; i += 4)"
    "    found += data[i + 3] == 255 && colour.every((part, j) => data[i + j] == part);"
    "  return found;"
    "}";

static struct process driver;
static uint16_t driver_port;
static const char *session;

/* Releases `arguments`. */
static json_t *command(const char *method, const char *path, json_t *arguments)
{
    char *body = json_dumps(arguments, 0);
    const char *kept = text("%s", body ? body : "");
    free(body);
    json_decref(arguments);
    struct answer answer = ask((struct request){driver_port, path, method, .body = kept});
    if (answer.status != 200)
        fail_msg("chromedriver: %s %s: %s", path, kept, answer.body);
    return json_object_get(parse_json(answer.body), "value");
}

static void start_driver(void)
{
    static const char ready[] = "successfully on port ";
    driver = start("HOME=$PWD TMPDIR=$PWD exec chromedriver --port=0 >&2");
    await_message(&driver, ready);
    driver_port = atoi(strstr(read_file(driver.err, NULL), ready) + strlen(ready));
}

void browser_open(void)
{
    if (session)
        return;
    struct process found = run("command -v chromedriver >/dev/null && command -v chromium");
    if (found.status)
        skip_because("chromium and chromedriver are not both installed");
    found.out[strcspn(found.out, "\n")] = '\0';
    start_driver();

    json_t *flags = json_pack(
        "[sssssssssss]", "--headless", "--window-size=1600,1000", "--disable-gpu", "--disable-dev-shm-usage",
        "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
        "--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    if (!geteuid())
        json_array_append_new(flags, json_string("--no-sandbox"));
    json_t *opened = command("POST", "/session",
                             json_pack("{s{s{s{ss so}}}}", "capabilities", "alwaysMatch",
                                       "goog:chromeOptions", "binary", found.out, "args", flags));
    session = text("/session/%s", text_at(opened, "sessionId"));
}

void browser_go(const char *url)
{
    command("POST", text("%s/url", session), json_pack("{ss}", "url", url));
}

static void devtools(const char *name, json_t *parameters)
{
    command("POST", text("%s/goog/cdp/execute", session),
            json_pack("{ss so}", "cmd", name, "params", parameters));
}

void browser_resize(int width_px, int height_px)
{
    devtools("Emulation.setDeviceMetricsOverride",
             json_pack("{si si si sb}", "width", width_px, "height", height_px, "deviceScaleFactor", 1,
                       "mobile", false));
}

void browser_tap(const char *selector, double across, double down)
{
    json_t *box = browser_value(text(
        "(e => (e.scrollIntoView(), e.getBoundingClientRect()))(document.querySelector('%s'))", selector));
    json_t *point = json_pack("{sf sf}", "x", json_at(box, "x") + across * json_at(box, "width"), "y",
                              json_at(box, "y") + down * json_at(box, "height"));
    devtools("Input.dispatchTouchEvent", json_pack("{ss s[o]}", "type", "touchStart", "touchPoints", point));
    devtools("Input.dispatchTouchEvent", json_pack("{ss s[]}", "type", "touchEnd", "touchPoints"));
}

int browser_close(void **state)
{
    if (session)
        ask((struct request){driver_port, session, .method = "DELETE"});
    if (driver.pid) {
        kill(driver.pid, SIGTERM);
        finish(&driver);
    }
    return 0;
}

json_t *browser_value(const char *expression)
{
    return command("POST", text("%s/execute/sync", session),
                   json_pack("{ss s[]}", "script", text("%s return %s;", helpers, expression), "args"));
}

void browser_await(const char *expression)
{
    for (int64_t begun_ns = clock_ns(); !json_is_true(browser_value(text("Boolean(%s)", expression)));)
        if (!keep_waiting(begun_ns))
            fail_msg("never true: %s\nThe page says:\n%s", expression,
                     json_string_value(browser_value("document.body.innerText")));
}
