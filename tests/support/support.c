#include "tests/support/support.h"

#include "cli/command.h"
#include "common/base/clock.h"
#include "common/base/error.h"

#include <ftw.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static char scratch[] = "/tmp/warptrig-test-XXXXXX";
static pid_t scratch_owner;
static void **kept;
static size_t kept_count;

/* Keeps the memory reachable, so that the leak checker reports the product's leaks alone. */
static void *keep(void *memory)
{
    kept = reallocate(kept, kept_count + 1, sizeof(*kept));
    return kept[kept_count++] = memory;
}

static char *format_text(const char *format, va_list arguments)
{
    char *result;
    if (vasprintf(&result, format, arguments) < 0)
        abort();
    return keep(result);
}

#define FORMAT_ARGUMENTS(result, format)           \
    do {                                           \
        va_list arguments;                         \
        va_start(arguments, format);               \
        (result) = format_text(format, arguments); \
        va_end(arguments);                         \
    } while (0)

char *text(const char *format, ...)
{
    char *result;
    FORMAT_ARGUMENTS(result, format);
    return result;
}

__attribute__((constructor)) static void enter_scratch(void)
{
    scratch_owner = getpid();
    if (!mkdtemp(scratch) || chdir(scratch))
        abort();
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

__attribute__((destructor)) static void remove_scratch(void)
{
    if (getpid() == scratch_owner)
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void write_file(const char *path, const void *bytes, size_t length)
{
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
}

void write_text(const char *path, const char *content)
{
    write_file(path, content, strlen(content));
}

char *read_file(const char *path, size_t *length)
{
    FILE *file = fopen(path, "re");
    if (!file)
        fail_msg("%s: %s", path, strerror(errno));
    char *content = NULL;
    size_t used = 0, room = 0;
    while (used == room) {
        room = 2 * room + 4096;
        content = reallocate(content, room, 1);
        used += fread(content + used, 1, room - used, file);
    }
    fclose(file);
    content[used] = '\0';
    if (length)
        *length = used;
    return keep(content);
}

const char *data_file(const char *name)
{
    const char *folder = getenv("WARPTRIG_DATA"), *path = text("%s/%s", folder ? folder : "", name);
    if (!folder || access(path, R_OK))
        skip_because(text("%s is not under $WARPTRIG_DATA", name));
    return path;
}

void check_near(double got, double want, double tolerance, const char *what, const char *file, int line)
{
    if (!(fabs(got - want) <= tolerance))
        fail_msg("%s:%d: %s is %.9g, not within %g of %.9g", file, line, what, got, tolerance, want);
}

void check_contains(const char *haystack, const char *needle, const char *file, int line)
{
    if (!strstr(haystack, needle))
        fail_msg("%s:%d: no '%s' in:\n%s", file, line, needle, haystack);
}

static struct process start_command(const char *command)
{
    static unsigned started;
    struct process process = {.out = text("%s/.out%u", scratch, started),
                              .err = text("%s/.err%u", scratch, started)};
    started++;
    write_text(process.err, "");
    fflush(NULL);
    process.pid = fork();
    assert_true(process.pid >= 0);
    if (process.pid)
        return process;

    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a failed test leaves nothing running */
    if (freopen("/dev/null", "r", stdin) && freopen(process.out, "w", stdout) &&
        freopen(process.err, "w", stderr))
        execl("/bin/sh", "sh", "-c", command, NULL);
    _exit(127);
}

struct process start(const char *format, ...)
{
    char *command;
    FORMAT_ARGUMENTS(command, format);
    return start_command(command);
}

void finish(struct process *process)
{
    int status;
    assert_int_equal(waitpid(process->pid, &status, 0), process->pid);
    process->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    process->out = read_file(process->out, NULL);
    process->err = read_file(process->err, NULL);
}

struct process run(const char *format, ...)
{
    char *command;
    FORMAT_ARGUMENTS(command, format);
    struct process process = start_command(command);
    finish(&process);
    return process;
}

struct process run_ok(const char *format, ...)
{
    char *command;
    FORMAT_ARGUMENTS(command, format);
    struct process process = run("%s", command);
    if (process.status)
        fail_msg("'%s' exited with %d:\n%s%.2000s", command, process.status, process.err, process.out);
    return process;
}

json_t *finish_ok(struct process *process)
{
    finish(process);
    if (process->status)
        fail_msg("exited with %d:\n%s", process->status, process->err);
    return parse_json(process->out);
}

json_t *interrupt_ok(struct process *process)
{
    kill(process->pid, SIGINT);
    return finish_ok(process);
}

static void assert_done(const struct process *process)
{
    if (process->status && process->status != EXIT_LOSS)
        fail_msg("exited with %d:\n%s", process->status, process->err);
}

struct process run_done(const char *format, ...)
{
    char *command;
    FORMAT_ARGUMENTS(command, format);
    struct process process = run("%s", command);
    assert_done(&process);
    return process;
}

json_t *finish_done(struct process *process)
{
    finish(process);
    assert_done(process);
    return parse_json(process->out);
}

json_t *interrupt_done(struct process *process)
{
    kill(process->pid, SIGINT);
    return finish_done(process);
}

void assert_demo_gives(const char *offline_csv, const char *flags)
{
    struct process demo = run_done("warptrig demo --json -o demo.csv --set deadline_us=1000000 %s", flags);
    json_t *summary = parse_json(demo.out);
    if (json_at(summary, "events_lost") || json_at(summary, "events_unjudged") ||
        !json_at(summary, "books.rings"))
        fail_msg("demo %s:\n%s%s", flags, demo.err, demo.out);
    run_ok("cut -d, -f-9 demo.csv | cmp - %s >&2", offline_csv); /* without the run and the burst */
}

void await_message(const struct process *process, const char *needle)
{
    for (int attempt = 0; attempt < 3000 && !strstr(read_file(process->err, NULL), needle); attempt++)
        clock_sleep_ns(NS_PER_S / 50);
    assert_contains(read_file(process->err, NULL), needle);
}

void reload(const struct process *process, const char *path, const char *settings, const char *reply)
{
    write_text(path, settings);
    kill(process->pid, SIGHUP);
    await_message(process, reply);
}

json_t *parse_json(const char *output)
{
    const char *line = output + strlen(output);
    while (line > output && (line[-1] != '\n' || !line[0]))
        line--;
    json_error_t error;
    json_t *object = json_loads(line, 0, &error);
    if (!object)
        fail_msg("not JSON (%s): %s", error.text, line);
    return keep(object);
}

double json_at(const json_t *object, const char *path)
{
    char *rest = text("%s", path);
    while (rest)
        object = json_object_get(object, strsep(&rest, "."));
    if (!json_is_number(object))
        fail_msg("no number at %s", path);
    return json_number_value(object);
}
