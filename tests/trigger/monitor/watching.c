#include "tests/trigger/monitor/watching.h"

#include "common/base/clock.h"
#include "common/base/error.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct watched watch_command(const char *command)
{
    static const char announced[] = "the monitor is at http://127.0.0.1:";
    struct watched watched = {.process = start("exec warptrig %s --monitor --monitor-port 0", command)};
    await_message(&watched.process, announced);
    watched.port = atoi(strstr(read_file(watched.process.err, NULL), announced) + strlen(announced));
    return watched;
}

static unsigned runs;

struct watched watch_run(const char *flags)
{
    struct watched watched =
        watch_command(text("run --port memif:monitor%d-%u --json " PATIENT " %s", getpid(), ++runs, flags));
    await_message(&watched.process, "ready on");
    return watched;
}

/* Its status also tells of late answers, which a busy host may cause. */
json_t *send_spill(const char *flags)
{
    struct process sender =
        run("warptrig sim boards --port memif:monitor%d-%u --speed 0.01 --set priority=0 --json %s", getpid(),
            runs, flags);
    if (!sender.out[0])
        fail_msg("the boards exited with %d:\n%s", sender.status, sender.err);
    return parse_json(sender.out);
}

void write_square_geometry(const char *path)
{
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs("channel,disk,x_mm,y_mm\n", file);
    for (int i = 0; i < 1024; i++)
        fprintf(file, "%d,0,%d,%d\n", i, i % 32 * 20 - 480, i / 32 * 20 - 320);
    assert_int_equal(fclose(file), 0);
}

struct answer ask(struct request request)
{
    char *body;
    int status = client_ask(&request, &body);
    struct answer answer = {status, text("%s", status < 0 ? error_message() : body)};
    free(body);
    return answer;
}

const char *fetch(const struct watched *watched, const char *path)
{
    struct answer answer = ask((struct request){.port = watched->port, .path = path});
    if (answer.status != 200)
        fail_msg("%s: %d: %s\n%s", path, answer.status, answer.body, read_file(watched->process.err, NULL));
    return answer.body;
}

bool keep_waiting(int64_t begun_ns)
{
    clock_sleep_ns(NS_PER_S / 10);
    return clock_ns() - begun_ns < 90 * NS_PER_S;
}

const char *await_text(const struct watched *watched, const char *path, const char *needle)
{
    const char *body;
    for (int64_t begun_ns = clock_ns();
         !strstr(body = fetch(watched, path), needle) && keep_waiting(begun_ns);)
        continue;
    assert_contains(body, needle);
    return body;
}

json_t *await_state(const struct watched *watched, const char *number, double least)
{
    json_t *state;
    for (int64_t begun_ns = clock_ns();
         json_at(state = parse_json(fetch(watched, "/state.json")), number) < least;)
        if (!keep_waiting(begun_ns))
            fail_msg("%s stays at %g, below %g", number, json_at(state, number), least);
    return state;
}
