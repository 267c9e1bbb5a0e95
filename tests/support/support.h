/* What tests share: cmocka, a scratch folder, the outside data, and running the real binary. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

/* Every string and object that these functions return lives until the test program ends. */
__attribute__((format(printf, 1, 2), returns_nonnull)) char *text(const char *format, ...);

/* Tests run in an empty folder of their own, removed at exit, so plain file names are safe. */
void write_file(const char *path, const void *bytes, size_t length);
void write_text(const char *path, const char *content);
__attribute__((returns_nonnull)) char *read_file(const char *path, size_t *length);

/* The path of a file under $WARPTRIG_DATA. Skips the test, with the reason, where it is absent. */
const char *data_file(const char *name);

#define skip_because(reason) (print_message("skipped: %s\n", reason), skip())

/* NaN fails. */
#define assert_near(got, want, tolerance) check_near(got, want, tolerance, #got, __FILE__, __LINE__)
void check_near(double got, double want, double tolerance, const char *what, const char *file, int line);

#define assert_contains(haystack, needle) check_contains(haystack, needle, __FILE__, __LINE__)
void check_contains(const char *haystack, const char *needle, const char *file, int line);

struct process {
    pid_t pid;
    int status;      /* once finished: the exit status, or 128 + the signal */
    char *out, *err; /* once finished: what it printed. Until then: the files that it prints to */
};

/* Each runs a shell command, in which `warptrig` is the binary under test. To signal the process that
 * start() returns, begin its command with `exec`. */
__attribute__((format(printf, 1, 2))) struct process start(const char *format, ...);
void finish(struct process *process);
__attribute__((format(printf, 1, 2))) struct process run(const char *format, ...);

/* As run(), but fails the test, and shows the messages, unless the command succeeds. */
__attribute__((format(printf, 1, 2))) struct process run_ok(const char *format, ...);

/* Each fails the test unless the process succeeds, and gives its last line as JSON. The second first sends it
 * Ctrl-C. */
json_t *finish_ok(struct process *process);
json_t *interrupt_ok(struct process *process);

/* As those three, but the command may also finish with loss: exit status 3. */
__attribute__((format(printf, 1, 2))) struct process run_done(const char *format, ...);
json_t *finish_done(struct process *process);
json_t *interrupt_done(struct process *process);

/* Runs a command of warptrig with --json, as run_done(). */
#define json_done(command, ...) parse_json(run_done("warptrig " command " --json", ##__VA_ARGS__).out)

/* A demo with those flags must lose nothing, and write the rings that `rings` wrote to `offline_csv`. Its
 * deadline is long, so that this does not depend on the host's timing. */
void assert_demo_gives(const char *offline_csv, const char *flags);

/* Waits until a started process has printed `needle` on standard error. */
void await_message(const struct process *process, const char *needle);

/* Rewrites its settings file, sends SIGHUP, and awaits that reply. */
void reload(const struct process *process, const char *path, const char *settings, const char *reply);

/* The last line of `output` as JSON; and the number at a path such as "latency_us.p50", which must exist. */
json_t *parse_json(const char *output);
double json_at(const json_t *object, const char *path);

/* One counter of the books that a call returns: clang reads an atomic member only of an object. */
#define BOOKED(call, field) ((struct books[]){call}[0].field)

/* A member of a JSON object; NULL or 0 if it is absent. */
static inline const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline json_int_t count_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* An integer or a real. */
static inline double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}
