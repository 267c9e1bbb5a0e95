/* A shift at L0. The deadline is long, so that nothing here depends on the host's timing. */
#pragma once

#include "tests/trigger/runs/shift.h"

#include <signal.h>
#include <unistd.h>

#define SLOW "--priority 0 --speed 0.002"
#define PATIENT SLOW " --set deadline_us=100000"

static inline struct process start_trigger(const char *state, const char *flags)
{
    return start_ready(text("warptrig run --port memif:day%d " PATIENT
                            " --backend cpu --record-buffer 16 --state %s %s >>%s.log",
                            getpid(), state, flags, state));
}

static inline const char *sender(const char *capture, const char *flags)
{
    return text("exec warptrig replay %s --port memif:day%d " SLOW " --pause 0.00002 %s", capture, getpid(),
                flags);
}

static inline void send_spills(const char *state, unsigned count, const char *flags)
{
    json_int_t before = count_at(ctl(state, "status"), "spills");
    run_done("%s --spills %u", sender("short.pcap", flags), count);
    await_status(state, text("\"spills\": %lld,", before + count));
}

/* Its recording, with the settings and the geometry beside it, gives its CSV again. */
static inline void assert_whole(unsigned run, unsigned burst, const json_t *line)
{
    const char *csv = text("run%u/b%03u.csv", run, burst), *capture = text("run%u/b%03u.pcap", run, burst);
    assert_string_equal(item_at(line, "files", 0), csv);
    assert_string_equal(item_at(line, "files", 1), capture);
    assert_false(json_is_true(json_object_get(line, "lost_anything")));
    assert_true(strcmp(text_at(line, "start_utc"), "2025") > 0 &&
                strcmp(text_at(line, "start_utc"), text_at(line, "end_utc")) <= 0);
    json_t *again = parse_json(
        run_ok("warptrig trigger %s --backend cpu --rings again.csv --json && cmp again.csv %s", capture, csv)
            .out);
    assert_int_equal(json_at(again, "answers_reproduced"), json_at(line, "frames_answered"));
    assert_int_equal(json_at(again, "books.hits_in"), json_at(line, "hits_in"));
}
