/* A trigger with a state folder, and what a shift crew does with it. */
#pragma once

#include "tests/support/support.h"

#include <string.h>

#define AWAIT(condition) "timeout 120 sh -c 'until " condition "; do sleep 0.01; done'"

/* No timeout comes into play, so a burst ends when the next begins or at Ctrl-C. */
#define FARM \
    "warptrig run --level l1 --backend cpu --priority 0 --set farm_buffer_mb=16 --set event_timeout_ms=1e6 "

/* The reply, which must say that it was done. */
#define ctl(state, format, ...) \
    parse_json(run_ok("warptrig ctl --json --state %s " format, state, ##__VA_ARGS__).out)

static inline struct process start_ready(const char *command)
{
    struct process trigger = start("exec %s", command);
    await_message(&trigger, "ready on");
    return trigger;
}

static inline void await_status(const char *state, const char *member)
{
    write_text("wanted", member);
    run_ok(AWAIT("warptrig ctl --json --state %s status | grep -qFf wanted"), state);
}

/* From a file of spills' lines. */
static inline json_t *line_of(const char *log, unsigned run, unsigned burst)
{
    return parse_json(run_ok("grep -F '\"run\": %u, \"burst\": %u, \"files\"' %s", run, burst, log).out);
}

static inline const char *item_at(const json_t *line, const char *key, size_t index)
{
    const char *item = json_string_value(json_array_get(json_object_get(line, key), index));
    return item ? item : "";
}
